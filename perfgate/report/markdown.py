"""A pull-request summary in GitHub's Markdown: worst first, and never too large for a comment.

Each section has a share of the size, so that no flood of one kind hides another. Any word that could be
markup, a link or a mention is set as code.
"""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from perfgate.common.problems import printable, some
from perfgate.report.difference import clip
from perfgate.report.model import Report
from perfgate.report.outline import Finding, Notice, Outline, change_text
from perfgate.report.rows import Row
from perfgate.report.text import one_line

_T = TypeVar("_T")

LIMIT = 65_000
"""In bytes. GitHub takes 65,536 characters in a comment, and 1 MiB in a step summary."""

_SIGNS = {"passed": "✅", "failed": "❌", "error": "🛑", "skipped": "⚠️", "inconclusive": "⚠️"}
_TABLE = "| Case | Metric | Value | Change | Limit | Outcome | Profile |\n|---|---|---|---|---|---|---|\n"
_WORD = re.compile(r"\(?`[^`|]+`[).,:;]*(?!\S)|\S+")
_HARMLESS = re.compile(r"""\(?(`[^`|]+`|([^\W_]|[-+%/'"→…∞·,]|(?<=\d)\.(?=\d))+)[).,:;?]*""")


def render_markdown(report: Report) -> str:
    outline = Outline(report)
    notices = outline.notices()
    unmet = sorted((row for finding in outline.findings for row in finding.rows), key=Row.rank)
    accepted = [row for row in outline.passed if row.check.accepted]
    sign = "🧩" if outline.shard and report.status == "passed" else _SIGNS[report.status]
    wrong = [finding for finding in outline.findings if finding.case.mismatches or not finding.rows]
    slow = [finding for finding in outline.findings if finding.rows and not finding.case.mismatches]

    def detail(finding: Finding) -> str:
        return _detail(outline, finding)

    sections = [
        f"## {sign} perfgate: {outline.verdict()}\n\n{_prose(outline.tally())}\n",
        _fit("", [notice for notice in notices if notice.tone == "error"], _notice, 8_000),
        _fit("### Wrong results\n\n", wrong, detail, 14_000),
        _fit(f"### Not within their limits\n\n{_TABLE}", unmet, _row, 10_000),
        _fit(
            "### ⚠️ This change weakens the gate\n\n", report.changes, lambda c: _item(change_text(c)), 6_000
        ),
        _fit("### Accepted slowdowns\n\n", accepted, _acceptance, 4_000),
        _fit("### Notes\n\n", [notice for notice in notices if notice.tone != "error"], _notice, 6_000),
        _fenced("sh", steps) if (steps := outline.next_steps()) else "",
        _folded("Run them again", _fit("", slow, detail, 4_000)),
    ]
    text = "\n".join(filter(None, sections))
    rest = _fit(_TABLE, sorted(outline.passed, key=Row.rank), _row, LIMIT - len(text.encode()) - 200)
    return text + "\n" + _folded(f"Other measurements: {len(outline.passed):,}", rest) if rest else text


def _fit(heading: str, items: Sequence[_T], render: Callable[[_T], str], room: int) -> str:
    """The heading and as many leading items as fit in `room` bytes, with a count of the others."""
    text = heading if items else ""
    for done, item in enumerate(items):
        longer = text + render(item)
        if len(longer.encode()) > room - 100:
            return f"{text}\n… and {len(items) - done:,} more; `perfgate show REPORT --all` lists them.\n"
        text = longer
    return text


def _folded(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{body}\n</details>\n" if body else ""


def _row(row: Row) -> str:
    case, metric, *figures, outcome = row.cells()
    shown = f"**{outcome}**" if row.unmet else outcome
    profile = ", ".join(filter(None, (row.profile, row.rounds)))
    return f"| {' | '.join([_code(case), _code(metric), *map(_prose, figures), shown, _prose(profile)])} |\n"


def _acceptance(row: Row) -> str:
    return f"- {_code(row.case.id)} {_prose(row.sentence())}: {_prose(row.check.accepted or '')}\n"


def _item(text: str) -> str:
    return f"- {_prose(text)}\n"


def _notice(notice: Notice) -> str:
    first, *others = notice.text.rstrip().split("\n")
    cases = f" ({some([*map(_code, notice.cases[:5]), *notice.cases[5:]])})" if notice.cases else ""
    code = f" {_code(notice.code)}" if notice.code else ""
    text = f"**{notice.title.capitalize()}**{code}{cases}: {_prose(first)}\n\n"
    return text + _fenced("text", [clip(line) for line in others[-20:]]) + "\n" if others else text


def _detail(outline: Outline, finding: Finding) -> str:
    place, remarks = outline.place(finding.case), outline.remarks(finding, 3)
    parts = [
        f"**{_code(finding.case.id)}**" + (f" at {_code(place)}\n" if place else "\n"),
        _fenced("diff", [clip(line, width=200) for line in remarks[:40]]) if remarks else "",
        _fenced("sh", [outline.rerun(finding.case)]),
    ]
    return "\n".join(filter(None, parts)) + "\n"


def _fenced(language: str, lines: Sequence[str]) -> str:
    body = printable("\n".join(lines))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{fence}{language}\n{body}\n{fence}\n"


def _prose(text: str) -> str:
    words = _WORD.findall(one_line(clip(text, width=400)))
    return " ".join(word if _HARMLESS.fullmatch(word) else _code(word) for word in words)


def _code(text: str) -> str:
    shown = one_line(clip(text))
    if re.fullmatch(r"[^`|]+", shown):
        return f"`{shown}`"
    return "<code>" + re.sub(r"[!-/:-@\[-`{-~]", lambda match: f"&#{ord(match[0])};", shown) + "</code>"
