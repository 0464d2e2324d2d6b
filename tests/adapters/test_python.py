"""The `python` adapter's correctness phase, as a real process."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.adapters.worker import Worker, reading


@pytest.fixture
def worker(project):
    return Worker("python", project.root)


def expression(source):
    return {"call": "builtins:eval", "args": [source, {}]}


def test_it_describes_portable_first_and_times_as_paired_there(worker):
    description = worker.describe()
    profiles = description["performanceProfiles"]
    assert profiles[0] == "portable"
    assert all(re.fullmatch(r"[a-z0-9]+([._-][a-z0-9]+)*", profile) for profile in profiles)
    elapsed = description["metrics"][0]
    assert (elapsed["id"], elapsed["primary"]) == ("run.elapsed", True)
    assert "portable" in elapsed["pairedOnly"]
    assert profiles[1] not in elapsed["pairedOnly"]


def test_code_comes_from_the_root_and_src_and_its_origins_are_told(project, worker):
    files = [project.write("top.py", "from pkg import f"), project.write("src/pkg/__init__.py", "f = abs")]
    assert worker.observe({"call": "top:f", "args": [-3]})["value"] == 3
    assert {str(file) for file in files} <= set(worker.reply["origins"])
    assert not [path for path in worker.reply["origins"] if "perfgate/adapters" in path or "/json/" in path]


def test_an_installed_copy_is_traced_to_the_checkout_that_it_was_built_from(project, tmp_path):
    site, checkout = tmp_path / "site-packages", tmp_path / "other checkout"
    project.write("pyproject.toml", '[project]\r\nversion = "1"\r\nname = "My.Wheel"\r\n')
    for name in ("built", "my_wheel", "unused", "editable"):
        project.write(site / f"{name}.py", "f = int")
        project.write(site / f"{name}-1.dist-info/RECORD", f"{name}.py,sha256=x,7")
        link = {"url": (checkout / name).as_uri(), "dir_info": {"editable": name == "editable"}}
        if name != "my_wheel":
            project.write(site / f"{name}-1.dist-info/direct_url.json", json.dumps(link))
    worker = Worker("python", project.root, env={"PYTHONPATH": str(site)})
    worker.observe_all(*({"call": f"{name}:f"} for name in ("built", "my_wheel", "editable")))
    traced = {path for path in worker.reply["origins"] if not path.endswith(".py")}
    assert traced == {str(checkout / "built"), str(site / "my_wheel-1.dist-info")}


def test_typed_values_survive_the_round_trip(project, worker):
    project.write("m.py", "def same(x): return x")
    values = [
        {"$int": "1" + "0" * 5000},
        {"$int": "-9007199254740992"},
        {"$float": "nan"},
        {"$float": "-inf"},
        {"$bytes": "AP8="},
        {"$quantity": {"value": 3, "unit": "ms"}},
        {"$entries": [[1, "a"], [[2, 3], "b"]]},
        {"$entries": [["$int", "text"]]},
        [True, 1, 1.0, -0.0, None, "é", {"a": []}],
    ]
    seen = [each["value"] for each in worker.observe_all(*({"call": "m:same", "args": [v]} for v in values))]
    assert repr(seen) == repr(values)


def test_other_objects_have_a_form_with_no_address_or_path(worker):
    forms = {
        "(1, (2,))": [1, [2]],
        "{'b', 'c', 'a'}": ["a", "b", "c"],
        "{10, 9, 'x'}": ["x", 10, 9],
        "__import__('dataclasses').make_dataclass('P', ['x', 'y'])(1, 2)": {"x": 1, "y": 2},
        "__import__('numpy').arange(4).reshape(2, 2)": [[0, 1], [2, 3]],
        "__import__('numpy').bool_(1)": True,
        "__import__('decimal').Decimal('1.10')": "1.10",
        "__import__('datetime').date(2020, 1, 2)": "2020-01-02",
        "__import__('http').HTTPStatus.OK": 200,
        "__import__('pathlib').Path('a/b').absolute()": "a/b",
        "'\\ud800'": {"$bytes": "7aCA"},
        "object()": "<builtins.object>",
        "[(n for n in [1])]": ["<builtins.generator>"],
        "(lambda a: a.extend([a, a]) or a)([])": "<nested more than 64 deep>",
        "range(10**12)": "<more than 8 MiB>",
    }
    assert [each["value"] for each in worker.observe_all(*map(expression, forms))] == list(forms.values())


def test_coroutines_are_awaited_and_generators_consumed(project, worker):
    project.write(
        "m.py",
        """
        import asyncio
        async def later(queue): return await queue.get()
        async def queue():
            made = asyncio.Queue()
            made.put_nowait(5)
            return made
        def items(): yield from (1, 2)
        async def later_items():
            yield 3
        """,
    )
    inputs = [{"call": "m:later", "setup": "m:queue"}, {"call": "m:items"}, {"call": "m:later_items"}]
    assert [each["value"] for each in worker.observe_all(*inputs)] == [5, [1, 2], [3]]


def test_what_the_setup_returns_goes_first_unless_it_is_none(worker):
    made, nothing = worker.observe_all(
        {"call": "builtins:sum", "setup": {"call": "builtins:range", "args": [4]}, "args": [10]},
        {"call": "builtins:abs", "setup": "sys:getprofile", "args": [-1]},
    )
    assert (made["value"], nothing["value"]) == (16, 1)


def test_an_exception_is_a_rejection_but_a_failed_import_or_setup_is_an_error(project, worker):
    project.write("broken.py", "\nx = 1\nimport nowhere")
    rejected, imported, prepared, memory = worker.observe_all(
        {"call": "builtins:int", "args": ["x"]},
        {"call": "broken:f"},
        {"call": "builtins:int", "setup": {"call": "builtins:int", "args": ["x"]}},
        expression("bytes(1 << 60)"),
    )
    assert rejected["status"] == "rejected"
    assert [(each["phase"], each["code"]) for each in rejected["diagnostics"]] == [("call", "ValueError")]
    assert {imported["status"], prepared["status"], memory["status"]} == {"error"}
    assert imported["detail"].endswith("No module named 'nowhere' (broken.py:2)")
    assert prepared["detail"].startswith("the setup failed: ValueError")


def test_a_mistaken_input_is_an_error_that_names_the_cause(worker):
    mistakes = [
        ({}, 'needs "call"'),
        ({"call": "os.getcwd"}, "package.module:function"),
        ({"call": "os:nothing"}, 'has no "nothing"'),
        ({"call": "os:sep"}, "not callable"),
        ({"call": "os:getcwd", "arg": []}, 'Did you mean "args"'),
        ({"call": "os:getcwd", "args": "x"}, "input.args must be a list"),
    ]
    observations = worker.observe_all(*(given for given, _ in mistakes))
    for observation, (_, cause) in zip(observations, mistakes, strict=True):
        assert observation["status"] == "error"
        assert cause in observation["detail"]


def test_a_directive_is_obeyed_or_refused(worker):
    given = {"call": "random:random"}
    assert worker.observe(given, randomness={"seed": 1})["value"] == 0.13436424411240122
    assert '"seed"' in worker.observe(given, randomness={"sequence": [1]})["detail"]
    assert '"limits"' in worker.observe(given, limits={"depth": 1})["detail"]


def test_a_workload_cannot_touch_the_protocol(project, worker):
    project.write(
        "m.py",
        """
        import os, sys, threading, warnings
        print("at import")
        def loud():
            print("out")
            print("perfgate-case: other", file=sys.stderr)
            os.write(1, b"{}"), os.write(2, b"perfgate-case: other\\n"), os.system("echo child")
            warnings.warn("old", DeprecationWarning)
            threading.Thread(target=threading.Event().wait).start()
            return sys.stdin.read()
        """,
    )
    observation, forked = worker.observe_all({"call": "m:loud"}, {"call": "os:fork"})
    assert (observation["value"], observation["stdout"]) == ("", "out\n")
    assert [warning["code"] for warning in observation["warnings"]] == ["DeprecationWarning"]
    assert forked["value"] > 0
    assert worker.done.stderr == "perfgate-case: c0\nperfgate-case: c1\n"


def test_a_crash_is_told_on_stderr(project, worker):
    project.write("m.py", "import os\ndef crash(): os.abort()")
    assert worker.talk([], [{"id": "c", "input": {"call": "m:crash"}}]) == []
    assert "line 2 in crash" in worker.done.stderr


def test_stale_bytecode_is_never_run_and_none_is_written(project, worker):
    worker.env.pop("PYTHONDONTWRITEBYTECODE", None)
    module = project.write("src/m.py", "def f(): return 1")
    assert worker.observe({"call": "m:f"})["value"] == 1
    assert not list(project.root.rglob("__pycache__"))
    subprocess.run([worker.argv[0], "-m", "py_compile", module], check=True)
    before = module.stat()
    module.write_text("def f(): return 2")
    os.utime(module, ns=(before.st_atime_ns, before.st_mtime_ns))
    argv = [worker.argv[0], "-c", "import m; print(m.f())"]
    here, child = worker.observe_all({"call": "m:f"}, {"call": "subprocess:check_output", "args": [argv]})
    assert (here["value"], child["value"]) == (2, {"$bytes": "Mgo="})


def test_a_module_named_like_one_that_the_worker_uses_is_the_projects(project, worker):
    project.write("resource.py", "def f(): return 1")
    assert worker.measure({"call": "resource:f"})["value"] == 1


def interpreter(version):
    """One that pyenv has installed, or else one on PATH."""
    installed = Path.home().glob(f".pyenv/versions/{version}.*/bin/python")
    found = next(map(str, installed), None) or shutil.which(f"python{version}")
    return found if found and subprocess.run([found, "-V"], capture_output=True).returncode == 0 else None


@pytest.mark.parametrize("version", ["3.9", "3.13"])
def test_it_runs_in_an_interpreter_that_has_no_perfgate(project, version):
    if not interpreter(version):
        pytest.skip(f"Python {version} is not installed")
    project.write(
        "m.py",
        """
        class Box:
            def __init__(self): self.items = [[n] for n in range(9)]
        def f(box): return [len(item) for item in box.items][0]
        """,
    )
    worker, given = Worker("python", project.root, interpreter(version)), {"call": "m:f", "setup": "m:Box"}
    assert worker.describe()["performanceProfiles"][1].startswith(f"cpython-{version}-")
    assert worker.observe(given)["value"] == 1
    observation = worker.measure(given, "run.elapsed", "run.calls", "run.peak-allocated", iterations=3)
    assert reading(observation, "run.calls") in (10, 11)
    assert observation["evidence"]["arguments"] == "reused"
