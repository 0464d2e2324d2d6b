"""The negative control: every expectation that ships can fail."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

from perfgate.driver.gate import run_gate
from perfgate.driver.options import RunRequest
from perfgate.driver.project import read_project
from perfgate.judge.verdict import conclude
from perfgate.protocol.values import from_bytes, octets
from tests.support import REPOSITORY

ROOTS = [REPOSITORY, *sorted(path.parent for path in REPOSITORY.glob("examples/*/corpus"))]


@pytest.fixture(autouse=True)
def _this_python(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


def corruptions(value):
    """`value` with one leaf changed, or one list longer, in every possible place."""
    match value:
        case {"$bytes": _}:
            yield from_bytes(octets(value) + b"!")
        case {"$sha256": digest}:
            yield {"$sha256": digest[::-1]}
        case {"$int": digits}:
            yield {"$int": digits + "0"}
        case {"$float": _}:
            yield 123.456
        case {"$entries": pairs} | {"$map": pairs}:
            for index, (key, item) in enumerate(pairs):
                for wrong in corruptions(item):
                    yield {next(iter(value)): [*pairs[:index], [key, wrong], *pairs[index + 1 :]]}
        case dict():
            yield from ({**value, key: wrong} for key, item in value.items() for wrong in corruptions(item))
            yield {**value, "corrupt": 1}
        case list():
            for index, item in enumerate(value):
                yield from ([*value[:index], wrong, *value[index + 1 :]] for wrong in corruptions(item))
            yield [*value, {"code": "corrupt"}]
        case bool() | None:
            yield not value
        case int():
            yield value + 1
        case float():
            yield value * 1.001 or 1.0
        case str():
            yield value + "!"


def corrupt_constraint(constraint):
    for name, operand in constraint.items():
        if name in ("minimum", "maximum"):
            yield {**constraint, name: 1e300 if name == "minimum" else -1e300}
        elif name == "excludes":
            yield {"contains": operand}
        else:
            yield from ({**constraint, name: wrong} for wrong in corruptions(operand))


def corrupt_expectations(expect):
    for key, value in expect.items():
        if key in ("steps", "resources"):
            corrupt = corrupt_expectations if key == "steps" else corrupt_constraint
            wrongs = ({**value, name: wrong} for name, item in value.items() for wrong in corrupt(item))
        else:
            wrongs = () if key in ("ulps", "snapshotOf") else corruptions(value)
        yield from ({**expect, key: wrong} for wrong in wrongs)


@pytest.mark.parametrize("root", ROOTS, ids=lambda root: str(root.relative_to(REPOSITORY)))
def test_corrupting_any_one_expectation_fails_the_run(root, tmp_path):
    project = read_project(root if root == REPOSITORY else shutil.copytree(root, tmp_path / "built here"))
    for adapter in project.config.adapters.values():
        for program in (*adapter.command[:1], *adapter.build[:1]):
            if "/" not in program and not shutil.which(program):
                pytest.skip(f"needs {program}")
    report = run_gate(project, RunRequest(measure=False))
    assert report.status == "passed"
    for case in report.inputs.cases:
        corrupted = [replace(case, expect=wrong) for wrong in corrupt_expectations(case.expect)]
        assert corrupted, f"{case.id} expects nothing"
        for wrong in corrupted:
            assert conclude(replace(report.inputs, cases=(wrong,))).status == "failed", wrong.expect


def test_the_sqlite_example_passes_and_a_lost_index_fails_as_its_readme_says(project):
    shutil.copytree(REPOSITORY / "examples/sqlite", project.root, dirs_exist_ok=True)
    suite = project.root / "corpus/sqlite.md"
    green = project.run()
    assert green.returncode == 0, green.output
    assert "fixtures/shop.db" in green.report["sourceDocuments"]

    suite.write_text(suite.read_text().replace("WHERE customer = 42", "WHERE customer + 0 = 42"))
    red = project.run()
    assert [each["path"] for each in red.report["cases"][-1]["mismatches"]] == ["steps.total.snapshot"]

    arguments = ["--corpus", suite, "--case", "sqlite/search", "--report", red.report_path]
    assert project.perfgate("received", *arguments, "--output", "new.md").returncode == 0
    (project.root / "new.md").replace(suite)
    metric = project.run().report["cases"][-1]["performance"]["metrics"]["vm.steps"]
    assert [each["status"] for each in (metric, *metric["also"])] == ["failed", "failed"]
