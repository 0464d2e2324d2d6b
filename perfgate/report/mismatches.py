"""A wrong result, shown around the place where it first goes wrong, however large the values are."""

import difflib
import json
from os.path import commonprefix

from perfgate.common.record import Json
from perfgate.judge.results import Mismatch

_WIDTH = 160
_LEAD = 40
"""Characters kept before the first difference."""
_WINDOW = 200
"""Lines given to difflib, whose time is quadratic."""
_DIFF_LINES = 30


def describe(mismatch: Mismatch) -> list[str]:
    """A heading, then the expected (`-`) and the actual (`+`) as the lines of a diff."""
    expected, actual = mismatch.expected, mismatch.actual
    heading = f"{mismatch.path} differs"
    if mismatch.first_difference is not None:
        heading += f", first at byte {mismatch.first_difference:,}"
    if isinstance(expected, str) and isinstance(actual, str) and "\n" in expected + actual:
        if diff := _diff(expected, actual):
            return [f"{heading} (- expected, + actual)", *diff]
    wanted, got = side_by_side(expected, actual)
    return [heading, f"- expected {wanted}", f"+ actual   {got}"]


def side_by_side(first: Json, second: Json) -> tuple[str, str]:
    """Two values as JSON, each cut to the same stretch around their first difference."""
    one, other = (json.dumps(value, ensure_ascii=False, sort_keys=True) for value in (first, second))
    start = _start(one, other)
    return _clip(one, start), _clip(other, start)


def _start(one: str, other: str) -> int:
    same = len(commonprefix([one, other]))
    return same - _LEAD if same > _WIDTH - _LEAD else 0


def _clip(text: str, start: int) -> str:
    return ("…" if start else "") + text[start : start + _WIDTH] + ("…" if len(text) > start + _WIDTH else "")


def _diff(expected: str, actual: str) -> list[str]:
    same = len(commonprefix([expected, actual]))
    number = expected.count("\n", 0, same)
    first = max(0, number - 2)
    before, after = (_lines(text)[first : first + _WINDOW + 1] for text in (expected, actual))
    start = _start(*("".join(lines[number - first : number - first + 1]) for lines in (before, after)))
    shown: list[str] = []
    for group in difflib.SequenceMatcher(None, before[:_WINDOW], after[:_WINDOW]).get_grouped_opcodes(2):
        shown.append(f"@@ line {first + group[0][1] + 1:,}")
        for tag, i1, i2, j1, j2 in group:
            shown += (_line(" " if tag == "equal" else "-", line, start) for line in before[i1:i2][:12])
            shown += ["…"] if i2 - i1 > 12 else []
            shown += (_line("+", line, start) for line in after[j1:j2][:12] if tag != "equal")
            shown += ["…"] if j2 - j1 > 12 else []
    if len(shown) > _DIFF_LINES or before[_WINDOW:] != after[_WINDOW:]:
        return [*shown[:_DIFF_LINES], "… the report has the rest"]
    return shown


def _lines(text: str) -> list[str]:
    *whole, rest = text.split("\n")
    return [line + "\n" for line in whole] + ([rest] if rest else [])


def _line(sign: str, line: str, start: int) -> str:
    """One line of a diff. What a reader could not see at its end is spelled out."""
    text = line.removesuffix("\n")
    body = text.rstrip(" \t")
    text = body + text[len(body) :].replace(" ", "·").replace("\t", "\\t")
    ending = "" if line.endswith("\n") else "  (no line end)"
    return f"{sign} {_clip(text, start if len(text) > _WIDTH else 0)}{ending}"
