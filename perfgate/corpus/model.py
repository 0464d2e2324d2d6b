"""Suites and cases, as immutable values.

A case has two halves that never meet: what an adapter is sent (`input`, `directives`) and what only
the driver sees (`expect`, and the bounds in `performance`). All numbers that bound something are
decimal strings; a tolerance is a fraction, so 5% is "0.05".
"""

from perfgate.common.record import Closed, Json
from perfgate.common.units import Direction


class Bound(Closed, frozen=True, kw_only=True):
    """An authored limit on one metric."""

    unit: str
    direction: Direction = "lower"
    reference: str | None = None
    maximum: str | None = None
    minimum: str | None = None
    tolerance_relative: str | None = None
    tolerance_absolute: str | None = None


class Relation(Closed, frozen=True, kw_only=True):
    """A limit on one metric as a multiple of another case's. Exactly one of the ratios is set."""

    metric: str
    to: str
    """The other case's full ID. It has the same adapter."""
    maximum_ratio: str | None = None
    minimum_ratio: str | None = None


class Bounds(Closed, frozen=True, kw_only=True):
    """What a case must meet under one profile."""

    metrics: dict[str, Bound] = {}
    relative: tuple[Relation, ...] = ()


class Compared(Closed, frozen=True, kw_only=True):
    """How one named metric is compared with a base."""

    tolerance: str | None = None


class Accept(Closed, frozen=True, kw_only=True):
    """An intended slowdown. It counts only while the base does not have the same entry."""

    metric: str
    up_to: str
    reason: str


class Performance(Closed, frozen=True, kw_only=True):
    iterations: int | None = None
    warmup_iterations: int | None = None
    tolerance: str | None = None
    metrics: dict[str, Compared] = {}
    accept: tuple[Accept, ...] = ()
    profiles: dict[str, Bounds] = {}


class Case(Closed, frozen=True, kw_only=True):
    id: str
    """`suiteId/id`, or a discovered case's native name."""
    adapter: str
    title: str = ""
    path: str = ""
    """From the project root, with forward slashes."""
    line: int = 0
    input: Json = None
    """In wire form: plain JSON with the protocol's typed values."""
    directives: dict[str, Json] = {}
    """Further fields of the request's case, in wire form: steps, limits, fixtures, randomness, …"""
    expect: dict[str, Json] = {}
    """The oracle's expectations. Empty asserts only that the case ends without error."""
    performance: Performance | None = None
    requires: tuple[str, ...] = ()
    """Capabilities whose absence is an error."""
    optional: tuple[str, ...] = ()
    """Capabilities whose absence is a declared skip."""
    discovered: bool = False
    """The adapter supplies `input`; a suite can add bounds and tolerances."""
    skip: str | None = None
    """The reason, when the harness itself marks the case as skipped."""
    former_ids: tuple[str, ...] = ()
    """IDs whose history this case continues."""
