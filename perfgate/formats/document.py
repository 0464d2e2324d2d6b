"""JSON as benchmark tools write it, which includes a bare `NaN` or `Infinity`."""

import json
from typing import TypeVar

import msgspec

from .quantities import Quantity, is_time, quantity
from .results import FormatError

T = TypeVar("T")


def parse(text: str) -> object:
    remedy = "Give the whole file that the tool exported, with no log lines around it."
    try:
        return json.loads(text)
    except json.JSONDecodeError as cause:
        raise FormatError("import.json", f"This is not JSON: {cause.msg}. {remedy}", cause.lineno) from None
    except (ValueError, RecursionError):
        raise FormatError("import.json", f"A number is too long, or a nest too deep. {remedy}") from None


def view(document: object, kind: type[T]) -> T:
    """The fields that a reader needs, checked."""
    try:
        return msgspec.convert(document, kind, strict=False)
    except (msgspec.ValidationError, UnicodeError) as cause:
        raise FormatError("import.shape", f"{cause}. Give the file as the tool wrote it.") from None


def time_unit(spelled: str) -> Quantity:
    if not is_time(spelled):
        raise FormatError("import.shape", f'"{spelled}" is no unit of time. Give the file as it was written.')
    return quantity(spelled)
