"""Replaying files: those named, or a whole archive. One bad file hides nothing about the others."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from perfgate.common.problems import PerfgateError, Problem, error
from perfgate.driver import archive, files
from perfgate.report.codec import decode
from perfgate.report.model import Report
from perfgate.report.numbers import counted
from perfgate.report.replay import DIVERGED, replay, require_unedited

_FINDINGS = (DIVERGED, "archive.altered", "archive.stray", "replay.hiddenInput")
"""Codes that say a report is wrong. Any other says that it could not be checked."""


class Audit(NamedTuple):
    problems: list[Problem]
    notes: list[str]
    summary: str

    @property
    def exit_code(self) -> int:
        return max((1 if problem.code in _FINDINGS else 2 for problem in self.problems), default=0)


def audit(start: Path, paths: Sequence[Path], *, live: bool = False) -> Audit:
    """Named reports need no project, unless they are to run again."""
    problems: list[Problem] = []
    notes: list[str] = []
    replayed = refused = 0
    for path in paths or _whole_archive(start, problems):
        found, report = _check(path, interrupted_allowed=not paths)
        if report and live:
            found = _run_again(start, report, str(path))
        problems += found
        if found:
            refused += 1
        elif report is None:
            notes.append(f"{path}: intact, but its run was interrupted, so it is evidence of nothing.")
        else:
            replayed += 1
            if paths:
                notes.append(f"{path}: the verdict `{report.status}` follows; receipt {report.receipt}")
    if not replayed and not problems:
        problems += error(
            "replay.nothing", "The archive has no report with a receipt. Run, or sync."
        ).problems
    how = "bit for bit" + (", and observed again" if live else "")
    if problems:
        return Audit(problems, notes, f"NOT VERIFIED: {refused:,} refused, {replayed:,} replayed {how}")
    return Audit(problems, notes, f"VERIFIED: {counted(replayed, 'report')} replayed {how}")


def _run_again(start: Path, report: Report, name: str) -> list[Problem]:
    from perfgate.driver.project import find_project
    from perfgate.driver.rerun import rerun

    try:
        return rerun(find_project(start), report, name)
    except PerfgateError as cause:
        return list(cause.problems)


def _whole_archive(start: Path, problems: list[Problem]) -> list[Path]:
    """Renaming a report must not take it out of the audit, so any other JSON file has to be a copy."""
    from perfgate.driver.project import find_project

    directory = find_project(start).reports
    for path in sorted(directory.glob("*.json")):
        try:
            if (
                not archive.NAME.fullmatch(path.name)
                and not path.with_name(archive.name_for(archive.read(path))).exists()
            ):
                message = "It is not named by its digest, nor a copy of a report that is. Move it out."
                raise error("archive.stray", message, str(path))
        except PerfgateError as cause:
            problems += cause.problems
    return archive.archived(directory)


def _check(path: Path, *, interrupted_allowed: bool) -> tuple[list[Problem], Report | None]:
    """A wrong name does not stop the replay, which can say where the edit is."""
    name = str(path)
    problems: list[Problem] = []
    try:
        data = files.read(path, archive.LIMIT_MIB)
        try:
            archive.check_name(path, data)
        except PerfgateError as cause:
            problems += cause.problems
        try:
            report = replay(data, name)
        except PerfgateError as cause:
            if not interrupted_allowed or cause.problems[0].code != "report.noReceipt":
                raise
            require_unedited(decode(data, name), name)
            return problems, None
    except PerfgateError as cause:
        return [*problems, *cause.problems], None
    return problems, None if problems else report
