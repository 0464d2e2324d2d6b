"""A wrong result, shown around the place where it first goes wrong, however large the values are."""

import difflib

from perfgate.common.record import Json
from perfgate.judge import oracle_values
from perfgate.judge.results import Mismatch
from perfgate.report.difference import ABSENT, WIDTH, Difference, clip, shared_length, view_start

_WINDOW = 200
"""Lines given to difflib, whose time is quadratic."""
_RUN_LINES = 12
_DIFF_LINES = 30


def describe(mismatch: Mismatch) -> list[str]:
    """A heading, then the expected (`-`) and the actual (`+`) as the lines of a diff."""
    expected, actual = (
        ABSENT if value == oracle_values.ABSENT else value for value in (mismatch.expected, mismatch.actual)
    )
    heading = f"{mismatch.path} differs"
    if mismatch.first_difference is not None:
        heading += f", first at byte {mismatch.first_difference:,}"
    if isinstance(expected, str) and isinstance(actual, str) and "\n" in expected[:-1] + actual[:-1]:
        return [f"{heading} (- expected, + actual)", *_diff(expected, actual)]
    explanation: list[str] = []
    if mismatch.path.rpartition(".")[2] == "status" and isinstance(actual, dict) and "status" in actual:
        actual, explanation = actual["status"], _explanation(actual)
    wanted, got = Difference(mismatch.path, expected, actual).shown()
    return [heading, f"- expected {wanted}", f"+ actual   {got}", *explanation]


def _explanation(observed: dict[str, Json]) -> list[str]:
    """What the implementation said when it refused or crashed: a failed assertion, say, and its place."""
    diagnostics = observed.get("diagnostics")
    texts = [str(observed.get("detail", ""))]
    for each in diagnostics if isinstance(diagnostics, list) else ():
        fields = dict(each) if isinstance(each, dict) else {"message": each}
        message = str(fields.pop("message", ""))
        texts += [", ".join(f"{name}: {value}" for name, value in sorted(fields.items())), message]
    lines = [f"  {clip(line)}" for text in texts for line in text.splitlines() if line.strip()]
    half = _DIFF_LINES // 2
    return lines if len(lines) <= _DIFF_LINES else [*lines[:half], "  …", *lines[-half:]]


def _diff(expected: str, actual: str) -> list[str]:
    number = expected.count("\n", 0, shared_length(expected, actual))
    first = max(0, number - 2)
    before, after = (_lines(text)[first:] for text in (expected, actual))
    start = view_start(*("".join(lines[number - first : number - first + 1]) for lines in (before, after)))
    shown: list[str] = []
    for group in difflib.SequenceMatcher(None, before[:_WINDOW], after[:_WINDOW]).get_grouped_opcodes(2):
        shown.append(f"@@ line {first + group[0][1] + 1:,}")
        for tag, i1, i2, j1, j2 in group:
            parts = {" ": before[i1:i2]} if tag == "equal" else {"-": before[i1:i2], "+": after[j1:j2]}
            for sign, lines in parts.items():
                shown += (f"{sign} {_visible(line, start)}" for line in lines[:_RUN_LINES])
                shown += [f"{sign} …"] if len(lines) > _RUN_LINES else []
    if len(shown) > _DIFF_LINES or before[_WINDOW:] != after[_WINDOW:]:
        return [*shown[:_DIFF_LINES], "… the report has the rest"]
    return shown


def _lines(text: str) -> list[str]:
    *whole, rest = text.split("\n")
    return [line + "\n" for line in whole] + ([rest] if rest else [])


def _visible(line: str, start: int) -> str:
    """One line of a diff. What a reader could not see at its end is spelled out."""
    text = line.removesuffix("\n")
    body = text.rstrip(" \t")
    text = body + text[len(body) :].replace(" ", "·").replace("\t", "\\t")
    return clip(text, start if len(text) > WIDTH else 0) + ("" if line.endswith("\n") else "  (no line end)")
