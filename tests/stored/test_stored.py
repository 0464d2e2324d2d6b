"""What a release stored opens in every later one. Each folder is a format version, never regenerated."""

import shutil
from pathlib import Path

import pytest

from perfgate import api

STORED = Path(__file__).parent
REPORTS = {
    "1/reports/bounds.json": "passed",
    "1/reports/oracle.json": "passed",
    "1/reports/wrong.json": "failed",
    "1/reports/merged-against.json": "failed",
    "1/reports/imported.json": "skipped",
}


@pytest.mark.parametrize("name", REPORTS)
def test_a_stored_report_replays_to_its_verdict(project, name):
    assert api.read_report(STORED / name).status == REPORTS[name]
    done = project.perfgate("replay", STORED / name)
    assert done.returncode == 0, done.output


def test_stored_suites_and_profiles_open_whole(project):
    shutil.copytree(STORED / "1", project.root, dirs_exist_ok=True)
    opened = api.find_project(project.root)
    assert {"ci-large", "small-container", "strict"} <= set(opened.profiles)
    cases = api.select_cases(opened, api.RunRequest())
    assert len(cases) == sum(path.read_bytes().count(b"\n## Test:") for path in STORED.glob("1/corpus/*.md"))
    recorded = api.read_report(STORED / "1/reports/oracle.json").inputs.cases
    assert [case for case in cases if case.adapter == "sqlite"] == list(recorded)
