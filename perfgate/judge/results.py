"""Verdicts. They hold codes and facts but no prose, so that rewording a message never breaks a replay."""

from collections.abc import Iterable
from typing import Literal

from perfgate.common.record import Closed, Json
from perfgate.common.units import Direction

Status = Literal["error", "failed", "skipped", "inconclusive", "passed"]

EXIT_CODES: dict[Status, int] = {"error": 2, "failed": 1, "skipped": 3, "inconclusive": 4, "passed": 0}
"""In order of precedence."""
SEVERITY: dict[Status, int] = {status: -rank for rank, status in enumerate(EXIT_CODES)}


def worst(statuses: Iterable[Status]) -> Status:
    return max(statuses, key=SEVERITY.__getitem__, default="passed")


class Mismatch(Closed, frozen=True, kw_only=True):
    path: str
    expected: Json
    actual: Json
    first_difference: int | None = None
    """For text and bytes: the offset of the first byte that differs."""


class MetricResult(Closed, frozen=True, kw_only=True):
    """One check of one metric. `measured`, `reference`, `allowed` and `interval` are in `unit`."""

    kind: Literal["base", "bound", "relative", "imported"]
    status: Status
    passed: bool
    unit: str
    measured: str
    reference: str | None
    """The base's value, the authored reference or the other case's value."""
    allowed: str | None
    direction: Direction = "lower"
    interval: tuple[str, str | None] | None = None
    """If sampled: holds the true value with 99% confidence at every look. `null` is no upper end yet."""
    rounds: int | None = None
    statistic: Literal["median", "mean"] | None = None
    """If sampled: how the slices of a round became one number."""
    rounds_needed: int | None = None
    """If inconclusive: about how many rounds in all would decide."""
    improved: bool = False
    relative_to: str | None = None
    accepted: str | None = None
    """The reason given by the `accept` entry that raised the allowed value."""
    also: tuple["MetricResult", ...] = ()
    """The metric's other checks. None of them is worse than this one."""


class PerformanceResult(Closed, frozen=True, kw_only=True):
    profile: str
    """The selected profile's name."""
    advertised: str
    """The adapter's ID behind it."""
    metrics: dict[str, MetricResult]


class Reason(Closed, frozen=True, kw_only=True):
    code: str
    facts: tuple[str, ...] = ()


class CaseResult(Closed, frozen=True, kw_only=True):
    id: str
    status: Status
    code: str | None
    """Why it did not pass."""
    mismatches: tuple[Mismatch, ...]
    performance: PerformanceResult | None
    facts: tuple[str, ...] = ()
    """The values that the sentence for `code` needs."""
    declared_skip: bool = False
    """The author declared the skip, so it does not set the run's status."""
    not_compared: Reason | None = None


class Change(Closed, frozen=True, kw_only=True):
    """Something that the head removes from the gate, or loosens, relative to the base."""

    kind: Literal["removed", "loosened"]
    subject: str
    """A case's ID, or `profile NAME`."""
    what: str
    """`case`, or a path such as `profiles.portable.run.calls`."""
    before: str | None = None
    after: str | None = None


class Verdict(Closed, frozen=True, kw_only=True):
    status: Status
    cases: tuple[CaseResult, ...]
    reason: Reason | None = None
    """What is wrong with the run as a whole."""
    changes: tuple[Change, ...] = ()
