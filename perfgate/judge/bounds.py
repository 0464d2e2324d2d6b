"""The arithmetic of a bound, in the decimals that its author wrote."""

from decimal import Decimal

from perfgate.common.units import EXACT, Direction
from perfgate.corpus.model import Bound

DEFAULT_TOLERANCE = "0.05"


def worsen(value: Decimal, amount: Decimal, direction: Direction) -> Decimal:
    """`value` moved by `amount` in the bad direction, and never below zero."""
    if direction == "lower":
        return max(EXACT.add(value, amount), Decimal(0))
    return max(EXACT.subtract(value, amount), Decimal(0))


def within(value: Decimal, allowed: Decimal, direction: Direction) -> bool:
    return value <= allowed if direction == "lower" else value >= allowed


def allowed_value(bound: Bound) -> Decimal:
    """The strictest of the limits that a bound gives."""
    limit = bound.maximum if bound.direction == "lower" else bound.minimum
    limits = [] if limit is None else [Decimal(limit)]
    if bound.reference is not None:
        reference = Decimal(bound.reference)
        if bound.tolerance_relative is not None:
            slack = EXACT.multiply(reference, Decimal(bound.tolerance_relative))
            limits.append(worsen(reference, slack, bound.direction))
        if bound.tolerance_absolute is not None:
            limits.append(worsen(reference, Decimal(bound.tolerance_absolute), bound.direction))
    return min(limits) if bound.direction == "lower" else max(limits)


def tolerance(*most_specific_first: str | None) -> Decimal:
    return Decimal(next((text for text in most_specific_first if text is not None), DEFAULT_TOLERANCE))
