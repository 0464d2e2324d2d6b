"""Readings become series, and a series becomes lines of comparable numbers, each with its trend. Pure.

A paired series holds ratios to a base. A ratio is put on the line that its base is on, at the base's
level times the ratio: the level and not the value, so that one run's noise is not handed down to all
later ones. If no earlier run measured the base, nothing ties the two, and a new line starts.
"""

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from perfgate.common import units
from perfgate.common.units import Direction
from perfgate.history.readings import Conditions, Label, Run
from perfgate.history.segments import Floats, Ints
from perfgate.history.steps import Trend, chained_trend, exact_trend, measured_trend

BASE = -1
"""In place of a point: the base that a line of ratios starts from."""
_UNSAMPLED_DOUBT = math.log(1.02)


class Line(NamedTuple):
    points: Ints
    """Its places in the series, which the trend's own indexes refer to. The first may be BASE."""
    trend: Trend
    conditions: Conditions
    cause: str
    """Why it does not continue the line before it. Empty for the first."""

    @property
    def start(self) -> int:
        return int(self.points[1] if self.points[0] == BASE else self.points[0])


class Series(NamedTuple):
    case: str
    metric: str
    profile: str
    paired: bool
    unit: str
    direction: Direction
    former_ids: list[str]
    runs: Ints
    """For each point, its run's number in the timeline."""
    figures: Floats
    """One row for each of FIGURES, one column for each point."""
    lines: list[Line]


class Table(NamedTuple):
    """All readings, in the order of their runs."""

    labels: list[Label]
    label: Ints
    run: Ints
    figures: Floats


def all_series(table: Table, runs: Sequence[Run]) -> list[Series]:
    rows = _groups(table.label)
    chains = _Chains(runs)
    parts: dict[tuple[str, str, str, bool, str, Direction], list[Ints]] = {}
    for case, own in _by_case(table, rows).items():
        for number, chosen in own:
            label = table.labels[number]
            key = (case, label.metric, label.profile, label.kind == "paired", units.dimension(label.unit))
            parts.setdefault((*key, label.direction), []).append(chosen)
    return [_series(key[0], table, np.sort(np.concatenate(parts[key])), chains) for key in sorted(parts)]


def _groups(keys: Ints) -> dict[int, Ints]:
    """The places of each key, in order."""
    order = np.argsort(keys, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
    return {int(keys[group[0]]): group for group in groups if len(group)}


def _by_case(table: Table, rows: dict[int, Ints]) -> dict[str, list[tuple[int, Ints]]]:
    """Each case's rows by label. A renamed case takes what its former IDs had before it first ran."""
    cases: dict[str, list[tuple[int, Ints]]] = {}
    first: dict[str, int] = {}
    renames = set()
    for number, chosen in rows.items():
        label = table.labels[number]
        cases.setdefault(label.case, []).append((number, chosen))
        first[label.case] = min(first.get(label.case, len(table.run)), int(chosen[0]))
        renames |= {(label.case, former) for former in label.former_ids if former != label.case}
    for case, former in sorted(renames, key=lambda pair: (first[pair[0]], pair)):
        remaining = []
        for number, chosen in cases.get(former, []):
            earlier = table.run[chosen] < table.run[first[case]]
            cases[case] += [(number, chosen[earlier])] if earlier.any() else []
            remaining += [] if earlier.all() else [(number, chosen[~earlier])]
        cases[former] = remaining
    return cases


def _series(case: str, table: Table, rows: Ints, chains: "_Chains") -> Series:
    numbers, runs, figures = table.label[rows], table.run[rows], table.figures[rows].T.copy()
    last = table.labels[numbers[-1]]
    comparable: dict[tuple[str, Conditions], list[Ints]] = {}
    names = set()
    for number, points in _groups(numbers).items():
        label = table.labels[number]
        names.add(label.case)
        if label.unit != last.unit:
            scaled = figures[:4, points] * float(units.convert(Decimal(1), label.unit, last.unit))
            figures[:4, points] = np.vectorize(lambda value: float(f"{value:.15g}"))(scaled)
        comparable.setdefault((label.kind, label.conditions), []).append(points)
    lines = []
    for (kind, conditions), pieces in comparable.items():
        points = np.sort(np.concatenate(pieces))
        if kind == "paired":
            lines += [Line(*line, conditions, "") for line in chains.lines(points, runs, figures)]
        else:
            trend = exact_trend if kind == "exact" else measured_trend
            lines.append(Line(points, trend(figures[0, points]), conditions, ""))
    lines.sort(key=lambda line: line.start)
    for place, line in enumerate(lines[1:], 1):
        before, after = table.labels[numbers[line.start - 1]], table.labels[numbers[line.start]]
        lines[place] = line._replace(cause=_cause(before, after))
    paired, former = last.kind == "paired", sorted(names - {case})
    return Series(
        case, last.metric, last.profile, paired, last.unit, last.direction, former, runs, figures, lines
    )


def differences(before: dict[str, str], after: dict[str, str]) -> list[str]:
    """`machine: A → B`, for each fact that differs."""
    names = (name for name in before | after if before.get(name) != after.get(name))
    return [f"{name}: {before.get(name, 'none')} → {after.get(name, 'none')}" for name in names]


def _cause(before: Label, after: Label) -> str:
    old, new = ({**dict(label.conditions), "metric": label.kind} for label in (before, after))
    return "; ".join(differences(old, new)) or "no earlier run measured its base"


class _Chains:
    """Links between paired runs. Most series have the same runs, and so share the work."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = runs
        self.links: dict[bytes, tuple[list[int], list[Ints]]] = {}

    def _link(self, numbers: Ints) -> tuple[list[int], list[Ints]]:
        """For each run the earlier one that measured its base (or BASE), and the runs of each line."""
        measured: dict[str | None, tuple[int, int]] = {}
        parents, lines = [], []
        for place, number in enumerate(numbers.tolist()):
            run = self.runs[number]
            bases = [name for name in (run.base_commit, run.base_tree) if name]
            parent, line = next((measured[name] for name in bases if name in measured), (BASE, place))
            if parent == BASE:
                measured |= dict.fromkeys(bases, (BASE, line))
            measured[run.tree] = (place, line)
            if not run.dirty:
                measured[run.commit] = (place, line)
            parents.append(parent)
            lines.append(line)
        return parents, list(_groups(np.array(lines)).values())

    def lines(self, points: Ints, runs: Ints, figures: Floats) -> Iterator[tuple[Ints, Trend]]:
        """Rescales the points' figures from ratios to multiples of their line's first base."""
        if (key := runs[points].tobytes()) not in self.links:
            self.links[key] = self._link(runs[points])
        parents, lines = self.links[key]
        ratio, low, high = figures[:3, points]
        logs = [*np.log(ratio).tolist(), 0.0]  # The last one is BASE's.
        for place, parent in enumerate(parents):
            logs[place] += logs[parent]
        values = np.exp(np.clip(logs, -150, 150))
        bases = np.array(parents)
        level = np.ones(len(values))
        with np.errstate(divide="ignore"):
            doubts = np.where(np.isnan(low), _UNSAMPLED_DOUBT, np.log(ratio / low))
        doubts[np.isnan(high) & ~np.isnan(low)] = np.inf
        for line in lines:
            if len(line) >= 10 and (bases[line] == BASE).all():  # One base for all: no errors add up.
                yield points[line], measured_trend(values[line])
                continue
            chain = np.concatenate(([BASE], line))
            doubt = doubts[line] + np.where(bases[line] == chain[:-1], 0, doubts[chain[:-1]])
            trend = chained_trend(values[chain], doubt)
            level[chain] = trend.level
            figures[:4, points[line]] *= level[bases[line]]
            yield np.concatenate(([BASE], points[line])), trend
