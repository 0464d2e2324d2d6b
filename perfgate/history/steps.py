"""Steps and drift in one line of comparable numbers. Pure.

Three kinds of line need three rules. Measured values scatter around a level. Exact values are their own
level. In a chain of paired ratios the errors add up, so its level is built from the links that stand out.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from perfgate.history.segments import Floats, fit, spread

SMALLEST_STEP = math.log(1.001)
SMALLEST_DRIFT = math.log(1.02)
GATED = math.log(1.05)
"""A step of this size is one that a gate with the default tolerance sees."""
_SHORTEST_CREEP = 8


class Step(NamedTuple):
    at: int
    """The first run at the new level."""
    before: float
    after: float


class Drift(NamedTuple):
    """A change that came in many small parts, between the runs `start` and `end`."""

    start: int
    end: int
    before: float
    after: float


class Trend(NamedTuple):
    level: Floats
    steps: list[Step]
    drifts: list[Drift]
    noise: float
    """The usual scatter of one run, as a fraction."""


def measured_trend(values: Floats) -> Trend:
    offset = _offset(values)
    logs = np.log(values + offset)
    found = fit(logs)
    level = np.maximum(np.exp(found.level) - offset, 0)
    for start, stop, sloped in found.pieces:
        if not sloped:
            level[start:stop] = np.median(values[start:stop])
    return _trend(level, found.jumps, spread(logs - found.level))


def exact_trend(values: Floats) -> Trend:
    return _trend(values, (np.flatnonzero(np.diff(values)) + 1).tolist(), 0)


def chained_trend(values: Floats, doubts: Floats) -> Trend:
    """`values` are positive, and each comes from the one before by a measured ratio. `doubts` has, for
    each of those ratios, the least logarithm that its own interval tells from no change."""
    links = np.diff(np.log(values))
    noise = spread(links - np.median(links))
    unusual = min(5 * noise, GATED) if len(links) >= 8 else 0
    stands_out = np.abs(links) > np.maximum(doubts, unusual)
    if len(links) >= 20:  # The intervals are cautious, and by now the line knows its own noise.
        stands_out |= np.abs(links) > np.maximum(doubts / 2, max(6 * noise, SMALLEST_DRIFT))
    moves = np.where(stands_out, links, 0) + _creep(np.where(stands_out, 0, links))
    level = values[0] * np.exp(np.concatenate(([0], np.cumsum(moves))))
    return _trend(level, (np.flatnonzero(stands_out) + 1).tolist(), noise)


def _creep(links: Floats) -> Floats:
    """The stretches of links whose sums no random walk explains, each evened out; zero everywhere else."""
    count, creep = len(links), np.zeros(len(links))
    pending = [(0, count)]
    while pending:
        low, high = pending.pop()
        if high - low < _SHORTEST_CREEP:
            continue
        start, stop = (low + end for end in _steepest(links[low:high]))
        even = creep.copy()
        even[start:stop] = links[start:stop].mean()
        score = abs(even[start]) * math.sqrt(stop - start) / max(float(np.std(links - even)), 1e-9)
        if score > math.sqrt(2 * math.log(count)) + 1.4 + 20 / count:
            creep = even
            pending += [(low, start), (stop, high)]
    return creep


def _steepest(links: Floats) -> tuple[int, int]:
    """The stretch with the largest sum for its length: first among a few widths, then end by end."""
    sums = np.concatenate(([0], np.cumsum(links)))
    found, width = [], len(links)
    while width >= _SHORTEST_CREEP:
        scores = np.abs(sums[width:] - sums[:-width]) / math.sqrt(width)
        found.append((scores.max(), int(scores.argmax()), width))
        width = width * 3 // 4
    _, start, _ = max(found)
    stops = np.arange(start + _SHORTEST_CREEP, len(sums))
    stop = int(stops[(np.abs(sums[stops] - sums[start]) / np.sqrt(stops - start)).argmax()])
    starts = np.arange(stop - _SHORTEST_CREEP + 1)
    return int((np.abs(sums[stop] - sums[starts]) / np.sqrt(stop - starts)).argmax()), stop


def _offset(values: Floats) -> float:
    """What to add so that every value has a logarithm."""
    positive = values[values > 0]
    return 0 if len(positive) == len(values) else float(positive.min()) if len(positive) else 1


def _trend(level: Floats, jumps: list[int], noise: float) -> Trend:
    moves = np.diff(np.log(level + _offset(level)), prepend=np.log(level[0] + _offset(level)))
    places = [at for at in jumps if abs(moves[at]) >= SMALLEST_STEP]
    gradual = moves.copy()
    gradual[places] = 0
    drifts = []
    for start, stop in pairwise([0, *(at for at in places if abs(moves[at]) >= GATED), len(level)]):
        moved = np.flatnonzero(moves[start + 1 : stop]) + start + 1
        if len(moved) < 3:
            continue
        net, slow = moves[moved].sum(), gradual[moved].sum()
        if abs(net) >= GATED or min(abs(net), slow * np.sign(net)) >= SMALLEST_DRIFT:
            first, last = int(moved[0]) - 1, int(moved[-1])
            drifts.append(Drift(first, last, float(level[first]), float(level[last])))
    return Trend(level, [Step(at, float(level[at - 1]), float(level[at])) for at in places], drifts, noise)
