"""A report for a terminal or a CI log: what passed, then what did not, and the verdict on the last line.

Each list is cut to a screen or so and says how much it left out, so 10,000 cases read like ten.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from perfgate.common.problems import printable, some
from perfgate.report import numbers
from perfgate.report.difference import clip
from perfgate.report.model import Report
from perfgate.report.outline import Finding, Notice, Outline, change_text
from perfgate.report.rows import Row

_T = TypeVar("_T")

_STYLES = {
    **dict.fromkeys(("error", "failed"), "red"),
    **dict.fromkeys(("warning", "skipped", "inconclusive", "accepted"), "yellow"),
    **dict.fromkeys(("passed", "improved"), "green"),
}
_DIFF_STYLES = {"- ": "red", "+ ": "green", "@@": "dim"}
_WIDEST_COLUMN = 56


class Line(NamedTuple):
    text: str
    style: str = ""
    """In rich's words. Nothing is told by style alone."""


def render_text(report: Report, *, everything: bool = False) -> str:
    return "".join(f"{line.text}\n" for line in text_lines(report, everything=everything))


def text_lines(report: Report, *, everything: bool = False) -> list[Line]:
    return [Line(one_line(text), style) for text, style in _Page(report, everything).lines()]


def one_line(text: str) -> str:
    return printable(text.replace("\n", "\\n"))


class _Page:
    def __init__(self, report: Report, everything: bool) -> None:
        self.outline = Outline(report)
        self.everything = everything

    def lines(self) -> Iterator[Line]:
        outline, notices = self.outline, self.outline.notices()
        for section in (
            self._passed(),
            self._notices([notice for notice in notices if notice.tone == "note"]),
            self._notices([notice for notice in notices if notice.tone == "warning"]),
            self._findings(),
            self._notices([notice for notice in notices if notice.tone == "error"]),
            self._changes(),
            self._next_steps(),
        ):
            if lines := list(section):
                yield from lines
                if lines[-1].text:
                    yield Line("")
        yield Line(f"{outline.verdict()}: {outline.tally()}", f"bold {_STYLES[outline.report.status]}")

    def _cut(self, items: Sequence[_T], most: int, what: str) -> tuple[Sequence[_T], list[Line]]:
        if self.everything or len(items) <= most:
            return items, []
        rest = f"… and {len(items) - most:,} more {what}; `perfgate show REPORT --all` lists them"
        return items[:most], [Line(rest, "dim")]

    def _passed(self) -> Iterator[Line]:
        rows = self.outline.passed
        kept, rest = self._cut(sorted(rows, key=Row.rank), 40, "measurements")
        by_profile: dict[str, list[Row]] = defaultdict(list)
        for row in kept if rest else rows:
            by_profile[row.profile].append(row)
        for profile, group in by_profile.items():
            yield Line(f"profile {profile}", "bold")
            for row, text in zip(group, _table([(*row.cells(), row.rounds) for row in group]), strict=True):
                yield Line(text, _STYLES.get(row.outcome, ""))
                if row.check.accepted:
                    yield Line(f"  accepted slowdown: {row.check.accepted}", "yellow")
        yield from rest

    def _findings(self) -> Iterator[Line]:
        kept, rest = self._cut(self.outline.findings, 15, "cases that did not pass")
        for finding in kept:
            yield from self._finding(finding)
            yield Line("")
        yield from rest

    def _finding(self, finding: Finding) -> Iterator[Line]:
        case, rows = finding
        style = f"bold {_STYLES[case.status]}"
        if rows:
            yield from (Line(text, style) for text in _table([row.cells() for row in rows]))
        else:
            yield Line(f"{case.id}   {case.status.upper()} [{case.code}]", style)
        for remark in self.outline.remarks(finding, None if self.everything else 5):
            yield Line(f"  {remark}", _DIFF_STYLES.get(remark[:2], ""))
        facts = (self.outline.place(case), *((f"profile {rows[0].profile}", rows[0].rounds) if rows else ()))
        yield Line("  " + " · ".join([*filter(None, facts), f"rerun: {self.outline.rerun(case)}"]), "dim")

    def _notices(self, notices: list[Notice]) -> Iterator[Line]:
        kept, rest = self._cut(notices, 15, "like these")
        for notice in kept:
            first, *others = str(notice).split("\n")
            if not self.everything:  # The cause of a crash is at the end of what it printed.
                first = clip(first, width=1000)
                others = ["…"] * (len(others) > 30) + [clip(other, width=400) for other in others[-30:]]
            yield Line(first, _STYLES.get(notice.tone, ""))
            yield from (Line(f"  {other}") for other in others)
            if cases := notice.cases:
                names = some(cases, len(cases) if self.everything else 5)
                yield Line(f"  {numbers.counted(len(cases), 'case')}: {names}", "dim")
        yield from rest

    def _changes(self) -> Iterator[Line]:
        kept, rest = self._cut(self.outline.report.changes, 30, "removed or loosened")
        if kept:
            yield Line("THIS CHANGE WEAKENS THE GATE", "bold yellow")
        yield from (Line(f"  {change_text(change)}", "yellow") for change in kept)
        yield from rest

    def _next_steps(self) -> Iterator[Line]:
        if steps := self.outline.next_steps():
            yield Line("Next, one of:", "bold")
            yield from (Line(f"  {step}") for step in steps)


def _table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Aligned columns. An empty column takes no room, and one long name does not widen its column."""
    columns = list(zip(*rows, strict=True))
    widths = {
        index: max((len(cell) for cell in column if len(cell) <= _WIDEST_COLUMN), default=0)
        for index, column in enumerate(columns)
        if any(column)
    }
    return ["   ".join(row[index].ljust(width) for index, width in widths.items()).rstrip() for row in rows]
