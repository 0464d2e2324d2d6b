"""The `command` adapter, as a real process running real programs."""

import os
import subprocess
import sys

import pytest

from tests.adapters.worker import Worker, reading, slice_of


@pytest.fixture
def worker(project):
    return Worker("command", project.root)


def shell(script, **fields):
    return {"argv": ["sh", "-c", script], **fields}


def test_it_never_offers_a_fixed_layout(worker):
    assert worker.describe()["capabilities"] == ["stream", "brief", "level-paths"]


def test_streams_and_status_are_observed_byte_for_byte(project, worker):
    project.write("sub/file", "")
    plain, binary, placed, literal, reopened = worker.observe_all(
        shell("cat; echo no >&2; exit 3", stdin="é\r\n"),
        {"argv": ["cat"], "stdin": {"$bytes": "AP8="}},
        shell('ls; echo "$A ${HOME-unset}"', cwd="sub", env={"A": 1, "HOME": None}),
        {"argv": ["echo", "$HOME; *", 7]},
        shell("echo a >/dev/stderr; echo b >/dev/stderr"),
    )
    assert plain == {"status": "ok", "stdout": "é\r\n", "stderr": "no\n", "exitStatus": 3}
    assert binary["stdout"] == {"$bytes": "AP8="}
    assert (placed["stdout"], literal["stdout"]) == ("file\n1 unset\n", "$HOME; * 7\n")
    assert reopened["stderr"] == "a\nb\n"


def test_what_cannot_run_or_crashes_is_an_error_that_names_the_cause(project, worker):
    project.write("plain.sh", "#!/bin/sh")
    mistakes = [
        ({"argv": "echo hi"}, "input.argv must be a list"),
        ({"argv": []}, "input.argv is empty"),
        ({"argv": ["echo hi"]}, "no shell splits it"),
        ({"argv": ["./plain.sh"]}, "Permission denied"),
        ({"argv": ["echo", 1.10]}, "put it in quotes"),
        ({"argv": ["true"], "cwd": "nowhere"}, '"nowhere" is not a directory'),
        ({"argv": ["true"], "stdn": ""}, 'Did you mean "stdin"'),
        ({"argv": ["true"], "prepare": ["sh", "-c", "echo why >&2; exit 4"]}, "status 4: why"),
        (shell("kill -TERM $$"), "signal 15"),
    ]
    observations = worker.observe_all(*(given for given, _ in mistakes))
    for observation, (_, cause) in zip(observations, mistakes, strict=True):
        assert observation["status"] == "error"
        assert cause in observation["detail"]
    assert '"steps"' in worker.observe({"argv": ["true"]}, steps=[])["detail"]


def test_neither_a_flood_nor_a_child_left_behind_stalls_it(worker):
    flood, left = worker.observe_all(shell("yes | head -c 20000000"), shell("sleep 600 & echo $!"))
    os.kill(int(left["stdout"]), 9)
    assert (flood["stdout"], flood["stderr"]) == ("<more than 8 MiB>", "")


def test_prepare_runs_before_every_run_and_off_the_clock(project, worker):
    given = shell("rm token && cat", prepare=["sh", "-c", "touch token; echo >>log; sleep 0.1"], stdin="in")
    full, brief = worker.slices(slice_of(given, "run.cpu", iterations=2), slice_of(None, warmup=0))
    assert (full["exitStatus"], full["stdout"]) == (0, "in")
    assert (project.root / "log").read_text() == "\n" * 4
    assert min(run["elapsedNs"] for run in full["evidence"]["runs"]) < 0.1e9
    assert set(brief) == {"status", "measurement"}


def test_a_failed_timed_run_is_no_sample(worker):
    observation = worker.measure(shell("echo >>log; test $(wc -l <log) -ne 3"), iterations=4)
    assert observation == {"status": "error", "detail": "a timed run ended with status 1, not 0"}


def test_sleep_is_elapsed_time_and_not_cpu_time(worker):
    slept = worker.measure({"argv": ["sleep", "0.05"]}, "run.elapsed", "run.cpu", warmup=0)
    assert reading(slept, "run.elapsed") > 40e6 > reading(slept, "run.cpu")
    assert slept["evidence"]["controls"]["asleep"]["elapsedNs"] > 0.8e6


def test_peak_memory_is_the_programs_own(worker):
    large = {"argv": [sys.executable, "-c", "b'x' * (64 << 20)"]}
    held, small = worker.slices(
        slice_of(large, "run.peak-rss", warmup=0, name="a"),
        slice_of({"argv": ["cat"], "stdin": "kept"}, "run.peak-rss", iterations=2, name="b"),
    )
    assert 64 << 20 < reading(held) < 100 << 20
    assert reading(small) < 4 << 20
    assert small["stdout"] == "kept"


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's schedstat")
def test_the_wait_of_a_program_with_children_is_kept(worker):
    single, parent = worker.slices(
        slice_of({"argv": ["true"]}, name="a"), slice_of(shell("ls | cat"), name="b")
    )
    assert single["evidence"]["runs"][0]["runQueueWait"] == "subtracted"
    assert parent["evidence"]["runs"][0]["runQueueWait"] == "kept"


def test_a_checkout_runs_its_own_code_whichever_one_is_installed(project, tmp_path):
    head = tmp_path / "head"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", head / ".venv"], check=True)
    python, [site] = head / ".venv/bin/python", head.glob(".venv/lib/*/site-packages")
    (site / "editable.pth").write_text(f"{head / 'src'}\n")
    (site / "sitecustomize.py").write_text("print('site', end=' ')")
    (head / ".venv/bin/tool").write_text(f"#!{python}\nimport pkg.__main__")
    (head / ".venv/bin/tool").chmod(0o755)
    (head / "src/pkg").mkdir(parents=True)
    for root, name in ((head, "head"), (project.root, "base")):
        project.write(root / "src/pkg/__init__.py", "")
        own = project.write(root / "src/pkg/__main__.py", f"print('{name}')")
    worker = Worker(
        "command", project.root, env={"PERFGATE_PYTHON": str(python), "PYTHONDONTWRITEBYTECODE": ""}
    )
    for argv in (["tool"], ["python", "-m", "pkg"]):
        assert worker.observe({"argv": argv})["stdout"].endswith("base\n")
        assert str(own) in worker.reply["origins"]
        assert not [path for path in worker.reply["origins"] if path.startswith(str(head / "src"))]
    hidden = worker.observe({"argv": ["python", "-c", "import sitecustomize as s; print(s.__file__)"]})
    assert "perfgate/adapters" not in hidden["stdout"]
    assert not list(project.root.rglob("__pycache__"))
