"""Each check of a metric as one row of words and numbers, ranked so that the worst comes first."""

from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from perfgate.judge.results import SEVERITY, CaseResult, MetricResult
from perfgate.report import numbers


class Row(NamedTuple):
    case: CaseResult
    metric: str
    check: MetricResult

    def cells(self) -> tuple[str, str, str, str, str, str]:
        """Case, metric, values, change, limit and outcome."""
        return (self.case.id, self.metric, *_figures(self.check), self.outcome)

    def sentence(self) -> str:
        _, metric, values, *others = self.cells()
        return ", ".join(filter(None, (f"{metric} {values}", *others)))

    @property
    def unmet(self) -> bool:
        return self.check.status != "passed" and self.check.kind != "imported"

    @property
    def outcome(self) -> str:
        check = self.check
        if check.kind == "imported":
            return "imported"
        if self.unmet:
            return check.status.upper()
        return "accepted" if check.accepted else "improved" if check.improved else "ok"

    @property
    def profile(self) -> str:
        """The profile's name, with the adapter's own ID for it if that is another."""
        used = self.case.performance
        assert used
        return used.profile + ("" if used.advertised in ("", used.profile) else f" ({used.advertised})")

    @property
    def rounds(self) -> str:
        return numbers.counted(self.check.rounds, "round") if self.check.rounds else ""

    def rank(self) -> tuple[int, bool, bool, Decimal]:
        """Ascending: by status, then what a reviewer must know, then by how much of its limit it uses."""
        check = self.check
        pair = (check.measured, check.allowed or check.measured)
        used = numbers.ratio(*(pair if check.direction == "lower" else pair[::-1]))
        load = Decimal("Infinity") if used is None else used
        return (
            -SEVERITY[check.status],
            not check.accepted,
            not check.improved,
            load if check.improved else -load,
        )


def rows_of(cases: Iterable[CaseResult]) -> list[Row]:
    """In corpus order."""
    return [
        Row(case, metric, check)
        for case in cases
        if case.performance
        for metric, first in sorted(case.performance.metrics.items())
        for check in (first, *first.also)
    ]


def _figures(check: MetricResult) -> tuple[str, str, str]:
    digits = (
        numbers.digits_to_tell(check.measured, check.allowed)
        if check.status == "failed" and check.allowed
        else 3
    )

    def shown(value: str) -> str:
        return numbers.quantity(value, check.unit, digits)

    interval = (check.interval[0], check.interval[1]) if check.interval and check.interval[1] else None
    side = "at most" if check.direction == "lower" else "at least"
    values = shown(check.measured)
    if check.relative_to and check.reference:
        values += f" vs {shown(check.reference)} ({check.relative_to})"
    elif check.reference:
        values = f"{shown(check.reference)} → {values}"

    if not check.reference or not Decimal(check.reference):
        spread = numbers.interval(*interval, check.unit) if interval else ""
        return values, spread, f"{side} {shown(check.allowed)}" if check.allowed else ""

    measured, allowed, low, high = (
        numbers.ratio(value, check.reference) if value else None
        for value in (check.measured, check.allowed, *(interval or (None, None)))
    )
    assert measured is not None
    if check.kind == "relative":
        change = numbers.times(measured, digits)
        if low is not None and high is not None:
            change += f" ({numbers.times(low)} … {numbers.times(high)})"
        return values, change, "" if allowed is None else f"{side} {numbers.times(allowed, digits)}"
    places = digits - 2
    change = numbers.percent(measured, places)
    if low is not None and high is not None:
        change += f" {numbers.percent_interval(low, high, places)}"
    if allowed is None or not check.allowed:
        return values, change, ""
    if check.kind == "bound":
        return values, change, f"{side} {shown(check.allowed)}"
    return values, change, f"allowed {numbers.tolerance(allowed)}"
