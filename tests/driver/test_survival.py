"""Faults around the driver. benchmarks/faults.py tries many more, with the same checks."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile

import pytest

from benchmarks.faults import Scene, at_once, broken_output, odd_names, small_files, wait_until
from perfgate.api import PerfgateError
from perfgate.driver import files
from perfgate.driver.reaper import marked, reaping
from perfgate.driver.tree import read_tree
from tests.driver.cases import measured
from tests.support import Workspace


@pytest.fixture
def scene(tmp_path):
    scene = Scene(tmp_path)
    scene.suite(measured(metrics=["steps"]))
    scene.commit()
    scene.change(slower=True)
    return scene


def test_a_build_that_a_kill_cut_off_is_not_built_upon(scene):
    gate = scene.start(env={"STALL": str(scene.top / "stalled")})
    wait_until((scene.top / "stalled").exists, "the build did not start")
    gate.kill()
    scene.finish(gate, -9)
    scene.recovers()


def test_an_adapter_that_clears_its_environment_still_ends_with_a_killed_driver(scene):
    scene.configure("env", "-i", f"SCENE={scene.top}", "/bin/sh", "-c", ": > ../started; kill -STOP $$")
    gate = scene.start()
    wait_until((scene.top / "started").exists, "the adapter did not start")
    gate.kill()
    scene.finish(gate, -9)
    scene.check()


def test_gates_at_once_do_not_rebuild_what_another_is_measuring(scene):
    at_once(3, scene)
    scene.check()


@pytest.mark.parametrize("command", [("list",), ("run", "--case", "absent")])
@pytest.mark.parametrize("kind", ["unread", "closed"])
def test_a_broken_output_never_reads_as_a_verdict(scene, kind, command):
    broken_output(kind, command, scene)
    scene.check()


def test_a_suite_whose_name_is_not_utf_8_is_refused(scene):
    odd_names("caf\udce9", scene)
    scene.works()


def test_a_report_that_does_not_fit_is_an_error_and_leaves_no_part_behind(scene):
    scene.finish(scene.start("run", "--no-measure", **small_files(512)), 2, saying="file.unwritable")
    assert not list(scene.reports.iterdir())


def test_a_write_clears_what_killed_writers_left_and_keeps_a_private_file_private(project):
    old, live = (project.write(f".partial-perfgate_{name}", "{") for name in "01")
    os.utime(old, (0, 0))
    (target := project.write("report.json", "old")).chmod(0o600)
    files.write(target, b"new")
    assert set(project.root.iterdir()) == {live, target}
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (b"new", 0o600)


def test_a_user_without_a_home_gets_a_cache_that_nobody_else_can_change(monkeypatch, tmp_path):
    for name in ("PERFGATE_CACHE", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", os.devnull)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    cache = files.cache_dir()
    assert cache.parent == tmp_path.resolve()
    cache.chmod(0o777)
    with pytest.raises(PerfgateError, match=r"cache\.foreign"):
        files.cache_dir()


def test_a_cache_inside_the_project_is_no_part_of_its_sources(project, monkeypatch):
    project.commit()
    monkeypatch.setenv("PERFGATE_CACHE", str(project.root / "cache"))
    (files.cache_dir() / "built").write_text("x")
    assert read_tree(project.root, project.root / "reports").files == {}


def test_an_edit_inside_a_submodule_of_a_linked_worktree_is_judged_from_a_git_hook(
    fake, tmp_path, monkeypatch
):
    library, local = Workspace(tmp_path / "library"), ("-c", "protocol.file.allow=always")
    shutil.move(fake.root / "code.json", library.root)
    library.commit()
    (fake.root / "code.json").symlink_to("library/code.json")
    fake.suite(measured(metrics=["steps"]))
    fake.commit()
    fake.git(*local, "submodule", "-q", "add", str(library.root))
    fake.commit()
    fake.git("worktree", "add", "-q", "-b", "change", "../linked")
    fake.root = tmp_path / "linked"
    fake.git(*local, "submodule", "-q", "update", "--init")
    assert fake.refusal(against="main").code == "against.sameCode"
    fake.code(costs={"s/a": 200})
    with monkeypatch.context() as hook:
        hook.setenv("GIT_DIR", fake.git("rev-parse", "--absolute-git-dir"))
        report = fake.gate(against="main")
    assert (report.status, report.context.dirty) == ("failed", True)
    fake.git("update-index", "--cacheinfo", f"160000,{'1' * 40},library")
    fake.git("commit", "-qm", "A commit that the submodule has not fetched")
    assert fake.refusal(against="HEAD").code == "against.submodule"


@pytest.mark.skipif(sys.platform == "darwin", reason="its file system refuses such names")
def test_file_names_that_are_not_utf_8_are_compared_like_any_other(fake):
    fake.suite(measured(metrics=["steps"]))
    fake.write("caf\udce9", "old")
    fake.commit()
    fake.git("checkout", "-qb", "caf\udce9")
    fake.write("caf\udce9", "new")
    assert fake.gate(against="main").status == "passed"


def test_a_run_ends_the_processes_of_a_run_inside_it(monkeypatch):
    with reaping() as outer:
        monkeypatch.setenv(*marked(outer).popitem())
        child = subprocess.Popen(["sleep", "60"], env=os.environ | marked("inner"), start_new_session=True)
    assert child.wait(10) == -signal.SIGKILL


@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM"])
def test_a_signal_inside_generated_code_gives_the_usual_exit_status(project, ending):
    script = f"""
import signal
from perfgate.cli.main import app, main
signal.signal(signal.SIGINT, signal.default_int_handler)
@app.command()
def strike():
    try:
        exec("signal.raise_signal(signal.{ending})")
    except KeyboardInterrupt:
        raise SystemExit(2)
main()
"""
    project.write("struck.py", script)
    done = subprocess.run(
        [sys.executable, "-m", "struck", "strike"], cwd=project.root, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.strip()) == (2, "")
