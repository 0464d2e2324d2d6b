"""The pyperf adapter against real pyperf."""

import pytest

from tests.adapters.hosted import Hosted, message, milliseconds, whole_case
from tests.support import Workspace

KINDS = """
    import asyncio, os, sys, tempfile, time, pyperf
    import helpers, library

    async def nap():
        await asyncio.sleep(library.SECONDS)

    def own():
        return sum(range(10))

    if __name__ == "__main__":
        print("not a reply")
        runner = pyperf.Runner()
        runner.argparser.add_argument("--seconds", type=float, required=True)
        seconds = runner.parse_args().seconds
        runner.bench_func("func", library.nap, 1)
        runner.bench_func("inner", library.nap, 20, inner_loops=20)
        runner.bench_async_func("async", nap)
        runner.timeit("timeit", "nap(1)", setup="from library import nap; nap(12)")
        runner.bench_command("command", [sys.executable, "-c", "import child, library; library.nap(1)"])
        assert runner.bench_time_func("reported", lambda loops: loops * seconds).mean() > 0
        for size in (1, 2):
            with tempfile.TemporaryDirectory() as directory:
                runner.bench_time_func(f"moment {size}", lambda loops: os.listdir(directory) or loops * size)
        runner.bench_func("own", own)
        runner.bench_time_func("helper", lambda loops: loops * helpers.SECONDS)
        runner.bench_time_func("bytes", lambda loops: 1, metadata={"unit": "byte"})
"""
FAULTS = """
    import sys, pyperf, helpers
    runner = pyperf.Runner(loops=4)
    runner.bench_time_func("helper", lambda loops: 4 * helpers.SECONDS)
    runner.bench_func("raises", lambda: 1 / 0)
    runner.timeit("bad statement", "missing_name")
    runner.bench_command("bad command", [sys.executable, "-c", "exit(3)"])
    runner.bench_time_func("nan", lambda loops: float("nan"))
"""


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("pyperf") / "my projéct")
    workspace.write(
        "src/library.py", "import time\nSECONDS = 0.01\ndef nap(n):\n    time.sleep(n * SECONDS)\n"
    )
    workspace.write("child.py", "")
    workspace.write("bench/kinds.py", KINDS)
    workspace.write("bench/helpers.py", "SECONDS = 7\n")
    workspace.write("tools/faults.py", FAULTS)
    workspace.write("tools/helpers.py", "SECONDS = 9\n")
    adapter = Hosted(workspace, "pyperf", "bench/kinds.py", "--seconds", "3", "tools/*.py")
    adapter.before = set(workspace.root.rglob("*"))
    adapter.discovery = adapter.discover()
    adapter.reply = adapter.check()
    return adapter


@pytest.fixture(scope="module")
def ask(suite):
    with suite.measuring() as ask:
        yield ask


def test_discovery_keeps_native_names_and_qualifies_only_those_that_collide(suite):
    assert (suite.cases["func"].path, suite.cases["func"].line) == ("bench/kinds.py", 15)
    assert {"bench/kinds.py --seconds 3::helper", "tools/faults.py::helper"} < suite.cases.keys()
    assert suite.cases["bytes"].skip == "its unit is byte, not a time"


def test_a_script_that_may_hold_the_code_under_test_says_so(suite):
    assert suite.discovery.benchmark_sources == ("bench/kinds.py",)
    assert suite.cases["raises"].embedded_in == ("tools/faults.py",)
    assert suite.reply.observations["own"] == {"status": "ok", "embeddedIn": ["bench/kinds.py"]}
    assert suite.reply.observations["func"] == {"status": "ok"}
    assert {str(suite.root / "src/library.py"), str(suite.root / "bench/kinds.py")} < set(suite.reply.origins)


@pytest.mark.parametrize("name", ["timeit", "async", "inner", "func"])
def test_each_kind_gives_the_time_of_one_iteration_without_its_setup(suite, ask, name):
    assert suite.reply.observations[name]["status"] == "ok"
    assert 9 < min(milliseconds(ask(name)) for _ in range(2)) < 100


def test_a_command_imports_the_code_of_its_own_side_and_leaves_nothing_behind(suite, ask):
    assert milliseconds(whole_case(ask, "command", 1)) > 9
    assert str(suite.root / "child.py") in suite.reply.origins
    assert set(suite.root.rglob("*")) == suite.before


def test_each_benchmark_runs_at_its_own_moment_of_its_own_script_in_any_order(ask):
    expected = {
        "moment 2": 2,
        "tools/faults.py::helper": 9,
        "moment 1": 1,
        "bench/kinds.py --seconds 3::helper": 7,
        "reported": 3,
    }
    assert {name: milliseconds(whole_case(ask, name, 5)) / 1000 for name in expected} == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("raises", "ZeroDivisionError"),
        ("bad statement", "NameError"),
        ("bad command", "exited with status 3"),
        ("nan", "returned nan"),
    ],
)
def test_a_benchmark_that_fails_is_rejected_with_its_cause(suite, ask, name, text):
    assert text in message(suite.reply.observations[name])
    assert text in message(ask(name))


def test_a_script_that_fails_after_a_benchmark_or_lacks_it_is_rejected(project):
    script = "import pyperf\nrunner = pyperf.Runner()\nrunner.bench_func({!r}, int)\n"
    project.write("bench_a.py", script.format("a"))
    project.write("bench_b.py", script.format("b"))
    adapter = Hosted(project, "pyperf", "bench_*.py")
    adapter.discover()
    project.write("bench_a.py", script.format("a") + "assert False, 'wrong total'\n")
    project.write("bench_b.py", script.format("c"))
    observations = adapter.check().observations
    assert "wrong total" in message(observations["a"])
    assert "no such benchmark" in message(observations["b"])


def test_a_script_in_a_package_can_import_relatively(project):
    project.write("package/__init__.py", "def work(): ...\n")
    project.write(
        "package/bench.py", "import pyperf\nfrom . import work\npyperf.Runner().bench_func('w', work)\n"
    )
    adapter = Hosted(project, "pyperf", "package/bench.py")
    adapter.discover()
    assert adapter.check().observations == {"w": {"status": "ok"}}


@pytest.mark.parametrize(
    ("args", "text"),
    [
        ([], "must start with a script"),
        (["absent/*.py"], "no script matches absent/*.py"),
        (["empty.py"], "empty.py defines no pyperf benchmark"),
        (["broken.py"], "broken.py failed: ModuleNotFoundError"),
        (["good.py", "--absent"], "unrecognized arguments: --absent"),
    ],
)
def test_a_configuration_that_finds_less_than_it_names_is_an_error(project, args, text):
    project.write("empty.py", "")
    project.write("broken.py", "import absent\n")
    project.write("good.py", "import pyperf\npyperf.Runner().bench_func('a', int)\n")
    assert text in Hosted(project, "pyperf", *args).refusal()
