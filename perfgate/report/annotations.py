"""GitHub Actions' workflow commands, which pin a message to a suite's line and need no token."""

import posixpath

from perfgate.common.problems import printable, some
from perfgate.corpus.model import Case
from perfgate.report.difference import clip
from perfgate.report.model import Report
from perfgate.report.outline import Outline, change_text

_MOST = 10
"""Of each level. GitHub drops a step's further ones, so the worst go first."""
_IN_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_DATA | str.maketrans({":": "%3A", ",": "%2C"})


def annotations(report: Report, project: str) -> list[str]:
    """`project` is the path from the repository's root to the project's."""
    outline = Outline(report)
    levels: dict[str, list[str]] = {"error": [], "warning": []}

    def add(level: str, case: str, title: str, message: str) -> None:
        if len(levels[level]) < _MOST:
            levels[level].append(_command(level, _place(outline.sources.get(case), project), title, message))

    for change in report.changes:
        add("warning", change.subject, "This change weakens the gate", change_text(change))
    for row in outline.passed:
        if row.check.accepted:
            add("warning", row.case.id, f"{row.case.id}: accepted", f"{row.sentence()}\n{row.check.accepted}")
    for notice in outline.notices():
        if notice.tone != "note":
            cases = f"\nCases: {some(notice.cases)}" if notice.cases else ""
            add(notice.tone, "".join(notice.cases[:1]), notice.heading, notice.text + cases)
    for finding in outline.findings[:_MOST]:
        add("error", finding.case.id, f"{finding.case.id}: {finding.case.status}", outline.account(finding))
    return levels["error"] + levels["warning"]


def _place(source: Case | None, project: str) -> dict[str, str]:
    if not source or not source.path:
        return {}
    return {"file": posixpath.normpath(posixpath.join(project, source.path)), "line": str(source.line or 1)}


def _command(level: str, place: dict[str, str], title: str, message: str) -> str:
    properties = place | {"title": clip(f"perfgate: {title}")}
    listed = ",".join(
        f"{key}={printable(value).translate(_IN_PROPERTY)}" for key, value in properties.items()
    )
    return f"::{level} {listed}::{printable(clip(message, width=4000)).translate(_IN_DATA)}"
