import json
import os
import subprocess

import pytest

from perfgate import api
from perfgate.common.problems import PerfgateError
from perfgate.corpus.model import Bound
from perfgate.driver.baselines import baseline, write_received
from perfgate.driver.options import RunRequest
from perfgate.driver.project import load_corpus, read_project

CALLS = {"reference": 5, "unit": "count", "toleranceRelative": 0.1}


def case(name, expect=None, **performance):
    bounds = {"performance": {"profiles": {"portable": {"metrics": {"calls": CALLS}}}}}
    return {"id": name, "input": 1, "performance": performance}, {**bounds, **(expect or {})}


def run(project, **options):
    return api.run(read_project(project.root), RunRequest(**{"profiles": ("portable",), **options}))[1]


def receive(project, report, name="s/a", output="new.md"):
    root = project.root
    return write_received(read_project(root), root / "corpus/s.md", [name], report, root / output)


def bounds(project, profile):
    cases = load_corpus(read_project(project.root)).cases
    return {
        each.id: each.performance.profiles[profile].metrics
        for each in cases
        if profile in each.performance.profiles
    }


def adopt(project, profile, **options):
    made = baseline(read_project(project.root), RunRequest(profiles=(profile,), **options))
    subprocess.run(["git", "apply"], input=made.patch, cwd=project.root, check=True)


def test_a_failed_bound_gives_a_candidate_for_the_named_case_alone(project, readings):
    before = project.suite(case("a"), case("b")).read_text()
    report = run(project)
    assert json.loads(report.read_text())["status"] == "failed"
    receive(project, report)
    assert (project.root / "new.md").read_text() == before.replace('"reference": 5', '"reference": 7', 1)
    assert (project.root / "corpus/s.md").read_text() == before


def test_a_limit_that_still_fails_is_pointed_out(project, readings):
    path = project.suite(case("a"))
    path.write_text(path.read_text().replace('"toleranceRelative": 0.1', '"maximum": 6'))
    assert "past its own limit" in receive(project, run(project))[0]


def test_the_source_and_the_report_are_never_written_under_any_name(project, readings):
    source = project.suite(case("a"))
    report = project.write("report.json", run(project).read_bytes())
    before = source.read_bytes(), report.read_bytes()
    os.link(source, project.root / "hard")
    (project.root / "soft").symlink_to(report)
    (project.root / "folder").symlink_to("corpus")
    for output in (
        "corpus/s.md",
        "report.json",
        "hard",
        "soft",
        "folder/s.md",
        "no/../corpus/s.md",
        "perfgate.toml",
    ):
        with pytest.raises(PerfgateError, match=r"received\.sameFile"):
            receive(project, report, output=output)
    assert (source.read_bytes(), report.read_bytes()) == before


@pytest.mark.parametrize(
    ("expect", "adapter", "options", "name", "code"),
    [
        ({"value": 2}, {}, {}, "s/a", "wrongResult"),
        ({}, {"status": "error"}, {}, "s/a", "notEvidence"),
        ({}, {}, {"profiles": ()}, "s/a", "undecided"),
        ({}, {}, {"measure": False}, "s/a", "nothing"),
        ({}, {}, {"cases": ("s/b",)}, "s/a", "notRun"),
        ({}, {}, {}, "s/*", "unknownCase"),
    ],
)
def test_a_wrong_result_an_error_or_a_skip_gives_no_candidate(
    project, readings, expect, adapter, options, name, code
):
    project.suite(case("a", expect), case("b"))
    readings(**adapter)
    with pytest.raises(PerfgateError, match=rf"received\.{code}"):
        receive(project, run(project, **options), name)
    assert not (project.root / "new.md").exists()


def test_an_edited_suite_or_report_is_refused(project, readings):
    source = project.suite(case("a"))
    report = run(project)
    forged = project.write("forged.json", report.read_bytes().replace(b'"measured":"7"', b'"measured":"8"'))
    with pytest.raises(PerfgateError, match=r"forged\.json error"):
        receive(project, forged)
    source.write_bytes(source.read_bytes() + b"\n")
    with pytest.raises(PerfgateError, match=r"received\.staleSource"):
        receive(project, report)


def test_adding_a_machine_to_200_cases_is_one_command_and_one_patch(project, readings):
    project.suite(*(case(f"c{number}") for number in range(200)))
    project.commit()
    made = project.perfgate("baseline", "--profile", "machine")
    assert made.returncode == 0, made.output
    assert project.git("status", "--porcelain", "--ignored") == ""
    project.git("apply", project.write("../new.patch", made.stdout.encode()))
    first = {
        "time": Bound(unit="us/iteration", reference="2.5", tolerance_relative="0.05"),
        "calls": Bound(unit="count", reference="7", tolerance_relative="0.1"),
    }
    assert list(bounds(project, "machine").values()) == [first] * 200
    assert bounds(project, "portable")["s/c0"]["calls"].reference == "5"
    assert json.loads(run(project, profiles=("machine",)).read_text())["status"] == "passed"
    assert baseline(read_project(project.root), RunRequest(profiles=("machine",))).patch == b""


def test_a_portable_profile_gets_counts_and_a_sampled_rate_gets_its_direction(project, readings):
    project.suite({"id": "a", "input": 2, "performance": {"metrics": ["rate"], "iterations": 1}})
    adopt(project, "machine", tolerance="0.2")
    adopt(project, "portable")
    rate = Bound(unit="count/s", direction="higher", reference="246900", tolerance_relative="0.2")
    assert bounds(project, "machine") == {"s/a": {"rate": rate}}
    assert bounds(project, "portable") == {
        "s/a": {"calls": Bound(unit="count", reference="14", tolerance_relative="0.05")}
    }


def test_discovered_cases_get_a_suite_that_later_ones_join(project, readings):
    names = ["t.py::test[a: `b` <c>]", "Benchmark/é\n```", "010"]
    subprocess.run(["git", "init", "-q"], cwd=project.root.parent, check=True)
    readings(discovers=names[:2])
    adopt(project, "portable")
    readings(discovers=names, calls=9)
    adopt(project, "portable")
    assert {
        name: each["calls"].reference for name, each in bounds(project, "portable").items()
    } == dict.fromkeys(names, "9")


def test_a_yardstick_that_was_not_asked_for_keeps_its_reference(project, readings):
    fields, expect = case("a")
    expect["performance"]["profiles"]["portable"]["relative"] = [
        {"metric": "calls", "to": "b", "maximumRatio": 2}
    ]
    project.suite((fields, expect), case("b"))
    adopt(project, "portable", cases=("s/a",))
    assert [each["calls"].reference for each in bounds(project, "portable").values()] == ["7", "5"]


def test_a_wrong_result_gives_no_patch(project, readings):
    project.suite(case("a", {"value": 2}), case("b"))
    made = project.perfgate("baseline", "--profile", "portable")
    assert (made.returncode, made.stdout) == (1, "")
    assert "value differs" in made.stderr
