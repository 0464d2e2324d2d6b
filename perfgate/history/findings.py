"""What a series has to tell: each change with where to look for it, and where the series stands. Pure."""

import math
from bisect import bisect_right
from typing import Literal, NamedTuple

import numpy as np

from perfgate.history.readings import RATIO, STATUSES
from perfgate.history.segments import Floats
from perfgate.history.series import BASE, Line, Series, differences
from perfgate.history.timeline import Timeline
from perfgate.report import numbers

NOTABLE = math.log(1.01)
NEAR = 0.75
"""The share of a bound's room from which a value is near it."""
NOISY = 0.03


class Change(NamedTuple):
    kind: Literal["step", "drift"]
    start: int
    """The last point at the old level, or BASE."""
    end: int
    """The first point at the new one."""
    before: float
    after: float
    previous_commit: str | None
    commits: str
    remark: str
    minor: bool = False
    """One of many steps that make up a drift."""

    @property
    def ratio(self) -> float | None:
        return self.after / self.before if self.before else None

    @property
    def size(self) -> float:
        return abs(math.log(self.after) - math.log(self.before)) if self.before and self.after else math.inf

    @property
    def percent(self) -> str:
        return "from zero" if self.ratio is None else ratio_text(self.ratio)


class Shift(NamedTuple):
    """How far a line has moved from its best level, or from its worst."""

    net: Change
    """With the commits and the remark of its largest part."""
    parts: int
    latest: int
    """The point at which the last part ended."""
    current: bool
    """Whether the line goes on to the latest run."""


class Story(NamedTuple):
    series: Series
    changes: list[Change]
    worse: Shift | None
    better: Shift | None
    near: float | None
    noise: float | None
    """Only if it is enough to hide a step."""
    unconfirmed: float | None
    """The latest run as a multiple of the level, if it is far worse. One run may be a spike."""


def shown(value: float, unit: str, digits: int = 3) -> str:
    return numbers.times(value, digits) if unit == RATIO else numbers.quantity(value, unit, digits)


def ratio_text(ratio: float) -> str:
    return numbers.percent(ratio) if ratio < 100 else numbers.quantity(ratio, "count") + "x"


def values_text(change: Change, unit: str) -> str:
    digits = min(numbers.digits_to_tell(change.before, change.after), 5)
    return f"{shown(change.before, unit, digits)} → {shown(change.after, unit, digits)}"


def is_worse(series: Series, change: Change) -> bool:
    return (change.after > change.before) == (series.direction == "lower")


def story(series: Series, timeline: Timeline) -> Story:
    by_line = [(line, _changes(series, line, timeline)) for line in series.lines]
    changes = sorted((change for _, own in by_line for change in own), key=lambda change: change.end)
    last = len(series.runs) - 1
    trend = next(line.trend for line in series.lines if line.points[-1] == last)
    value, used = series.figures[[0, 4], last].tolist()
    level, doubt = float(trend.level[-1]), max(6 * trend.noise, 0.05)
    off = value / level if level and not series.paired else 1
    undecided = (series.figures[5, -20:] == STATUSES.index("inconclusive")).sum() >= 4
    return Story(
        series,
        changes,
        worse=_standing(series, by_line, changes, worse=True),
        better=_standing(series, by_line, changes, worse=False),
        near=used if used >= NEAR else None,
        noise=trend.noise if (trend.noise >= NOISY and len(trend.level) >= 8) or undecided else None,
        unconfirmed=off if (off > 1 + doubt if series.direction == "lower" else off < 1 - doubt) else None,
    )


def _changes(series: Series, line: Line, timeline: Timeline) -> list[Change]:
    def change(kind: Literal["step", "drift"], start: int, end: int, before: float, after: float) -> Change:
        start, end = int(line.points[start]), int(line.points[end])
        old, new = None if start == BASE else int(series.runs[start]), int(series.runs[end])
        previous = (
            timeline.runs[series.runs[line.start]].base_commit if old is None else timeline.runs[old].commit
        )
        commits, remark = timeline.span(previous, new)
        # A ratio does not depend on its surroundings, but a count may, as on the version of a runtime.
        if kind == "step" and old is not None and not series.paired:
            also = differences(timeline.runs[old].setting, timeline.runs[new].setting)
            remark += f" (also changed: {'; '.join(also)})" if also else ""
        return Change(kind, start, end, before, after, previous, commits, remark.strip())

    steps = [change("step", at - 1, at, before, after) for at, before, after in line.trend.steps]
    places = [step.at for step in line.trend.steps]
    for drift in line.trend.drifts:
        first, stop = bisect_right(places, drift.start), bisect_right(places, drift.end)
        if stop - first > 4:
            steps[first:stop] = (step._replace(minor=True) for step in steps[first:stop])
    return steps + [change("drift", *drift) for drift in line.trend.drifts]


def _standing(
    series: Series, by_line: list[tuple[Line, list[Change]]], changes: list[Change], *, worse: bool
) -> Shift | None:
    """The largest shift of any line. One before a break stands until a later change goes the other way."""
    undone = max((change.end for change in changes if is_worse(series, change) != worse), default=-1)
    shifts = (_shift(series, line, own, worse) for line, own in by_line if own and line.points[-1] >= undone)
    return max(filter(None, shifts), key=lambda shift: shift.net.size, default=None)


def _shift(series: Series, line: Line, changes: list[Change], worse: bool) -> Shift | None:
    level = line.trend.level
    away: Floats = level if worse == (series.direction == "lower") else -level
    # A level that lasted for a run or two and was reverted is nothing to measure from.
    held = np.concatenate((away[:1], np.maximum(np.maximum(away[1:-2], away[2:-1]), away[3:])))
    best = float(held.min())
    if away[-1] <= best:
        return None
    origin = line.points[np.flatnonzero(away <= best)[-1]]
    parts = [change for change in changes if change.end > origin and is_worse(series, change) == worse]
    if not parts:
        return None
    largest = max(parts, key=lambda change: change.size)
    net = largest._replace(before=abs(best), after=float(level[-1]))
    apart = sum(not largest.start <= change.start < change.end <= largest.end for change in parts)
    latest, current = max(change.end for change in parts), line.points[-1] == len(series.runs) - 1
    return Shift(net, 1 + apart, latest, bool(current)) if net.size >= NOTABLE else None
