"""Typed values: what plain JSON would lose, as an object with one `$` key.

    {"$int": "9007199254740993"}                  any integer; needed beyond 2^53
    {"$float": "nan"}                             also "inf", "-inf" and decimal text, such as "1"
    {"$bytes": "AAE="}                            base64
    {"$quantity": {"value": 3, "unit": "ms"}}
    {"$entries": [[key, value], ...]}             ordered pairs, with any keys

A plain JSON number is a float if it has a point or an exponent, and otherwise an integer.
"""

import base64
import math
import re
from decimal import Decimal
from typing import Any, Literal

from perfgate.common.record import Json

Kind = Literal[
    "null", "boolean", "integer", "float", "text", "bytes", "quantity", "list", "map", "entries", "malformed"
]

TAGS = frozenset(("$int", "$float", "$bytes", "$quantity", "$entries"))
NUMERIC = ("integer", "float", "quantity")

_SAFE = 1 << 53
_INTEGER = re.compile(r"[-+]?[0-9]+")
_FLOAT = re.compile(r"(?ai)[-+]?(nan|inf|infinity|([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[-+]?[0-9]+)?)")
_PLAIN: dict[type, Kind] = {
    type(None): "null",
    bool: "boolean",
    int: "integer",
    float: "float",
    str: "text",
    list: "list",
    tuple: "list",
    dict: "map",
}


def from_int(number: int) -> Json:
    # Decimal, because `str` refuses an integer of more than 4,300 digits.
    return number if -_SAFE < number < _SAFE else {"$int": str(Decimal(number))}


def from_float(number: float) -> Json:
    return number if math.isfinite(number) else {"$float": repr(number)}


def from_bytes(data: bytes) -> Json:
    return {"$bytes": base64.b64encode(data).decode()}


def unpack(value: Json) -> tuple[Kind, Any]:
    """A wire value's kind and content, one level deep.

    An integer's content is an `int` or an integral `Decimal`, and a quantity's is (value, unit).
    """
    kind = _PLAIN[type(value)]
    if kind != "map" or len(value) != 1 or TAGS.isdisjoint(value):
        return kind, value
    match value:
        case {"$int": str(text)} if _INTEGER.fullmatch(text):
            return "integer", Decimal(text)
        case {"$float": str(text)} if _FLOAT.fullmatch(text):
            return "float", float(text)
        case {"$bytes": str(text)}:
            try:
                return "bytes", base64.b64decode(text, validate=True)
            except ValueError:
                pass
        case {"$quantity": {"value": amount, "unit": str(unit), **rest}} if not rest:
            if unpack(amount)[0] in ("integer", "float"):
                return "quantity", (amount, unit)
        case {"$entries": list(pairs)} if all(type(pair) is list and len(pair) == 2 for pair in pairs):
            return "entries", pairs
    return "malformed", value


def octets(value: Json) -> bytes | None:
    """The bytes of a text or of a `$bytes`. Any other value has none."""
    kind, content = unpack(value)
    if kind == "text":
        return bytes(content.encode(errors="surrogatepass"))
    return content if kind == "bytes" else None
