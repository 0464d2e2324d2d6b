"""A selection of cases, for people: what each one is, where it is, and what is measured."""

from collections.abc import Sequence

from perfgate.corpus.model import Case
from perfgate.report.numbers import counted
from perfgate.report.text import one_line

_WIDEST = 60
"""One long name does not push every other row's columns apart."""


def listing(cases: Sequence[Case]) -> str:
    rows = [tuple(map(one_line, (case.id, case.adapter, _place(case), _role(case)))) for case in cases]
    widths = [min(max(map(len, column)), _WIDEST) for column in zip(*rows, strict=True)]
    return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in rows)


def summary(cases: Sequence[Case]) -> str:
    measured = sum(case.performance is not None for case in cases)
    return f"Valid: {counted(len(cases), 'case')}, {measured:,} measured."


def _place(case: Case) -> str:
    return f"{case.path}:{case.line}" if case.line else case.path or "-"


def _role(case: Case) -> str:
    if case.skip is not None:
        return f"skipped: {case.skip}"
    if case.performance is None:
        return "correctness only"
    profiles = ", ".join(case.performance.profiles)
    return f"measured, with bounds for {profiles}" if profiles else "measured"
