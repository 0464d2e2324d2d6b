"""What a tool's unit measures.

Tools scale their units to suit each figure, so one benchmark is in `µs` today and `ms` tomorrow.
Every time becomes `ns/iteration` and every rate becomes per second, where higher is better.
"""

import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from ..common.units import EXACT, Direction, normal

_SECONDS = {"ps": "1e-12", "ns": "1e-9", "us": "1e-6", "ms": "1e-3", "s": "1", "sec": "1"}
_SECONDS |= {"min": "60", "hr": "3600", "day": "86400"}
_NANOSECONDS = {unit: Decimal(seconds).scaleb(9) for unit, seconds in _SECONDS.items()}
_PREFIXES = {"": 1, "k": 10**3, "K": 10**3, "M": 10**6, "G": 10**9, "T": 10**12}
_PREFIXES |= {"Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "Ti": 1 << 40}
_BYTES = {prefix + "B": Decimal(size) for prefix, size in _PREFIXES.items()}
_BYTES |= {prefix + "b": Decimal(size) / 8 for prefix, size in _PREFIXES.items()}
_COUNTS = {
    prefix + word: Decimal(size) for prefix, size in _PREFIXES.items() for word in ("ops", "elem", "items")
}


class Quantity(NamedTuple):
    metric: str
    unit: str
    factor: Decimal = Decimal(1)
    """From the tool's unit to `unit`."""
    direction: Direction = "lower"
    own_metric: str = ""
    """The ID to use where the case already has `metric` in another unit."""
    main: bool = True
    """The case has no result without it."""


@lru_cache(maxsize=1024)
def quantity(spelled: str) -> Quantity:
    """A unit that is not known names a metric of its own: `cycles/iter` is `run.cycles`."""
    top, _, per = normal(spelled).partition("/")
    each = per in ("op", "iter")
    words = re.findall(r"[^\W_]+", top if each else normal(spelled).replace("/", "-per-"))
    own = "run." + ("-".join(words).lower() or "value")
    if per in _NANOSECONDS and top not in _NANOSECONDS:
        unit = "B/s" if top in _BYTES else "count/s" if top in _COUNTS else f"{top}/s"
        size = _BYTES.get(top) or _COUNTS.get(top, Decimal(1))
        return Quantity("run.throughput", unit, EXACT.divide(size * 10**9, _NANOSECONDS[per]), "higher", own)
    if top in _NANOSECONDS and (each or not per):
        return Quantity("run.elapsed", "ns/iteration", _NANOSECONDS[top], own_metric=own)
    if each and top in _BYTES:
        return Quantity("run.allocated", "B/iteration", _BYTES[top], own_metric=own)
    metric = "run.allocations" if each and top == "allocs" else own
    return Quantity(metric, "count/iteration" if each else "count", own_metric=own)


def beside(spelled: str, metric: str | None = None) -> Quantity:
    """A quantity that a tool reports beside its main one."""
    found = quantity(spelled)
    return found._replace(metric=metric or found.metric, main=False)


def is_time(spelled: str) -> bool:
    return quantity(spelled).metric == "run.elapsed"
