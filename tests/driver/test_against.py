"""Comparing with a base, on real repositories."""

import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from perfgate.report.text import render_text
from tests.driver.cases import STEPS, codes, counted, measured, metric
from tests.driver.conftest import FAKE

REGRESSED = ("failed", "performance.regression")
PASSED = ("passed", None)


def exact(name="a", **performance):
    """Judged on a count, which needs no rounds."""
    return measured(name, **{"metrics": ["steps"], **performance})


def costs(**by_case):
    return {f"s/{name}": cost for name, cost in by_case.items()}


@pytest.mark.parametrize("capabilities", [["stream"], []], ids=["stream", "a process for each slice"])
def test_uncommitted_edits_are_compared_and_each_case_stops_when_it_is_decided(fake, capabilities):
    names = "abc" if capabilities else "a"
    fake.suite(*map(measured, names))
    fake.code(describe={"capabilities": capabilities}, jitter=0.3)
    fake.commit()
    fake.code(describe={"capabilities": capabilities}, jitter=0.3, costs=costs(a=110, b=104, c=50))
    report = fake.gate(against="main")
    assert codes(report) == [REGRESSED, PASSED, PASSED][: len(names)]
    assert float(metric(report).measured) / float(metric(report).reference) == pytest.approx(1.1, rel=1e-4)
    assert [metric(report, case=n).improved for n in range(len(names))] == [False, False, True][: len(names)]
    assert all(metric(report, case=n).rounds <= 6 for n in range(len(names)))
    assert (report.context.dirty, report.inputs.base.self_check) == (True, False)


@pytest.mark.parametrize("capabilities", [["stream"], []], ids=["stream", "a process for each slice"])
def test_a_cost_paid_on_every_nth_iteration_is_caught(fake, capabilities):
    fake.suite(measured())
    fake.write("profiles/moon-7.toml", "[sampling]\nrareEvery = 10")
    fake.code(describe={"capabilities": capabilities}, costs=costs(a=500))
    fake.commit()
    fake.code(describe={"capabilities": capabilities}, costs=costs(a=500), rare=10)
    assert codes(fake.gate(against="main")) == [REGRESSED]


@pytest.mark.parametrize("against", ["HEAD", "../../a copy of the project alone"])
def test_a_count_is_taken_with_paths_of_one_length_on_both_sides(fake, monkeypatch, against):
    inner = type(fake)(fake.root / "packages")
    inner.configure(extra=f'env = {{ DATA = "{inner.root}/corpus" }}')
    inner.code(environment=True, describe={"capabilities": ["level-paths"]})
    inner.suite(exact())
    shutil.copytree(inner.root, fake.root.with_name("a copy of the project alone"))
    fake.commit()
    fake.write("packages/.venv/pyvenv.cfg", "")
    monkeypatch.setenv("LIBPATH", f"{inner.root}/corpus:{inner.root}/.venv")
    monkeypatch.chdir(inner.root)
    count = metric(inner.gate(against=against), "steps")
    assert count.measured == count.reference


def test_every_order_comes_from_the_seed(fake):
    fake.suite(measured())
    fake.code(label="base")
    fake.commit()
    fake.code(label="head")

    def leaders(seed):
        """The side that is asked first in each round."""
        fake.log.unlink(missing_ok=True)
        assert fake.gate(against="main", seed=seed).inputs.seed == seed
        return re.findall(r"start --measure \w+\nasked (\w+)", fake.sent())

    orders = [leaders(seed) for seed in (1, 2, 3)]
    assert {side for order in orders for side in order} == {"head", "base"}
    assert orders[0] != orders[1] or orders[1] != orders[2]


def test_the_base_is_the_merge_base_and_the_repository_is_untouched(fake):
    fake.suite(exact())
    fork = fake.commit()
    fake.code(costs=costs(a=500))
    fake.commit("main moves on")
    fake.git("checkout", "-q", "-b", "topic", fork)
    fake.code(costs=costs(a=200))
    fake.git("add", "code.json")

    def state():
        files = (path for path in fake.root.rglob("*") if path.is_file() and "reports" not in path.parts)
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}

    before = state()
    report = fake.gate(against="main")
    assert (codes(report), report.context.base_commit) == ([REGRESSED], fork)
    assert state() == before


def test_a_project_in_a_subdirectory_and_files_that_archives_leave_out(fake):
    fake.suite(exact())
    inner = type(fake)(fake.root.with_name("repository"))
    project = type(fake)(shutil.move(fake.root, inner.root / "sub"))
    inner.write(".gitattributes", "code.json export-ignore\n")
    inner.commit()
    project.code(costs=costs(a=200))
    assert codes(project.gate(against="main")) == [REGRESSED]


def test_the_same_code_is_an_error_unless_the_self_check_is_deliberate(fake):
    fake.suite(exact())
    fake.commit()
    problem = fake.refusal(against="main")
    assert (problem.code, "HEAD~1" in problem.message) == ("against.sameCode", True)
    for against in ("HEAD", str(fake.root)):
        report = fake.gate(against=against)
        assert (report.status, report.inputs.base.self_check) == ("passed", True)


def test_a_shallow_clone_gets_a_command_that_fixes_it(fake, tmp_path):
    fake.suite(exact())
    fake.commit()
    fake.git("checkout", "-q", "-b", "topic")
    fake.code(costs=costs(a=200))
    fake.commit()
    for number, ref in enumerate(["main", "origin/main", "HEAD~1"]):
        clone = type(fake)(tmp_path / f"clone{number}")
        clone.git("clone", "-q", "--depth=1", fake.root.as_uri(), ".")
        problem = clone.refusal(against=ref)
        assert problem.code == "against.unknownRef"
        subprocess.run(shlex.split(problem.message.partition("Run: ")[2]), cwd=clone.root, check=True)
        assert codes(clone.gate(against=ref)) == [REGRESSED]


def test_the_most_specific_tolerance_wins(fake):
    fake.suite(
        exact("metric", tolerance="40%", metrics={"steps": {"tolerance": "30%"}}),
        exact("case", tolerance="40%"),
        exact("other"),
    )
    fake.commit()

    def allowed(**options):
        return [
            case.performance.metrics["steps"].allowed for case in fake.gate(against="HEAD", **options).cases
        ]

    assert allowed() == ["130", "140", "105"]
    fake.write("profiles/moon-7.toml", '[sampling]\ntolerance = "10%"')
    assert allowed() == ["130", "140", "110"]
    assert allowed(tolerance="0.2") == ["130", "140", "120"]


def test_counts_at_the_edge_and_from_zero(fake):
    fake.suite(*map(exact, "abcd"))
    fake.code(costs=costs(c=0, d=0))
    fake.commit()
    fake.code(costs=costs(a=105, b="105.001", c=0, d=1))
    assert codes(fake.gate(against="main")) == [PASSED, REGRESSED, PASSED, REGRESSED]


def test_a_rate_regresses_downwards(fake):
    rate = {"metrics": [{"id": "rate", "unit": "count/s", "direction": "higher"}]}
    fake.suite(measured("a"), measured("b"))
    fake.code(describe=rate)
    fake.commit()
    fake.code(describe=rate, costs=costs(a=90, b=150))
    assert codes(fake.gate(against="main")) == [REGRESSED, PASSED]


def test_a_clock_that_reads_zero_is_no_pass(fake):
    fake.suite(measured())
    fake.code(costs=costs(a=0))
    fake.commit()
    assert codes(fake.gate(against="HEAD")) == [("error", "measure.zero")]


def test_a_bound_does_not_take_the_primary_metric_out_of_the_comparison(fake):
    fake.suite(counted())
    fake.commit()
    fake.code(costs=costs(a={"lap": 200, "steps": 100}))
    report = fake.gate(against="main", profiles=("moon-7",))
    assert (metric(report).status, metric(report, "steps").also[0].kind) == ("failed", "bound")


def test_an_accepted_slowdown_counts_once_and_only_so_far(fake):
    fake.suite(exact("a"), exact("b"), measured("c"))
    fake.commit()
    accept = {"metric": "steps", "upTo": "30%", "reason": "checks its input now"}
    timed = measured("c", accept=[{**accept, "metric": "lap"}])
    fake.suite(exact("a", accept=[accept]), exact("b", accept=[accept]), timed)
    fake.code(costs=costs(a=130, b=131, c=125))
    report = fake.gate(against="main")
    assert codes(report) == [PASSED, REGRESSED, PASSED]
    assert metric(report, "steps").accepted == "checks its input now"
    fake.commit()
    fake.code(costs=costs(a=150, b=131, c=150))
    assert codes(fake.gate(against="main")) == [REGRESSED, PASSED, REGRESSED]


def test_a_case_that_the_base_gets_wrong_is_listed_and_held_to_its_own_bounds(fake):
    bounds = {"moon-7": {"metrics": {"steps": {"maximum": 99, "unit": STEPS}}}}
    fake.suite(exact("a"), exact("b"), exact("c", profiles=bounds))
    fake.code(values={"s/b": 0}, observations={"s/c": {"status": "error", "detail": "no such function"}})
    fake.commit()
    fake.code()
    report = fake.gate(against="main", profiles=("moon-7",))
    assert codes(report) == [PASSED, PASSED, ("failed", "performance.bound")]
    assert [case.not_compared and case.not_compared.code for case in report.cases] == [
        None,
        "base.wrong",
        "base.cannotRun",
    ]
    nothing = fake.gate(against="main", cases=("s/b",))
    assert (nothing.status, nothing.reason.code) == ("error", "base.nothingCompared")


def test_what_the_change_removes_or_loosens_is_shown(fake):
    fake.suite(counted("a"), counted("b"), exact("c"), exact("gone"), counted("tighter"), exact("unmeasured"))
    fake.commit()
    fake.suite(
        counted("a", 200),
        exact("b"),
        exact("c", tolerance="50%"),
        counted("tighter", 99.5),
        {"id": "unmeasured"},
    )
    done = fake.run("--against", "main", "--case", "s/?", "--case", "s/*e*")
    assert {(each["kind"], each["subject"], each["what"]) for each in done.report["changes"]} == {
        ("removed", "s/gone", "case"),
        ("loosened", "s/a", "profiles.moon-7.steps"),
        ("removed", "s/b", "profiles.moon-7.steps"),
        ("loosened", "s/b", "metrics"),
        ("loosened", "s/c", "tolerance"),
        ("removed", "s/unmeasured", "performance"),
    }
    assert "s/gone" in done.stdout


def test_a_skip_that_the_base_does_not_have_sets_the_status(fake):
    fake.suite(exact("a"), {"id": "b"}, {"id": "c", "optional": ["gpu"]})
    fake.commit()
    fake.suite(exact("a"), {"id": "b", "optional": ["gpu"]}, {"id": "c", "optional": ["gpu"]})
    report = fake.gate(against="main")
    assert (report.status, [case.code for case in report.cases]) == (
        "skipped",
        [None, "skip.new", "skip.capability"],
    )


BUILD = """
import os, shutil
shutil.copy("source.json", "code.json")
print("built", file=open(os.environ["FAKE_LOG"], "a"))
"""


def built_project(fake, top=""):
    fake.configure(
        top=top, extra=f'build = {json.dumps([sys.executable, "-S", "-c", BUILD])}\nartifacts = ["code.json"]'
    )
    fake.write(".gitignore", "code.json")
    fake.write("source.json", "{}")
    fake.suite(exact())


def test_the_base_is_built_once_and_again_if_its_checkout_is_damaged(fake, tmp_path, monkeypatch):
    monkeypatch.setenv("PERFGATE_CACHE", str(tmp_path / "cache"))
    built_project(fake)
    fake.commit()
    fake.write("source.json", json.dumps({"costs": costs(a=200)}))
    for builds in (2, 3):
        report = fake.gate(against="main")
        assert (codes(report), fake.sent().count("built")) == ([REGRESSED], builds)
    assert report.inputs.head.artifacts != report.inputs.base.side.artifacts
    [cached] = (tmp_path / "cache").rglob("source.json")
    for name in ("source.json", "code.json"):
        shutil.copy(fake.root / name, cached.with_name(name))
    assert codes(fake.gate(against="main")) == [REGRESSED]


def test_a_base_that_does_not_build_is_an_error(fake):
    built_project(fake)
    (fake.root / "source.json").unlink()
    fake.commit()
    fake.write("source.json", "{}")
    report = fake.gate(against="main")
    assert (report.status, report.reason.code) == ("error", "base.build")
    assert "source.json" in report.reason.facts[0]


def test_a_directory_is_compared_without_being_written_to(fake, tmp_path):
    built_project(fake)
    (fake.root / "code.json").unlink()
    other = shutil.copytree(fake.root, tmp_path / "other")
    fake.write("source.json", json.dumps({"costs": costs(a=200)}))
    assert codes(fake.gate(against=str(other))) == [REGRESSED]
    assert not (other / "code.json").exists()


def test_benchmark_sources_come_from_the_head(fake):
    fake.configure(top='benchmarks = ["*.json"]')
    fake.suite(exact())
    fake.write("lib.c", "int x;")
    fake.commit()
    fake.code(costs=costs(a=200), origins=["code.json", "lib.c"])
    report = fake.gate(against="main")
    assert (metric(report, "steps").reference, report.inputs.base.self_check) == ("200", False)
    assert "Both sides ran the head's code.json" in render_text(report)
    fake.configure(top='benchmarks = ["typo/*"]')
    assert fake.refusal(against="main").code == "config.noBenchmarks"


def test_edited_code_that_is_all_benchmark_source_is_not_compared_with_itself(fake):
    fake.configure(top='benchmarks = ["*.json"]')
    fake.suite(exact())
    fake.commit()
    fake.code(costs=costs(a=200))
    report = fake.gate(against="main")
    assert (report.reason.code, report.cases[0].not_compared.code) == (
        "base.nothingCompared",
        "base.excluded",
    )


def test_an_empty_base_is_not_the_working_directory(fake):
    fake.suite(exact())
    assert fake.refusal(against="").code == "against.empty"


def test_bounds_hold_without_a_selected_profile(fake):
    fake.suite(counted(maximum=99))
    assert codes(fake.gate(against=str(fake.root))) == [("failed", "performance.bound")]


def test_a_base_that_loads_the_heads_code_is_refused(fake):
    fake.suite(exact())
    fake.code(origins=[str(fake.root / "code.json")])
    fake.commit()
    fake.code()
    assert fake.gate(against="main").reason.code == "against.wrongSide"


def test_one_installed_copy_of_edited_code_is_refused_but_a_shared_dependency_is_not(fake):
    fake.write(".venv/pyvenv.cfg", "")
    fake.suite(exact())
    fake.write("lib/pkg/core.py", "old")
    fake.write("lib/app.py", "old")
    fake.code(origins=[str(fake.write(".venv/lib/site-packages/pkg/core.py", "old"))])
    fake.commit()
    fake.write("lib/app.py", "new")
    assert fake.gate(against="main").status == "passed"
    fake.write("lib/pkg/core.py", "new")
    assert fake.gate(against="main").reason.code == "against.installedCopy"


def test_an_absolute_path_into_the_head_leads_to_the_bases_own_file(fake):
    launcher = "import json, runpy; json.load = lambda _: {'costs': {'s/a': %d}}\n"
    launcher += "runpy.run_path(%r, run_name='__main__')"
    script = fake.write("adapter.py", launcher % (100, FAKE[-1]))
    fake.write("perfgate.toml", f"[adapters.fake]\ncommand = {json.dumps([sys.executable, str(script)])}")
    fake.suite(exact())
    fake.commit()
    fake.write("adapter.py", launcher % (200, FAKE[-1]))
    assert codes(fake.gate(against="main")) == [REGRESSED]


def test_discovered_cases_keep_their_names_take_tolerances_and_are_missed_when_gone(fake):
    fake.configure(extra="discover = true")
    metrics = {"metrics": [{"id": "steps", "unit": STEPS, "exact": True}]}
    found = [{"id": "Sort[1]"}, {"id": "Sort[2]"}, {"id": "Inline", "embeddedIn": ["code.json"]}]
    fake.code(describe=metrics, discover={"cases": [*found, {"id": "Gone"}]})
    fake.commit()
    fake.code(
        describe=metrics, discover={"cases": found}, costs={"Sort[1]": 120, "Sort[2]": 120, "Inline": 900}
    )
    fake.suite(
        (
            {"discovered": "Sort[2]"},
            {"performance": {"accept": [{"metric": "steps", "upTo": "25%", "reason": "r"}]}},
        )
    )
    report = fake.gate(against="main")
    assert {case.id: case.status for case in report.cases} == {
        "Sort[1]": "failed",
        "Sort[2]": "passed",
        "Inline": "passed",
    }
    assert report.cases[2].not_compared.code == "base.excluded"
    assert [(each.kind, each.subject) for each in report.changes] == [("removed", "Gone")]
    assert [case.id for case in fake.gate(against="main", cases=("Sort[1]",)).cases] == ["Sort[1]"]
    fake.code(discover={"cases": found[:1]})
    assert fake.refusal().code == "discovery.missing"
    fake.code(discover={"cases": []})
    assert fake.refusal().code == "discovery.empty"
