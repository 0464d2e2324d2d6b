"""Immutable records, and the canonical JSON that every digest is taken over."""

import hashlib
import json
from typing import Any

import msgspec

Json = Any
"""A value as `json.loads` returns it. Nothing mutates one once it is inside a record."""


class Record(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, rename="camel"):
    """A value with a JSON form: camelCase keys, defaults left out, unknown keys ignored."""


class Closed(Record, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A record that refuses unknown keys: what users write, and what perfgate stores."""


_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False, allow_nan=False)


def canonical(value: object) -> bytes:
    """UTF-8 JSON with sorted keys and no white space: equal values give equal bytes."""
    return _ENCODER.encode(msgspec.to_builtins(value)).encode()


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def digest(value: object) -> str:
    """The SHA-256 of a value's canonical JSON."""
    return sha256(canonical(value))
