import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from perfgate.common.problems import PerfgateError
from perfgate.driver import archive
from perfgate.history import sync as syncing
from perfgate.judge.inputs import ImportedCase, ImportedInputs, ImportedMetric
from perfgate.report.model import Context, build_report
from tests.support import Workspace

BRANCH = "perfgate-reports"


@pytest.fixture
def remote(project):
    bare = Workspace(project.root.with_name("remote.git"))
    bare.git("init", "-q", "--bare", "-b", "main")
    project.write("perfgate.toml", "")
    project.commit("one")
    project.commit("two")
    project.git("remote", "add", "origin", str(bare.root))
    project.git("push", "-q", "origin", "main")
    return bare


def clone(remote, name, *options):
    copy = Workspace(remote.root.with_name(name))
    copy.git("clone", "-q", *options, remote.root.as_uri(), ".")
    return copy


def add_report(space, number):
    case = ImportedCase(id="größe", metrics={"run.elapsed": ImportedMetric(unit="s", value=str(number))})
    inputs = ImportedInputs(runner="perfgate test", format="hyperfine", cases=(case,))
    report = build_report(inputs, {}, {}, Context(time="2026-01-01T00:00:00Z"))
    return archive.store(space.root / "reports", report)


def sync(space, branch=BRANCH, pull=True, push=True):
    return syncing.sync(space.root, space.root / "reports", "origin", branch, pull=pull, push=push)


def held(space):
    return {path.name: path.read_bytes() for path in archive.archived(space.root / "reports")}


def plant(remote, name, data):
    """Commit a file to the archive's branch as a person with a clone could."""
    person = clone(remote, "person", "--branch", BRANCH)
    person.write(name, data)
    person.git("add", "-f", name)
    person.git("commit", "-q", "-m", "by hand")
    person.git("push", "-q")


def test_reports_travel_between_shallow_clones_with_no_git_identity(remote, monkeypatch):
    for name in ("AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"):
        monkeypatch.delenv(f"GIT_{name}")
    first, second = clone(remote, "first", "--depth=1"), clone(remote, "second", "--depth=1")
    first.git("config", "core.autocrlf", "true")
    add_report(first, 1)
    add_report(second, 2)
    assert first.perfgate("sync").stdout == f"{BRANCH}: 1 sent, 0 received\n"
    assert sync(second) == (1, 1, ())
    assert sync(first) == (0, 1, ())
    assert held(first) == held(second)
    tip = remote.git("rev-parse", BRANCH)
    assert sync(first) == (0, 0, ())
    assert remote.git("rev-parse", BRANCH) == tip


def test_the_working_tree_the_index_and_the_branches_stay_as_they_were(project, remote):
    project.write("staged.txt", "staged")
    project.git("add", "staged.txt")
    project.write("staged.txt", "edited")
    project.git("tag", "-a", "-m", "private", "private")
    project.git("config", "push.followTags", "true")
    add_report(project, 1)

    def state():
        index = (project.root / ".git/index").read_bytes()
        return index, project.git("branch", "-v"), project.git("diff"), sorted(project.root.iterdir())

    before = state()
    assert sync(project).sent == 1
    assert state() == before
    assert remote.git("for-each-ref", "--format=%(refname:short)").split() == ["main", BRANCH]


def test_eight_jobs_pushing_at_once_lose_nothing(project, remote):
    jobs = [clone(remote, f"job{number}", "--depth=1") for number in range(8)]
    names = {add_report(job, 10 * number + n).name for number, job in enumerate(jobs) for n in (1, 2)}
    with ThreadPoolExecutor(8) as pool:
        assert [done.sent for done in pool.map(lambda job: sync(job, pull=False), jobs)] == [2] * 8
    assert sync(project).received == 16
    assert held(project).keys() == names


def test_only_well_named_and_undamaged_reports_are_sent(project, remote):
    good = add_report(project, 1)
    cut = add_report(project, 2)
    cut.write_bytes(cut.read_bytes()[:-5])
    other = project.write(f"reports/{archive.name_for(b'{}')}", b"{}")
    project.write("reports/secret.json", good.read_bytes())
    done = project.perfgate("sync")
    assert cut.name in done.stderr and other.name in done.stderr
    files = remote.git("ls-tree", "-r", "--name-only", BRANCH).split()
    assert files == ["PERFGATE-ARCHIVE.md", f"reports/{good.name[:2]}/{good.name}"]


def test_a_damaged_file_on_the_branch_is_left_out_until_a_sound_copy_repairs_it(project, remote, monkeypatch):
    monkeypatch.setattr(syncing, "_BATCH_BYTES", 1500)
    damaged, *_ = [add_report(project, number) for number in range(1, 7)]
    sync(project)
    plant(
        remote, f"reports/{damaged.name[:2]}/{damaged.name}", damaged.read_bytes().replace(b"2026", b"2027")
    )
    reader = clone(remote, "reader")
    done = sync(reader)
    assert (done.received, [problem.code for problem in done.left_out]) == (5, ["archive.altered"])
    assert sync(project).sent == 1
    assert sync(reader) == (0, 1, ())
    assert held(reader) == held(project)


def test_a_report_damaged_here_is_restored_and_never_replaces_the_sound_one(project, remote):
    path = add_report(project, 1)
    sound = path.read_bytes()
    sync(project)
    path.write_bytes(sound[:10])
    assert sync(project, pull=False).sent == 0
    assert sync(project) == (0, 1, ())
    assert path.read_bytes() == sound


def test_two_projects_in_one_repository_keep_their_reports_apart(project, remote):
    inner = Workspace(project.root / 'inner "projéct"')
    mine, theirs = add_report(project, 1), add_report(inner, 2)
    assert sync(inner) == sync(project) == (1, 0, ())
    theirs.unlink()
    assert sync(inner) == (0, 1, ())
    assert (list(held(project)), list(held(inner))) == ([mine.name], [theirs.name])


def test_a_missing_branch_is_an_empty_archive_and_no_push_does_not_make_it(project, remote):
    add_report(project, 1)
    assert sync(project, push=False) == (0, 0, ())
    assert remote.git("branch", "--list", BRANCH) == ""


@pytest.mark.parametrize("branch", ["main", "topic", "two words"])
def test_a_branch_that_is_not_the_archives_own_is_refused(project, remote, branch):
    project.git("switch", "-q", "-c", "topic")
    add_report(project, 1)
    before = remote.git("for-each-ref")
    with pytest.raises(PerfgateError, match=r"sync\.badBranch"):
        sync(project, branch)
    assert remote.git("for-each-ref") == before


def test_a_remote_that_keeps_refusing_is_an_error_that_quotes_it(project, remote):
    remote.write("hooks/pre-receive", "#!/bin/sh\necho read only today\nexit 1\n").chmod(0o755)
    add_report(project, 1)
    with pytest.raises(PerfgateError, match=r"(?s)sync\.refused.*read only today.*--no-push"):
        sync(project)
    assert subprocess.run(["git", "fsck"], cwd=project.root, capture_output=True).returncode == 0
