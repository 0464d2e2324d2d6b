"""Requests. They are built from a case's input and directives alone, so no expectation can leak."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from perfgate.common.record import Json, canonical, sha256
from perfgate.protocol.messages import FORMAT_VERSION, MeasurementRequest


class Item(NamedTuple):
    """One case of a request."""

    id: str
    fields: Mapping[str, Json]
    """`input` and the directives, or `brief`."""
    measurement: MeasurementRequest | None = None


class Request(NamedTuple):
    items: tuple[Item, ...]
    digest: str
    line: bytes
    """What goes to the adapter's stdin."""


def nonce(seed: int, side: str, number: int, code: str) -> str:
    """Ties a request to one run, one side, one place in the run and one version of the code."""
    return sha256(f"{seed} {side} {number} {code}".encode())[:32]


def request(items: Iterable[Item], nonce: str) -> Request:
    listed = tuple(items)
    cases = canonical(
        [
            {**item.fields, "id": item.id, "nonce": nonce}
            | ({"measurement": item.measurement} if item.measurement else {})
            for item in listed
        ]
    )
    digest = sha256(cases)
    line = b'{"formatVersion":%d,"requestDigest":"%s","cases":%s}\n' % (
        FORMAT_VERSION,
        digest.encode(),
        cases,
    )
    return Request(listed, digest, line)
