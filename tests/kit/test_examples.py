import shutil
import subprocess

import pytest

from perfgate.corpus.settings import Requirements
from perfgate.driver.conformance import check_adapter
from perfgate.driver.gate import run_gate
from perfgate.driver.options import RunRequest
from perfgate.driver.project import read_project
from tests.support import REPOSITORY


def copied(project, example):
    ignored = shutil.ignore_patterns("reports", "adapter")
    shutil.copytree(REPOSITORY / "examples" / example, project.root, dirs_exist_ok=True, ignore=ignored)
    return read_project(project.root)


def has_cjson():
    source = b"#include <cjson/cJSON.h>\n"
    return (
        shutil.which("cc")
        and not subprocess.run(["cc", "-E", "-"], input=source, capture_output=True).returncode
    )


@pytest.mark.parametrize("adapter", ["py", "node", "c"])
def test_each_example_adapter_passes_the_same_suite_and_the_protocol_check(project, adapter):
    if adapter == "node" and not shutil.which("node"):
        pytest.skip("needs node")
    if adapter == "c" and not has_cjson():
        pytest.skip("needs cc and cJSON")
    example, request = copied(project, "adapters"), RunRequest(adapter=adapter)
    report = run_gate(example, request)
    assert [case.status for case in report.cases] == ["passed"] * 3
    assert float(report.cases[0].performance.metrics["run.divisions"].measured) == 45956
    assert [finding for finding in check_adapter(example, request) if finding.outcome != "ok"] == []


@pytest.mark.parametrize(
    ("patch", "failures"),
    [
        (None, {}),
        ("quadratic", {"contacts/large": "performance.relative"}),
        ("fast-but-wrong", {"contacts/spelling": "correctness.mismatch"}),
    ],
)
def test_each_edit_of_the_quadratic_example_is_red_for_its_own_reason(project, patch, failures):
    example = copied(project, "quadratic")
    if patch:
        project.git("apply", f"edits/{patch}.patch")
    report = run_gate(example, RunRequest())
    assert report.status == ("failed" if patch else "passed")
    assert {case.id: case.code for case in report.cases if case.status == "failed"} == failures


def test_the_bundled_corpus_is_correct():
    report = run_gate(read_project(REPOSITORY), RunRequest(measure=False))
    assert report.status == "passed"
    assert sum(case.performance is not None for case in report.inputs.cases) >= 12


def test_each_bundled_profile_for_any_machine_can_be_selected(project):
    copied(project, "adapters")
    shutil.copytree(REPOSITORY / "profiles", project.root / "profiles")
    suite = project.root / "corpus/primes.md"
    text = suite.read_text(encoding="utf-8")
    profiles = read_project(project.root).profiles
    anywhere = [name for name, profile in profiles.items() if profile.machine == Requirements()]
    assert len(anywhere) >= 2
    for name in anywhere:
        suite.write_text(text.replace("portable:", f"{name}:"), encoding="utf-8")
        report = run_gate(read_project(project.root), RunRequest(profiles=("ci-large", name)))
        assert (report.status, report.cases[0].performance.profile) == ("passed", name)
