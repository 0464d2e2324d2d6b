"""Units and exact decimal arithmetic.

A unit is a base (`us`, `KiB`, `count`), optionally per `iteration`, or per a unit of time (a rate).
Two units convert when they have the same dimension. Numbers travel as decimal strings, so that
0.7 + 0.1 is 0.8.
"""

from decimal import ROUND_HALF_EVEN, Context, Decimal
from functools import cache
from typing import Literal

Direction = Literal["lower", "higher"]
"""Which way is better."""

EXACT = Context(prec=80, rounding=ROUND_HALF_EVEN)
_SHOWN = Context(prec=6, rounding=ROUND_HALF_EVEN)

_BASES = {
    "ns": ("time", Decimal("1e-9")),
    "us": ("time", Decimal("1e-6")),
    "ms": ("time", Decimal("1e-3")),
    "s": ("time", Decimal(1)),
    "B": ("size", Decimal(1)),
    "KiB": ("size", Decimal(1 << 10)),
    "MiB": ("size", Decimal(1 << 20)),
    "GiB": ("size", Decimal(1 << 30)),
    "count": ("count", Decimal(1)),
}
UNITS = tuple(base + per for base in _BASES for per in ("", "/iteration", "/s"))
"""The usual spellings, for suggestions."""


def normal(unit: str) -> str:
    """The one spelling of a unit: `µs / iteration` is `us/iteration`."""
    return "".join(unit.split()).replace("µ", "u").replace("μ", "u")


@cache
def parse(unit: str) -> tuple[str, Decimal] | None:
    """A unit's dimension (`time`, `time/iteration`, `count/time`, …) and its size in s, B or counts."""
    base, slash, per = normal(unit).partition("/")
    if base not in _BASES:
        return None
    dimension, size = _BASES[base]
    if not slash:
        return dimension, size
    if per == "iteration":
        return f"{dimension}/iteration", size
    if per in _BASES and _BASES[per][0] == "time":
        return f"{dimension}/time", EXACT.divide(size, _BASES[per][1])
    return None


def dimension(unit: str) -> str:
    """A unit's dimension. An unknown unit is a dimension of its own."""
    parsed = parse(unit)
    return parsed[0] if parsed else unit


def convert(value: Decimal, source: str, target: str) -> Decimal:
    """`value` in another unit of the same dimension."""
    if source == target:
        return value
    have, want = parse(source), parse(target)
    if not have or not want or have[0] != want[0]:
        raise ValueError(f"{source} does not convert to {target}")
    return EXACT.divide(EXACT.multiply(value, have[1]), want[1])


def decimal_text(value: Decimal) -> str:
    """Plain digits, with no exponent and no trailing zero."""
    return f"{value.normalize(EXACT):f}"


def rounded(value: float) -> Decimal:
    """An estimate to six significant digits, which hides the last-bit differences of maths libraries."""
    return _SHOWN.create_decimal_from_float(value)
