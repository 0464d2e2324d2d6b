"""Checking plain data against a record type, with every fault at once.

msgspec does the checking, and stops at the first fault. When it finds one, the data is taken apart along
the type and each part is checked again, so that all faults come out, each with its path.
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from itertools import islice
from types import UnionType
from typing import Any, NamedTuple, Union, get_args, get_origin

import msgspec

from perfgate.common.problems import did_you_mean
from perfgate.common.record import Json

MAX_FLAWS = 100
"""For one document."""


class Flaw(NamedTuple):
    path: tuple[Any, ...]
    code: str
    """Without its area, as in `unknownField`."""
    message: str
    at_key: bool = False


class Refused(Exception):
    """Raised by a leaf or by a record's `__post_init__`. `path` leads on from there."""

    def __init__(self, code: str, message: str, *path: Any) -> None:
        self.code, self.message, self.path = code, message, path


class Leaf:
    """A field type that reads its own value. `wire` is the result, as JSON."""

    __slots__ = ("wire",)

    def __init__(self, value: Any) -> None:
        try:
            self.wire = self.read(value)
        except ValueError as cause:
            raise Refused("badValue", str(cause)) from None

    @staticmethod
    def read(value: Any) -> Json:
        raise NotImplementedError


def convert(data: Any, shape: Any) -> Any:
    """`data` as a `shape`. Raises at the first fault."""
    return msgspec.convert(data, shape, dec_hook=lambda leaf, value: leaf(value))


def conform(data: Any, shape: Any) -> tuple[Any, list[Flaw]]:
    """`data` as a `shape` and no flaws, or None and all of them."""
    try:
        return convert(data, shape), []
    except (msgspec.ValidationError, Refused):
        return None, list(islice(_flaws(data, shape, ()), MAX_FLAWS))


def wire(record: Any) -> Json:
    """A conformed record as JSON, without the fields that were left out."""
    return msgspec.to_builtins(record, enc_hook=lambda leaf: leaf.wire)


def describe(value: Any) -> str:
    """A value, for a sentence about why it does not fit."""
    if isinstance(value, str):
        return f'the text "{value[:40]}{"…" * (len(value) > 40)}"'
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float | Decimal):
        return f"the number {value}"
    return {dict: "a mapping", list: "a list", type(None): "nothing"}.get(type(value), type(value).__name__)


def unknown_key(key: Any, valid: Any) -> str:
    if isinstance(key, int) or re.match(r"[0-9]+\W", str(key)):
        return f'"{key}" is not a field. If a comma cut a number in two, write a point, and no grouping.'
    name = str(key)[:100]
    hint = "Put a space after the colon." if ":" in name else did_you_mean(name, valid)
    return f'"{name}" is not a field here. {hint}'


_NOUNS = {
    "object": "a mapping",
    "array": "a list",
    "str": "text",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
}


@cache
def _fields(shape: type[msgspec.Struct]) -> dict[str, msgspec.structs.FieldInfo]:
    return {field.encode_name: field for field in msgspec.structs.fields(shape)}


def _flaws(data: Any, shape: Any, path: tuple[Any, ...]) -> Iterator[Flaw]:
    if get_origin(shape) in (Union, UnionType):  # only ever `X | None` or `X | UnsetType`
        shape = get_args(shape)[0]
    try:
        convert(data, shape)
        return
    except Refused as cause:
        own = Flaw((*path, *cause.path), cause.code, cause.message)
    except msgspec.ValidationError as cause:
        own = Flaw(path, "badValue", _reworded(str(cause), data, shape, path))
    inner = _inner_flaws(data, shape, path)
    yield next(inner, own)
    yield from inner


def _inner_flaws(data: Any, shape: Any, path: tuple[Any, ...]) -> Iterator[Flaw]:
    if isinstance(data, list) and get_origin(shape) in (tuple, list):
        for index, item in enumerate(data):
            yield from _flaws(item, get_args(shape)[0], (*path, index))
    elif isinstance(data, dict) and get_origin(shape) is dict:
        for key, item in data.items():
            yield from (flaw._replace(at_key=True) for flaw in _flaws(key, get_args(shape)[0], (*path, key)))
            yield from _flaws(item, get_args(shape)[1], (*path, key))
    elif isinstance(data, dict) and isinstance(shape, type) and issubclass(shape, msgspec.Struct):
        fields = _fields(shape)
        hints = ""
        for key, item in data.items():
            if key in fields:
                yield from _flaws(item, fields[key].type, (*path, key))
            else:
                hints += (message := unknown_key(key, fields))
                yield Flaw((*path, key), "unknownField", message, at_key=True)
        for name, field in fields.items():
            if field.required and name not in data and f'mean "{name}"' not in hints:
                yield Flaw(path, "missingField", f'"{name}" is missing. Add it.', at_key=True)


def _reworded(message: str, data: Any, shape: Any, path: tuple[Any, ...]) -> str:
    name = next((f'"{step}"' for step in reversed(path) if isinstance(step, str)), "This")
    if message.startswith("Invalid enum"):
        return f"{name} cannot be {describe(data)}. {did_you_mean(str(data), map(str, get_args(shape)))}"
    if expected := re.match(r"Expected `(\w+)[^`]*`( [<>]=? \S+)?(,|$)", message):
        noun = _NOUNS.get(expected[1], expected[1]) + (expected[2] or "")
        hint = " Quote it." if noun == "text" and isinstance(data, int | float | Decimal) else ""
        if noun == "a list":
            hint = ' Write it as ["first", "second"].'
        return f"{name} needs {noun}, not {describe(data)}.{hint}"
    return f"{name}: {message}."
