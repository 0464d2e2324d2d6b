"""Python values to and from the protocol's typed JSON.

Nothing here calls `repr`, so no address reaches a report. What has no form on the wire is a text in
angle brackets, which equals no real expectation.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence, Set, ValuesView
from enum import Enum

from .replies import scrub

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LARGEST = 8 << 20
"""About how many bytes of one value or stream are reported."""
TAGS = ("$int", "$float", "$bytes", "$quantity", "$entries")

_DEEPEST = 64
_SAFE = 1 << 53
_ITEM_BYTES = 8
_AS_TEXT = ("Decimal", "Fraction", "UUID", "complex")


class Quantity:
    """What a workload is given for a `$quantity`, and may return as one."""

    def __init__(self, value: Any, unit: str) -> None:
        self.value, self.unit = value, unit


def decode(wire: Any) -> Any:
    if isinstance(wire, list):
        return [decode(item) for item in wire]
    if not isinstance(wire, dict):
        return wire
    tag, body = next(iter(wire.items())) if len(wire) == 1 else ("", None)
    if tag not in TAGS:
        return {key: decode(item) for key, item in wire.items()}
    return _typed(tag, body)


def _typed(tag: str, body: Any) -> Any:
    if tag == "$int":
        from decimal import Decimal  # Unlike int(), it has no limit on digits.

        return int(Decimal(body))
    if tag == "$float":
        return float(body)
    if tag == "$bytes":
        from binascii import a2b_base64

        return a2b_base64(body)
    if tag == "$quantity":
        return Quantity(decode(body["value"]), body["unit"])
    pairs = [(_hashable(decode(key)), decode(item)) for key, item in body]
    mapping = dict(pairs)
    return mapping if len(mapping) == len(pairs) else pairs


def _hashable(key: Any) -> Any:
    return tuple(map(_hashable, key)) if isinstance(key, list) else key


def stream(data: bytes | bytearray) -> Any:
    """The `stdout` or `stderr` channel."""
    if len(data) > LARGEST:
        return f"<more than {LARGEST >> 20} MiB>"
    try:
        return data.decode()
    except UnicodeDecodeError:
        return _bytes(data)


def encode(value: object) -> Any:
    try:
        return _Encoder().encode(value, 0)
    except _TooMuch as excess:
        return f"<{excess}>"


def _bytes(data: bytes | bytearray) -> dict[str, str]:
    from binascii import b2a_base64

    return {"$bytes": b2a_base64(data, newline=False).decode()}


class _TooMuch(Exception):
    pass


class _Encoder:
    def __init__(self) -> None:
        self._room = LARGEST

    def _spend(self, size: int) -> None:
        self._room -= size
        if self._room < 0:
            raise _TooMuch(f"more than {LARGEST >> 20} MiB")

    def encode(self, value: Any, depth: int) -> Any:
        if value is None or value is True or value is False:
            return value
        if isinstance(value, Enum):
            return self.encode(value.value, depth)
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, int):
            return int(value) if -_SAFE < value < _SAFE else self._large(value)
        if isinstance(value, float):
            return float(value) if value - value == 0 else {"$float": repr(float(value))}
        if isinstance(value, (bytes, bytearray, memoryview)):
            self._spend(len(value) * 4 // 3)
            return _bytes(bytes(value))
        if depth == _DEEPEST:
            raise _TooMuch(f"nested more than {_DEEPEST} deep")
        if isinstance(value, (list, tuple, Sequence, ValuesView)):
            return self._list(value, depth + 1)
        if isinstance(value, (dict, Mapping)):
            return self._map(value, depth + 1)
        if isinstance(value, Set):
            return self._set(value, depth + 1)
        return self._object(value, depth + 1)

    def _text(self, text: str) -> Any:
        self._spend(len(text))
        if not text.isascii():
            try:
                text.encode()
            except UnicodeEncodeError:
                return _bytes(text.encode(errors="surrogatepass"))
        return text

    def _large(self, number: int) -> dict[str, str]:
        from decimal import Decimal

        if number.bit_length() > 1 << 18:
            raise _TooMuch(f"an integer of {number.bit_length()} bits")
        self._spend(number.bit_length() // 3)
        return {"$int": str(Decimal(int(number)))}

    def _list(self, items: Any, depth: int) -> list[Any]:
        self._spend(len(items) * _ITEM_BYTES)
        kinds = set(map(type, items))
        if kinds == {int} and min(items) > -_SAFE and max(items) < _SAFE:
            return list(items)
        if kinds == {float} and sum(items) * 0 == 0:  # None is infinite or NaN.
            return list(items)
        if kinds == {str} and all(map(str.isascii, items)):
            self._spend(sum(map(len, items)))
            return list(items)
        return [self.encode(item, depth) for item in items]

    def _map(self, mapping: Mapping[Any, Any], depth: int) -> dict[str, Any]:
        self._spend(len(mapping) * _ITEM_BYTES)
        pairs = [(self.encode(key, depth), self.encode(item, depth)) for key, item in mapping.items()]
        if all(isinstance(key, str) and not key.startswith("$") for key, _ in pairs):
            plain = dict(pairs)
            if len(plain) == len(pairs):
                return plain
        return {"$entries": pairs}

    def _set(self, members: Set[Any], depth: int) -> list[Any]:
        """In sorted order, which does not depend on the hash seed. A dictionary's keys keep theirs."""
        items = self._list(members, depth)
        if not isinstance(members, (set, frozenset)):
            return items
        try:
            return sorted(items)
        except TypeError:
            return sorted(items, key=ascii)

    def _object(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind.__name__ == "Quantity" and hasattr(value, "value") and hasattr(value, "unit"):
            return {"$quantity": {"value": self.encode(value.value, depth), "unit": str(value.unit)}}
        if hasattr(kind, "__dataclass_fields__"):
            from dataclasses import fields

            return self._map({field.name: getattr(value, field.name) for field in fields(value)}, depth)
        if hasattr(kind, "tolist"):
            if getattr(value, "size", 0) * _ITEM_BYTES > self._room:
                self._spend(LARGEST + 1)
            return self.encode(value.tolist(), depth)
        if hasattr(kind, "isoformat"):
            return self._text(value.isoformat())
        if isinstance(value, os.PathLike):
            return scrub(os.fsdecode(value))
        if kind.__name__ in _AS_TEXT:
            return self._text(str(value))
        return f"<{kind.__module__}.{kind.__qualname__}>"
