"""Other tools' result files as reports. They feed history, and are no evidence of correctness.

History is ordered by time, so each file of one call is dated after the one before it.
"""

import os
import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from perfgate.common.problems import PerfgateError, Problem, error
from perfgate.common.record import canonical, sha256
from perfgate.common.units import decimal_text
from perfgate.driver import archive, files
from perfgate.driver.git import ask_git
from perfgate.driver.project import Project
from perfgate.formats.recognise import read_results
from perfgate.formats.results import Case, FormatError, Results
from perfgate.judge.inputs import ImportedCase, ImportedInputs, ImportedMetric
from perfgate.report.codec import encode
from perfgate.report.model import Context, Report, build_report
from perfgate.version import VERSION

LIMIT_MIB = 128
_TICK = timedelta(microseconds=1)


class Imported(NamedTuple):
    source: Path
    inputs: ImportedInputs
    report: Report
    redated: bool
    """The file's own time is earlier than that of a file given before it."""


def import_files(
    project: Project,
    paths: Sequence[Path],
    *,
    commit: str | None = None,
    branch: str | None = None,
    time: str | None = None,
    output: Path | None = None,
) -> list[Imported]:
    """Archive one report for each file, or none if any file is bad. Arguments override what a file says."""
    if output and len(paths) > 1:
        raise error("import.output", "--output holds one report. Give one file, or leave --output out.")
    given = _instant(time, "--time") if time is not None else None
    commit, committed = _resolve(project.root, commit) if commit is not None else (None, None)
    read: list[tuple[Path, ImportedInputs, Results, str]] = []
    own_times: list[datetime | None] = []
    problems: list[Problem] = []
    for path in paths:
        try:
            inputs, results, digest = _read(path)
            own_times.append(given or (_instant(results.time, str(path)) if results.time else committed))
            read.append((path, inputs, results, digest))
        except PerfgateError as cause:
            problems += cause.problems
    if problems:
        raise PerfgateError(problems)
    imported = []
    times = _in_order(own_times, datetime.now(UTC))
    for (path, inputs, results, digest), own, when in zip(read, own_times, times, strict=True):
        context = Context(
            time=when.isoformat(timespec="microseconds").replace("+00:00", "Z"),
            commit=commit or results.commit,
            branch=branch or results.branch,
            dirty=results.dirty and not commit,
        )
        report = build_report(inputs, {_name(project.root, path): digest}, {}, context)
        imported.append(Imported(path, inputs, report, bool(own and when - own > len(paths) * _TICK)))
    if output:
        files.write(output, encode(imported[0].report))
    for item in imported:
        archive.store(project.reports, item.report)
    return imported


def _in_order(times: Sequence[datetime | None], now: datetime) -> list[datetime]:
    """Times that strictly increase. A missing one is just before the next that is known, or before now."""
    filled = list(accumulate(reversed(times), lambda later, own: own or later - _TICK, initial=now))[:0:-1]
    return list(accumulate(filled, lambda earlier, own: max(own, earlier + _TICK)))


def _read(path: Path) -> tuple[ImportedInputs, Results, str]:
    data = files.read(path, LIMIT_MIB)
    try:
        name, results = read_results(data)
        cases = tuple(_case(key, case) for key, case in results.cases().items())
        inputs = ImportedInputs(
            runner=f"perfgate {VERSION}", format=name, environment=dict(results.environment), cases=cases
        )
        canonical([inputs, results.commit, results.branch])
    except FormatError as cause:
        raise error(cause.code, str(cause), str(path), cause.line) from None
    except UnicodeEncodeError:
        message = "A text in it has half of a surrogate pair. Give the file as the tool wrote it."
        raise error("import.encoding", message, str(path)) from None
    return inputs, results, sha256(data)


def _case(name: str, case: Case) -> ImportedCase:
    metrics = {
        key: ImportedMetric(
            unit=metric.unit,
            direction=metric.direction,
            value=decimal_text(metric.value),
            samples=" ".join(map(decimal_text, metric.samples)),
        )
        for key, metric in case.metrics.items()
    }
    return ImportedCase(id=name, metrics=metrics, missing=case.missing)


def _name(root: Path, path: Path) -> str:
    """The path from the root, or else the name alone: a report holds no path of this machine."""
    whole = path.resolve()
    name = whole.relative_to(root).as_posix() if whole.is_relative_to(root) else path.name
    return os.fsencode(name).decode(errors="replace")


def _instant(text: str, where: str) -> datetime:
    """A time with no offset is taken as UTC, so that the importing machine's zone changes nothing."""
    try:
        parsed = datetime.fromisoformat(text.strip())
        instant = parsed.replace(tzinfo=parsed.tzinfo or UTC).astimezone(UTC)
        if datetime.min.year < instant.year < datetime.max.year:
            return instant
    except (ValueError, OverflowError):
        pass
    raise error("import.time", f'"{text[:60]}" is no ISO 8601 time. Give --time 2026-01-31T12:00:00Z.', where)


def _resolve(root: Path, commit: str) -> tuple[str, datetime | None]:
    """A commit's full hash and its time. A hash that this clone lacks is kept as it is."""
    found = ask_git(root, "rev-list", "-1", "--timestamp", "--end-of-options", f"{commit}^{{commit}}", "--")
    if found:
        seconds, full = found.split()
        return full, datetime.fromtimestamp(int(seconds), UTC)
    if not re.fullmatch(r"[0-9a-fA-F]{4,64}", commit):
        raise error("import.commit", f'"{commit}" is neither a hash nor a revision here. Give the hash.')
    return commit.lower(), None
