"""A report as bytes: canonical JSON with no final line end, so that no checkout ever rewrites it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

import msgspec

from perfgate.common.problems import PerfgateError, error
from perfgate.common.record import canonical
from perfgate.report.model import Report

_T = TypeVar("_T")


def encode(report: Report) -> bytes:
    return canonical(report)


def decode(data: bytes, name: str) -> Report:
    """The report in `data`, which may have been laid out afresh. `name` is for messages."""
    return decode_as(Report, data, name)


def decode_as(kind: type[_T], data: bytes, name: str) -> _T:
    """A report's file, read as `kind`: the whole record, or a view of some of its fields."""
    try:
        return msgspec.json.decode(data.decode("utf-8-sig"), type=kind)
    except UnicodeError as cause:
        raise malformed(f"It is not UTF-8 ({cause})", name) from None
    except msgspec.DecodeError as cause:
        raise malformed(f"It is not a report that this perfgate reads ({cause})", name) from None
    except RecursionError:
        raise malformed("Its JSON is nested too deeply", name) from None


@contextmanager
def untrusted(name: str) -> Iterator[None]:
    """Around work on a decoded report, whose fields have the right types but may hold anything."""
    try:
        yield
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError) as cause:
        raise malformed(f"Its contents do not hold together ({repr(cause)[:200]})", name) from None


def malformed(cause: str, name: str) -> PerfgateError:
    return error("report.malformed", f"{cause}. Use the file as perfgate wrote it.", name)
