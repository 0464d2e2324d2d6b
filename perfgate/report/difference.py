"""The first place where two JSON values differ. 1, 1.0 and true are three values, and -0.0 is not 0.0."""

import json
from typing import NamedTuple

from perfgate.common.record import Json

ABSENT = object()
"""Stands for a key or an item that only the other value has."""

_SCALARS = (["$int"], ["$float"], ["$bytes"], ["$sha256"])
"""Objects that stand for one value, so that a path ends at them."""

WIDTH = 160
_LEAD = 40
"""Characters shown before the first that differs."""


class Difference(NamedTuple):
    path: str
    first: Json
    second: Json

    def shown(self) -> tuple[str, str]:
        """Both values as JSON, cut to the same stretch around the first character that differs."""
        one, other = (
            "nothing" if value is ABSENT else json.dumps(value, ensure_ascii=False, sort_keys=True)
            for value in (self.first, self.second)
        )
        start = view_start(one, other)
        return clip(one, start), clip(other, start)


def first_difference(first: Json, second: Json, path: str = "") -> Difference | None:
    """Keys are visited in the order that `first` has them."""
    pending = [Difference(path, first, second)]
    while pending:
        path, one, other = here = pending.pop()
        if isinstance(one, dict) and isinstance(other, dict) and list(one) not in _SCALARS:
            pending += (
                Difference(_member(path, key), one.get(key, ABSENT), other.get(key, ABSENT))
                for key in reversed(one | other)
            )
        elif isinstance(one, list) and isinstance(other, list):
            pairs = list(zip([*one, ABSENT], [*other, ABSENT], strict=False))
            pending += (Difference(f"{path}[{at}]", *pairs[at]) for at in reversed(range(len(pairs))))
        elif repr(one) != repr(other):
            return here
    return None


def _member(path: str, key: str) -> str:
    if key.isidentifier():
        return f"{path}.{key}" if path else key
    return f"{path}[{json.dumps(key, ensure_ascii=False)}]"


def shared_length(one: str, other: str) -> int:
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def view_start(one: str, other: str) -> int:
    """Where to start showing two texts so that their first difference is in view."""
    same = shared_length(one, other)
    return same - _LEAD if same > WIDTH - _LEAD else 0


def clip(text: str, start: int = 0, width: int = WIDTH) -> str:
    return ("…" if start else "") + text[start : start + width] + ("…" if len(text) > start + width else "")
