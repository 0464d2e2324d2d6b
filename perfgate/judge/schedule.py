"""How to spend a round, from what calibration found that a workload costs."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from perfgate.corpus.settings import Sampling

_MOST_ITERATIONS = 10**9
_COSTLY_REQUEST = 0.002
"""A request with more overhead than this is taken to start a process, which needs its own warm-up."""
_COSTLY_ROUND, _LEAST_COSTLY_PAIRS = 0.08, 3
"""Seconds of such overhead for each arm of a round."""
_PAIRS, _PAIRS_AFTER_SLOW_START, _LONG_PAIRS = 6, 24, 12
_SLOW_START = 0.1
_ROUND_SLICES = 24
"""A case's time in a round, in slices of the usual length. A slower workload gets fewer of its own."""
_SLOW_ITERATION = 0.1


class Probe(NamedTuple):
    """One calibration request."""

    iterations: int
    timed: float
    """Seconds for all iterations, by the adapter's clock if a metric is a time."""
    wall: float


class Cost(NamedTuple):
    """What the probes of one arm show. The first probe ran cold."""

    probes: Sequence[Probe]
    streams: bool

    @property
    def iteration(self) -> float:
        """Seconds. Only the longest probes count, and of those the least disturbed."""
        last = self.probes[-1].iterations
        return min(probe.timed for probe in self.probes if probe.iterations == last) / last

    @property
    def overhead(self) -> float:
        """Seconds that a request takes beyond what it times."""
        return max(min(probe.wall - probe.timed for probe in self.probes), 0)

    @property
    def costly(self) -> bool:
        return not self.streams or self.overhead > _COSTLY_REQUEST

    @property
    def pace(self) -> float:
        """Seconds that each iteration makes the driver wait, untimed set-up included."""
        last = self.probes[-1].iterations
        wall = min(probe.wall for probe in self.probes if probe.iterations == last)
        return max((wall - self.overhead) / last, self.iteration)

    def slice_seconds(self, policy: Sampling) -> float:
        """Short even where requests are costly: a longer slice is more likely to lose its processor."""
        usual = policy.slice_milliseconds / 1000
        if self.costly:
            usual = max(2 * usual, min(self.overhead / 20, 0.02))
        ticks = [probe.timed * 1000 for probe in self.probes]
        coarse = all(abs(tick - round(tick)) < 1e-9 for tick in ticks) and any(ticks) and not all(ticks)
        return max(usual, 200 * min(filter(None, ticks)) / 1000) if coarse else usual

    def next_count(self, policy: Sampling) -> int | None:
        """The iterations of the next probe, or None once a slice's length is known."""
        last = self.probes[-1]
        wanted = self._wanted(policy)
        if len(self.probes) > 1 and wanted > 4 * last.iterations:
            return min(wanted, last.iterations * 100)
        # Twice at the last count, so that one disturbed probe does not decide. The cold one counts if slow.
        warm = self.probes if last.wall > _SLOW_ITERATION / 10 else self.probes[1:]
        return last.iterations if sum(probe.iterations == last.iterations for probe in warm) < 2 else None

    def iterations(self, policy: Sampling) -> int:
        return min(self._wanted(policy), 4 * self.probes[-1].iterations)

    def _wanted(self, policy: Sampling) -> int:
        """Enough to fill a slice, unless untimed work would make the slice far longer than that."""
        target, last = self.slice_seconds(policy), self.probes[-1].iterations
        wanted = target / self.iteration if self.iteration else 10 * last
        patience = 20 * target if self.iteration else 2
        if self.pace * last > patience / 4:
            wanted = min(wanted, patience / self.pace)
        return max(1, min(round(wanted), _MOST_ITERATIONS))

    def scannable(self, policy: Sampling) -> bool:
        """Whether a round has time to look for a rare cost."""
        return self.iteration * policy.rare_every <= policy.scan_seconds

    def warmup(self, iterations: int) -> int:
        """A slice's worth, unless an iteration is slow and the first one was no slower."""
        return (
            0
            if self.iteration > _SLOW_ITERATION and self.probes[0].timed < 1.25 * self.iteration
            else iterations
        )


def pairs(
    costs: Sequence[Cost], iterations: Sequence[int], policy: Sampling, start: float, long: bool
) -> int:
    """Slices for each arm in one round. `start` is this case's share of the processes' start-up time."""
    seconds = max(cost.pace * count for cost, count in zip(costs, iterations, strict=True))
    wanted = _PAIRS_AFTER_SLOW_START if start > _SLOW_START else _LONG_PAIRS if long else _PAIRS
    affordable = max(_ROUND_SLICES * policy.slice_milliseconds / 1000, start / 2)
    if any(cost.costly for cost in costs):
        overhead = max(_COSTLY_REQUEST, *(cost.overhead for cost in costs))
        wanted = max(_LEAST_COSTLY_PAIRS, min(_LONG_PAIRS, round(_COSTLY_ROUND / overhead)))
        affordable = max(affordable, _COSTLY_ROUND)
    count = max(1, min(wanted, int(affordable / seconds))) if seconds else wanted
    if long and all(cost.scannable(policy) for cost in costs):
        count = max(count, math.ceil(policy.rare_every / min(iterations)))
    return count
