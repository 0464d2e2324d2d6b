"""What every reader produces: cases, each with metrics in common units or the reason why it has none.

A reader adds readings under a name and a scope (a build target, a job, one entry of a list). Readings
with the same name and scope are samples of one case. One name in two scopes is two cases, which
`apart` then tells apart. A case that failed once has no result, whatever else it read.

Adapters load this package under a private name, so it imports relatively.
"""

import math
import statistics
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from ..common.units import EXACT, Direction
from .quantities import Quantity

Number = float | str | None
"""A reading as a file holds it."""


class FormatError(Exception):
    """A file that cannot be read. The message gives the cause, then the remedy."""

    def __init__(self, code: str, message: str, line: int = 0) -> None:
        super().__init__(message)
        self.code = code
        self.line = line


@dataclass
class Metric:
    unit: str
    direction: Direction
    samples: list[Decimal] = field(default_factory=list)
    estimate: Decimal | None = None
    """The tool's own figure, where it has one."""

    @property
    def value(self) -> Decimal:
        return statistics.median(self.samples) if self.estimate is None else self.estimate


@dataclass
class Case:
    metrics: dict[str, Metric] = field(default_factory=dict)
    missing: str | None = None
    skipped: bool = False
    """It is missing because its author said so."""

    def add(self, quantity: Quantity, samples: Sequence[Number], estimate: Number = None) -> None:
        """Record readings. A main one that is no finite, non-negative number leaves no result at all."""
        if self.missing is not None:
            return
        raw = [*samples, estimate] if estimate is not None or not samples else list(samples)
        values = []
        for reading in raw:
            number = _number(reading)
            if number is None:
                if quantity.main:
                    self.miss(f"its reading is {'null' if reading is None else reading}")
                return
            values.append(EXACT.multiply(number, quantity.factor))
        name = quantity.metric
        if name in self.metrics and self.metrics[name].unit != quantity.unit:
            name = quantity.own_metric
        metric = self.metrics.setdefault(name, Metric(quantity.unit, quantity.direction))
        if estimate is not None:
            metric.estimate = values.pop()
        metric.samples += values

    def miss(self, reason: str, *, skipped: bool = False) -> None:
        self.missing, self.skipped = reason, skipped
        self.metrics.clear()


@dataclass
class Results:
    environment: dict[str, str] = field(default_factory=dict)
    commit: str | None = None
    branch: str | None = None
    dirty: bool = False
    time: str | None = None
    """ISO 8601, as the file has it."""
    _cases: dict[tuple[str, str, Hashable], Case] = field(default_factory=dict)

    def case(self, name: str, label: str = "", scope: Hashable = None) -> Case:
        """`label` is the part of the scope that is shown if the name is not unique."""
        return self._cases.setdefault((name, label, scope), Case())

    def describe(self, **facts: object) -> None:
        """Note what makes figures comparable: never a host's name, a load or a clock speed."""
        self.environment.update({key: " ".join(str(fact).split()) for key, fact in facts.items() if fact})

    def cases(self) -> dict[str, Case]:
        """By ID, in the file's order."""
        found = {key: case for key, case in self._cases.items() if case.metrics or case.missing is not None}
        return dict(zip(apart([key[:2] for key in found]), found.values(), strict=True))


def apart(named: Sequence[tuple[str, str]]) -> list[str]:
    """A unique ID for each (name, label): the name, else `name [label]`, else that with ` #2`, ` #3`…"""
    labels = Counter(name for name, _ in set(named))
    wanted = [f"{name} [{label}]" if label and labels[name] > 1 else name for name, label in named]
    taken = set(wanted)
    seen: Counter[str] = Counter()
    ids = []
    for name in wanted:
        seen[name] += 1
        while seen[name] > 1 and f"{name} #{seen[name]}" in taken:
            seen[name] += 1
        ids.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return ids


def _number(reading: Number) -> Decimal | None:
    try:
        number = float("nan" if reading is None else reading)
    except ValueError:
        return None
    return Decimal(repr(abs(number))) if 0 <= number < math.inf else None
