"""Authored values in wire form.

Authors write YAML, and the protocol's `$` forms where YAML has no spelling. An expectation has two more
forms, which never reach an adapter: `$sha256` (bytes, by digest) and `$map` (pairs in any order, which is
what a YAML mapping with other keys than plain names becomes).
"""

import math
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from perfgate.common.record import Json
from perfgate.corpus.shapes import Refused
from perfgate.protocol import values

DIGEST = re.compile("[0-9a-fA-F]{64}")

_FORMS = {
    "$int": 'decimal digits, as in {$int: "12"}',
    "$float": 'a decimal, "nan", "inf" or "-inf"',
    "$bytes": 'base64 text, as in {$bytes: "AAE="}',
    "$quantity": "a number and a unit, as in {$quantity: {value: 3, unit: ms}}",
    "$entries": "a list of [key, value] pairs",
}


class Fixture(NamedTuple):
    """A pinned file. In a parsed case it is `{"$fixture": sha256}`, until `with_fixtures` fills it in."""

    path: str
    sha256: str
    line: int = 0
    column: int = 0


def literal(value: Any, expected: bool = False, path: tuple[Any, ...] = ()) -> Json:
    kind = type(value)
    if kind is str or kind is bool or value is None:
        return value
    if kind is int:
        return values.from_int(value)
    if kind is Decimal:
        if value.is_finite() and (math.isinf(float(value)) or (value and not float(value))):
            raise Refused("badValue", f"{value} does not fit a float. Quote it if it is text.", *path)
        return values.from_float(float(value))
    if kind is bytes:
        return values.from_bytes(value)
    if kind is Fixture:
        return {"$fixture": value.sha256}
    if kind is list:
        return [literal(item, expected, (*path, index)) for index, item in enumerate(value)]
    if all(type(key) is str and key[:1] != "$" for key in value):
        return {key: literal(item, expected, (*path, key)) for key, item in value.items()}
    if len(value) == 1 and (tag := next(iter(value))) in (*values.TAGS, "$sha256"):
        return _tagged(tag, value[tag], expected, (*path, tag))
    pairs = [[literal(key), literal(item, expected, (*path, key))] for key, item in value.items()]
    return {"$map" if expected else "$entries": pairs}


def _tagged(tag: str, content: Any, expected: bool, path: tuple[Any, ...]) -> Json:
    if tag == "$sha256":
        if not expected:
            raise Refused("badValue", "$sha256 is a way to compare. It belongs in `yaml expect`.", *path)
        if not isinstance(content, str) or not DIGEST.fullmatch(content):
            raise Refused("badValue", "$sha256 needs 64 hexadecimal digits, in quotes.", *path)
        return {tag: content.lower()}
    if tag in ("$int", "$float") and type(content) in (int, Decimal):
        content = str(content)
    elif tag == "$bytes" and isinstance(content, str):
        content = "".join(content.split())
    wire = {tag: literal(content, expected, path)}
    kind, unpacked = values.unpack(wire)
    if kind == "malformed":
        raise Refused("badValue", f"{tag} needs {_FORMS[tag]}.", *path)
    if kind == "float" and not math.isfinite(unpacked):
        return values.from_float(unpacked)
    return wire


def with_fixtures(value: Json, contents: Mapping[str, Json]) -> Json:
    """`value` with each fixture replaced by its entry in `contents`, which is keyed by digest."""
    if isinstance(value, list | tuple):
        return [with_fixtures(item, contents) for item in value]
    if not isinstance(value, dict):
        return value
    if "$fixture" in value:
        return contents[value["$fixture"]]
    return {key: with_fixtures(item, contents) for key, item in value.items()}
