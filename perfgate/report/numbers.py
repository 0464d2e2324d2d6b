"""Numbers as people read them: `1.87 us`, `+9.1%`, `(+7.2 … +11.0)`, `2 min`.

Every renderer takes its numbers from here. All of it is decimal arithmetic, so a value of any size
is shown, and shown alike everywhere.
"""

from decimal import ROUND_HALF_EVEN, Context, Decimal

from perfgate.common import units

Number = str | int | float | Decimal

_LADDERS = {"time": ("ns", "us", "ms", "s"), "size": ("B", "KiB", "MiB", "GiB")}


def quantity(value: Number, unit: str, digits: int = 3) -> str:
    """A value in the unit that suits its size. `/iteration` and `count` go without saying."""
    amount = Decimal(str(value))
    base, _, per = units.normal(unit).partition("/")
    if ladder := _LADDERS.get(units.dimension(base)) if amount else None:
        scaled = [(units.convert(amount, base, step), step) for step in ladder]
        amount, base = next((pair for pair in reversed(scaled) if _round(pair[0], digits) >= 1), scaled[0])
    name = "" if base == "count" else f" {base}"
    exact = base in ("count", "B") and amount == amount.to_integral_value()
    return _digits(amount, 0 if exact else digits) + name + ("" if per in ("", "iteration") else f"/{per}")


def digits_to_tell(first: Number, second: Number) -> int:
    """How many significant digits keep two different values from looking the same."""
    one, other = Decimal(str(first)), Decimal(str(second))
    apart = (n for n in range(3, 30) if abs(one - other).scaleb(n - 1 - max(one, other).adjusted()) >= 1)
    return next(apart, 3) if one != other else 3


def ratio(value: Number, reference: Number) -> Decimal | None:
    """`value` as a multiple of `reference`; None where that has no meaning."""
    over, under = Decimal(str(value)), Decimal(str(reference))
    if not under:
        return None if over else Decimal(1)
    return units.EXACT.divide(over, under)


def percent(multiple: Number, places: int = 1) -> str:
    """A ratio as a change: 1.091 is `+9.1%`."""
    return _change(multiple, places) + "%"


def percent_interval(low: Number, high: Number, places: int = 1) -> str:
    """An interval of ratios, to follow a `percent`."""
    return f"({_change(low, places)} … {_change(high, places)})"


def tolerance(multiple: Number) -> str:
    """An allowed ratio, without idle zeros: 1.05 is `+5%`."""
    return _change(multiple, 3).rstrip("0").rstrip(".") + "%"


def times(multiple: Number, digits: int = 3) -> str:
    """A ratio as a multiple: `0.2x`."""
    return f"{units.decimal_text(_round(Decimal(str(multiple)), digits))}x"


def interval(low: Number, high: Number, unit: str) -> str:
    """An interval of values, to follow a `quantity`."""
    return f"({quantity(low, unit)} … {quantity(high, unit)})"


def duration(seconds: float) -> str:
    """A wait, as roughly as one would say it."""
    if seconds < 10:
        return f"{seconds:.1f} s"
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.0f} h"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _round(value: Decimal, digits: int) -> Decimal:
    return Context(prec=digits, rounding=ROUND_HALF_EVEN).plus(value)


def _digits(value: Decimal, digits: int) -> str:
    """All of the whole part, and decimals up to `digits` significant ones."""
    if not value:
        return "0"
    if abs(value.adjusted()) > 20:
        return f"{value:.2e}"
    return f"{value:,.{max(0, digits - 1 - _round(value, digits).adjusted()) if digits else 0}f}"


def _change(multiple: Number, places: int) -> str:
    return f"{(Decimal(str(multiple)) - 1) * 100:+z,.{places}f}"
