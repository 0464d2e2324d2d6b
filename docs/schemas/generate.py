"""Writes the JSON Schemas in this directory from perfgate's records: `python docs/schemas/generate.py`.

The driver handles requests and observations as open mappings, so their fixed parts are named here.
"""

import json
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from perfgate.common.record import Json, Record
from perfgate.protocol import messages
from perfgate.report.model import Report


class RequestedCase(Record, frozen=True, kw_only=True):
    """A case. Its suite may add further fields, such as `steps`."""

    id: str
    nonce: str
    input: Json = None
    brief: bool = False
    measurement: messages.MeasurementRequest | msgspec.UnsetType = msgspec.UNSET


class Request(Record, frozen=True, kw_only=True):
    """One line of an adapter's stdin."""

    format_version: Literal[1]
    request_digest: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{64}$")]
    cases: list[RequestedCase]


class Ok(Record, frozen=True, kw_only=True, tag_field="status", tag="ok"):
    """The workload ended. Its channels, such as `value`, are further fields."""

    measurement: messages.Measurement | msgspec.UnsetType = msgspec.UNSET
    evidence: Json = None


class Rejected(Ok, frozen=True, kw_only=True, tag="rejected"):
    """The code under test refused its input."""

    diagnostics: list[Json]


class Error(Record, frozen=True, kw_only=True, tag_field="status", tag="error"):
    """The adapter could not run the case."""

    detail: Json = None


class Skipped(Error, frozen=True, kw_only=True, tag="skipped"):
    """The benchmark's author asked for the skip."""


class Reply(messages.Reply, frozen=True, kw_only=True):
    """The reply to a correctness or a measurement request."""

    observations: dict[str, Ok | Rejected | Error | Skipped]  # type: ignore[assignment]


def schemas() -> dict[str, str]:
    """Each file's name and text."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    texts = {}
    for record in (messages.Description, messages.Discovery, Request, Reply, Report):
        schema = dialect | msgspec.json.schema(record)
        texts[f"{record.__name__.lower()}.schema.json"] = json.dumps(schema, indent=1, sort_keys=True) + "\n"
    return texts


if __name__ == "__main__":
    for name, text in schemas().items():
        Path(__file__).with_name(name).write_text(text, encoding="utf-8")
