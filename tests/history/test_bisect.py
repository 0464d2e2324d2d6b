"""Real repositories and processes. The adapter reads its cost from a file, so no test depends on a clock."""

import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perfgate.common.problems import PerfgateError
from perfgate.driver import archive
from perfgate.driver.options import RunRequest
from perfgate.driver.project import read_project
from perfgate.history.bisect import bisect
from perfgate.history.bisect_search import bracket, next_position
from perfgate.history.bisect_steps import Stepper

ADAPTER = """
import glob, json, sys
reply = {"formatVersion": 1, "implementation": {"id": "costs", "version": "1"}, "capabilities": []}
if sys.argv[-1] == "--describe":
    metric = {"id": "work", "unit": "count", "exact": True}
    reply.update(performanceProfiles=["portable"], metrics=[metric])
else:
    request = json.loads(input())
    cost = 1000 + sum(int(open(name).read()) for name in glob.glob("*.cost"))
    read = {"profile": "portable", "metrics": [{"id": "work", "unit": "count", "value": cost}]}
    seen = {"status": "ok", "value": not glob.glob("wrong"), "measurement": read}
    reply.update(requestDigest=request["requestDigest"], observations={"s/a": seen})
print(json.dumps(reply))
"""


class History:
    """The configuration, the adapter and the suite are in the working tree alone."""

    def __init__(self, project):
        self.project, self.steps = project, []
        self.start = project.commit("start")
        project.write(".git/info/exclude", "reports/\ncorpus/\nperfgate.toml\n")
        project.write("corpus/adapter.py", ADAPTER)
        command = json.dumps([sys.executable, "-S", "corpus/adapter.py"])
        adapter = f'command = {command}\nbuild = ["test", "!", "-e", "broken"]'
        project.write("perfgate.toml", f'benchmarks = ["corpus/*.py"]\n[adapters.fake]\n{adapter}')
        project.suite(({"id": "a", "performance": {}}, {"value": True}))

    def add(self, name, cost=0, flaw=None):
        for each in ("broken", "wrong"):
            (self.project.root / each).unlink(missing_ok=True)
        if flaw:
            self.project.write(flaw, "yes")
        self.project.write(f"{name}.cost", str(cost))
        return self.project.commit(name)

    def merge(self, branch):
        self.project.git("merge", "-q", "--no-ff", "-m", f"merge {branch}", branch)
        return self.project.git("rev-parse", "HEAD")

    def bisect(self, good=None, bad="HEAD"):
        project, request = read_project(self.project.root), RunRequest(cases=("s/a",))
        return bisect(project, request, good or self.start, bad, None, self.steps.append)


@pytest.fixture
def history(project):
    return History(project)


@given(st.integers(2, 300), st.data())
def test_the_search_ends_on_the_tightest_bracket_that_the_broken_commits_allow(length, data):
    culprit = data.draw(st.integers(1, length - 1))
    broken = data.draw(st.sets(st.integers(0, length), max_size=20)) - {0, length - 1}
    marks = {0: "good", length - 1: "bad"}
    while (position := next_position(marks)) is not None:
        assert position not in marks
        marks[position] = "skipped" if position in broken else "bad" if position >= culprit else "good"
    assert bracket(marks) == (max(set(range(culprit)) - broken), min(set(range(culprit, length)) - broken))
    assert len(marks) - 2 <= (length - 2).bit_length() + 2 * len(broken)


def test_the_command_names_the_commit_and_leaves_a_receipt_for_each_step(history, project):
    commits = [history.add(f"c{number}", 100 * (number == 2)) for number in range(6)]
    project.write("c0.cost", "5000")
    before = project.git("status", "--porcelain", "--branch"), project.git("reflog", "--all")
    done = project.perfgate("bisect", "--good", history.start, "--bad", "main", "--case", "s/a")
    assert done.returncode == 0, done.output
    assert f"this commit:\n  {commits[2]} c2\n" in done.stdout and "+10.0%" in done.stdout
    assert (project.git("status", "--porcelain", "--branch"), project.git("reflog", "--all")) == before
    reports = [archive.load_evidence(path) for path in archive.archived(project.root / "reports")]
    assert len(reports) == done.stdout.count("report: ") == 5
    assert (commits[1], commits[2]) in {(each.context.base_commit, each.context.commit) for each in reports}


def test_commits_that_do_not_build_or_are_wrong_are_stepped_over(history):
    flaws = {2: "wrong", 3: "broken"}
    commits = [history.add(f"c{number}", 100 * (number == 1), flaws.get(number)) for number in range(8)]
    assert history.bisect()[:2] == ("commit", [commits[1]])
    assert "does not build" in next(step.cause for step in history.steps if step.head == commits[3])


def test_a_slowdown_among_skipped_commits_gives_a_range(history, project):
    commits = [
        history.add("a"),
        history.add("b", 100, "broken"),
        history.add("c", 0, "wrong"),
        history.add("d"),
    ]
    done = project.perfgate("bisect", "--good", history.start, "--case", "s/a")
    assert done.returncode == 4
    assert [commit for commit in commits if commit in done.stdout] == commits[1:]


def test_a_merged_branch_is_searched_from_its_own_fork(history, project):
    """The branch lacks a later gain on main, so each of its commits is slower than the good one."""
    history.add("old", 500)
    project.git("switch", "-q", "-c", "topic")
    culprit = [history.add(f"t{number}", 150 * (number == 1)) for number in range(3)][1]
    project.git("switch", "-q", "main")
    good = history.add("old", 0)
    merge = history.merge("topic")
    history.add("later")
    found = history.bisect(good)
    assert (found.kind, found.commits, found.merges) == ("commit", [culprit], (merge,))


def test_a_merge_that_is_slower_than_either_side_is_itself_the_answer(history, project):
    project.git("switch", "-q", "-c", "topic")
    history.add("harmless")
    project.git("switch", "-q", "main")
    history.add("other")
    project.git("merge", "-q", "--no-commit", "topic")
    merge = history.add("resolution", 100)
    assert history.bisect()[:2] == ("commit", [merge])


def test_many_small_steps_convict_no_commit(history):
    for number in range(8):
        history.add(f"c{number}", 10)
    assert history.bisect().kind == "gradual"


@pytest.mark.parametrize(("culprit", "lie"), [(0, "good"), (3, "bad")])
def test_one_wrong_step_is_found_out(history, monkeypatch, culprit, lie):
    commits = [history.add(f"c{number}", 100 * (number == culprit)) for number in range(4)]
    honest = Stepper.step

    def step(self, *args):
        taken = honest(self, *args)
        return taken._replace(mark=lie) if self.taken == 2 else taken

    monkeypatch.setattr(Stepper, "step", step)
    assert history.bisect()[:2] == ("commit", [commits[culprit]])


def test_an_accepted_slowdown_under_a_tight_tolerance_is_still_found(history, project):
    accept = [{"metric": "work", "upTo": "50%", "reason": "on purpose"}]
    project.suite({"id": "a", "performance": {"tolerance": "1%", "accept": accept}})
    commits = [history.add("a", 15), history.add("b", 100), history.add("c")]
    assert history.bisect()[:2] == ("commit", [commits[1]])


def test_ends_that_give_nothing_to_find_are_refused(history):
    fine, broken = history.add("a", 10), history.add("b", 0, "broken")
    for good, bad, code in [
        (history.start, fine, "noSlowdown"),
        (history.start, broken, "notCompared"),
        (fine, history.start, "notAncestor"),
        (fine, fine, "notAncestor"),
    ]:
        with pytest.raises(PerfgateError, match=rf"bisect\.{code}"):
            history.bisect(good, bad)


def test_a_discovered_benchmark_is_bisected_on_its_time(project):
    project.write("perfgate.toml", '[adapters.pyperf]\nargs = ["bench.py"]')
    project.write("bench.py", "import pyperf, work\n\npyperf.Runner().bench_func('work', work.work)\n")
    commits = []
    for size in (100, 101, 10_000):
        project.write("work.py", f"def work():\n    return sum(range({size}))\n")
        commits.append(project.commit())
    found = bisect(read_project(project.root), RunRequest(cases=("*work",)), commits[0], "HEAD", None, print)
    assert found[:2] == ("commit", commits[2:])
