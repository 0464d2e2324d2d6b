"""Comparing an expected value with an observed one. Kinds never mix: true, 1 and 1.0 are three values.

Mismatches come in an order that does not depend on the order of a map's keys, which a report loses.
"""

import json
import math
import re
import struct
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from perfgate.common.record import Json, sha256
from perfgate.judge.results import Mismatch
from perfgate.protocol.values import from_bytes, octets, unpack

ABSENT: Json = {"$absent": True}
"""Stands in a mismatch for what one side does not have. Told from observed data by identity."""

_NAME = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)


def member(path: str, key: Json) -> str:
    """The path of a map's entry: `value.name`, or `value["two words"]`."""
    if isinstance(key, str) and _NAME.fullmatch(key):
        return f"{path}.{key}" if path else key
    return f"{path}[{json.dumps(key, sort_keys=True, ensure_ascii=False)}]"


def differs(path: str, expected: Json, actual: Json) -> Mismatch:
    return Mismatch(path=path, expected=expected, actual=actual)


def equal(expected: Json, actual: Json, ulps: int = 0, partial: bool = False) -> bool:
    return next(compare("", expected, actual, ulps, partial), None) is None


def compare(path: str, expected: Json, actual: Json, ulps: int, partial: bool = False) -> Iterator[Mismatch]:
    """With `partial`, a map may have keys that the expectation does not mention."""
    have: Any
    kind, want = _expectation(expected)
    actual_kind, have = ("absent", None) if actual is ABSENT else unpack(actual)
    if kind == "digest":
        yield from compare_bytes(path, expected, actual)
    elif kind == "map" and actual_kind in ("map", "entries"):
        pairs = have.items() if actual_kind == "map" else have
        yield from _maps(path, want, pairs, ulps, partial)
    elif kind != actual_kind:
        yield differs(path, expected, actual)
    elif kind in ("text", "bytes"):
        if want != have:
            yield from compare_bytes(path, expected, actual)
    elif kind in ("list", "entries"):
        yield from _lists(path, want, have, ulps, partial, kind == "entries")
    elif kind == "quantity":
        if want[1] != have[1] or not equal(want[0], have[0], ulps):
            yield differs(path, expected, actual)
    elif not (_floats(want, have, ulps) if kind == "float" else want == have):
        yield differs(path, expected, actual)


def compare_bytes(path: str, expected: Json, actual: Json) -> Iterator[Mismatch]:
    """Text counts as its UTF-8 bytes."""
    have = octets(actual)
    if have is None:
        yield differs(path, expected, actual)
    elif (want := octets(expected)) is None:
        if expected["$sha256"] != (digest := sha256(have)):
            yield differs(path, expected, {"$sha256": digest})
    elif want != have:
        shown = actual if isinstance(expected, str) or not isinstance(actual, str) else from_bytes(have)
        yield Mismatch(path=path, expected=expected, actual=shown, first_difference=_prefix(want, have))


def _prefix(first: bytes, second: bytes) -> int:
    """The length of the common start, by halving, so that megabytes are compared in C."""
    low, high = 0, min(len(first), len(second))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if first[low:middle] == second[low:middle] else (low, middle - 1)
    return low


def _expectation(expected: Json) -> tuple[str, Any]:
    if isinstance(expected, dict):
        if "$sha256" in expected:
            return "digest", None
        if "$map" in expected:
            return "map", expected["$map"]
    kind, content = unpack(expected)
    return kind, content.items() if kind == "map" else content


def _floats(want: float, have: float, ulps: int) -> bool:
    """Every NaN is one value. An infinity is near nothing, and the two zeros are one step apart."""
    if not (math.isfinite(want) and math.isfinite(have)):
        return want == have or (math.isnan(want) and math.isnan(have))
    return abs(_rank(want) - _rank(have)) <= ulps


def _rank(number: float) -> int:
    bits: int = struct.unpack("<q", struct.pack("<d", number))[0]
    return bits if bits >= 0 else -1 - (bits & (1 << 63) - 1)


def _lists(path: str, want: Any, have: Any, ulps: int, partial: bool, pairs: bool) -> Iterator[Mismatch]:
    for index, (expected, actual) in enumerate(zip(want, have, strict=False)):
        if pairs:
            yield from compare(f"{path}[{index}].key", expected[0], actual[0], 0)
            yield from compare(f"{path}[{index}].value", expected[1], actual[1], ulps, partial)
        elif type(expected) not in (int, str) or type(actual) is not type(expected) or expected != actual:
            yield from compare(f"{path}[{index}]", expected, actual, ulps, partial)
    yield from unequal_lengths(path, want, have)


def unequal_lengths(path: str, want: Any, have: Any) -> Iterator[Mismatch]:
    """The first item that only one list has."""
    if len(want) > len(have):
        yield differs(f"{path}[{len(have)}]", want[len(have)], ABSENT)
    elif len(want) < len(have):
        yield differs(f"{path}[{len(want)}]", ABSENT, have[len(want)])


def _identity(key: Json) -> tuple[str, str]:
    """The same for two spellings of one key, and ordered."""
    kind, content = unpack(key)
    if kind == "text":
        return "", content
    if kind == "integer":
        return kind, str(Decimal(content) or 0)
    return kind, repr(content) if kind in ("float", "bytes") else json.dumps(key, sort_keys=True)


def _maps(path: str, want: Any, have: Any, ulps: int, partial: bool) -> Iterator[Mismatch]:
    expected = {_identity(key): (key, value) for key, value in want}
    actual: dict[tuple[str, str], tuple[Json, Json]] = {}
    for key, value in have:
        if (identity := _identity(key)) in actual:
            yield differs(member(path, key), ABSENT, value)
        else:
            actual[identity] = key, value
    for identity in sorted(expected if partial else expected.keys() | actual.keys()):
        if identity in expected:
            key, value = expected[identity]
            yield from compare(member(path, key), value, actual.get(identity, (0, ABSENT))[1], ulps, partial)
        else:
            yield differs(member(path, actual[identity][0]), ABSENT, actual[identity][1])


def constrain(path: str, constraint: dict[str, Json], actual: Json, ulps: int) -> Iterator[Mismatch]:
    """Check `exact`, `contains`, `excludes`, `minimum` and `maximum`. What is absent meets none."""
    for name, operand in sorted(constraint.items()):
        if name == "exact":
            yield from compare(path, operand, actual, ulps)
        elif actual is ABSENT or not _holds(name, operand, actual, ulps):
            yield differs(path, {name: operand}, actual)


def _holds(name: str, operand: Json, actual: Json, ulps: int) -> bool:
    if name in ("minimum", "maximum"):
        (limit, unit), (number, actual_unit) = _number(operand), _number(actual)
        if limit.is_nan() or number.is_nan() or unit != actual_unit:
            return False
        return number >= limit if name == "minimum" else number <= limit
    found = _membership(operand, actual, ulps)
    return found is not None and (all(found) if name == "contains" else not any(found))


def _number(value: Json) -> tuple[Decimal, str | None]:
    kind, content = unpack(value)
    if kind == "quantity":
        return _number(content[0])[0], content[1]
    return Decimal(content if kind in ("integer", "float") else "nan"), None


def _membership(operand: Json, actual: Json, ulps: int) -> list[bool] | None:
    """For each part of `operand`, whether `actual` has it; None if it cannot hold such a thing."""
    kind, have = unpack(actual)
    operand_kind, want = _expectation(operand)
    parts = want if operand_kind == "list" else [operand]
    if kind == "text":
        return [part in have for part in parts] if all(isinstance(part, str) for part in parts) else None
    if kind == "list":
        return [any(equal(part, item, ulps, partial=True) for item in have) for part in parts]
    if kind not in ("map", "entries"):
        return None
    if operand_kind == "map":
        return [equal({"$map": [pair]}, actual, ulps, partial=True) for pair in want]
    keys = {_identity(key) for key, _ in (have.items() if kind == "map" else have)}
    return [_identity(part) in keys for part in parts]
