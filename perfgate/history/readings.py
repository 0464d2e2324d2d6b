"""What one report adds to history: a run, and one reading for each series that it has a point in. Pure.

A reading's label says which series it belongs to and under which conditions it was taken. Readings are
comparable only if their conditions are equal.
"""

import math
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from perfgate.common import units
from perfgate.common.record import Closed, canonical, sha256
from perfgate.common.units import Direction
from perfgate.history.views import CaseView, GateView, ImportedView, MergedView, ReportView, machine_text
from perfgate.judge.results import EXIT_CODES, MetricResult, PerformanceResult, Status

RATIO = "ratio"
"""The unit of a value that is a multiple of another."""
STATUSES = tuple(EXIT_CODES)
FIGURES = ("value", "low", "high", "allowed", "used", "status")
"""`used` is the share of an authored bound's room that the value takes. What is absent is NaN."""

Conditions = tuple[tuple[str, str], ...]
Figures = tuple[float, float, float, float, float, float]


class Label(NamedTuple):
    case: str
    metric: str
    profile: str
    kind: Literal["measured", "exact", "paired"]
    unit: str
    direction: Direction
    conditions: Conditions
    former_ids: tuple[str, ...] = ()


class Run(Closed, frozen=True, kw_only=True):
    name: str
    """The digest that the report's file is named by."""
    kind: Literal["run", "merged", "imported"]
    status: Status
    time: float
    """Seconds since 1970."""
    commit: str | None
    branch: str | None
    dirty: bool
    base_commit: str | None
    tree: str | None
    base_tree: str | None
    shards: tuple[str, ...]
    """Digests that a shard's own report and the merged one share."""
    setting: dict[str, str]
    """What may explain a step, though it makes no numbers incomparable."""


def run_of(name: str, report: ReportView) -> Run:
    context, gates = report.context, report.gates
    time = datetime.fromisoformat(context.time)
    imported = isinstance(report.inputs, ImportedView)
    setting = {"machine": "; ".join(sorted({machine_text(gate.machine) for gate in gates}))}
    for gate in gates:
        for adapter, description in gate.head.descriptions.items():
            setting[f"version of {adapter}"] = description.implementation.version
            setting[f"profiles of {adapter}"] = " ".join(description.performance_profiles)
    return Run(
        name=name,
        kind="imported" if imported else "merged" if isinstance(report.inputs, MergedView) else "run",
        status=report.status,
        time=max(0, min(time.replace(tzinfo=time.tzinfo or UTC).timestamp(), 2.5e11)),
        commit=context.commit,
        branch=context.branch,
        dirty=context.dirty,
        base_commit=context.base_commit,
        tree=gates[0].head.tree if gates else None,
        base_tree=gates[0].base.side.tree if gates and gates[0].base else None,
        shards=tuple(_shard_digest(gate) for gate in gates if gate.is_shard),
        setting=setting,
    )


def _shard_digest(gate: GateView) -> str:
    return sha256(b"".join((f"{gate.seed} {gate.head.tree}".encode(), gate.options.shard, gate.samples)))


def readings_of(report: ReportView) -> Iterator[tuple[Label, Figures]]:
    """Raises ValueError for a number that no run can have produced."""
    # The time that a wrong result took says nothing about the code's speed.
    results = {
        case.id: case.performance
        for case in report.cases
        if case.performance and case.status != "error" and not case.mismatches
    }
    if isinstance(report.inputs, ImportedView):
        facts = {"tool": report.inputs.format, **report.inputs.environment}
        conditions = tuple((k, v if isinstance(v, str) else canonical(v).decode()) for k, v in facts.items())
        for case, result in results.items():
            for metric, check in result.metrics.items():
                label = Label(
                    case, metric, result.profile, "measured", check.unit, check.direction, conditions
                )
                yield label, _absolute(check)
    for gate in report.gates:
        reader = _Gate(gate)
        for source in gate.cases:
            if source.id in results:
                yield from reader.readings(source, results[source.id])


class _Gate:
    def __init__(self, gate: GateView) -> None:
        self.descriptions = gate.head.descriptions
        self.machine = (("machine", machine_text(gate.machine)),)
        self.compares = gate.base is not None and not gate.base.self_check
        self.workloads = {case.id: _workload(case) for case in gate.cases}
        self.declared = {
            (adapter, info.id): info for adapter, said in self.descriptions.items() for info in said.metrics
        }

    def readings(self, case: CaseView, result: PerformanceResult) -> Iterator[tuple[Label, Figures]]:
        described = self.descriptions.get(case.adapter)
        anywhere: Conditions = (
            ("workload", self.workloads[case.id]),
            ("implementation", described.implementation.id if described else case.adapter),
        )
        here = (*anywhere, ("advertised profile", result.advertised))
        former = case.former_ids
        for metric, first in result.metrics.items():
            info = self.declared.get((case.adapter, metric))
            checks = {check.relative_to or check.kind: check for check in (first, *first.also)}
            ratios_only = info is not None and result.advertised in info.paired_only
            exact = info is not None and info.exact and not ratios_only
            if not ratios_only:
                check = checks.get("bound") or checks.get("base") or first
                portable = result.advertised == "portable" and "time" not in units.dimension(check.unit)
                conditions = here if portable else here + self.machine
                kind: Literal["exact", "measured"] = "exact" if exact else "measured"
                label = Label(case.id, metric, result.profile, kind, check.unit, check.direction, conditions)
                yield (label._replace(former_ids=former) if former else label), _absolute(check)
            for check in checks.values():
                if check.kind == "bound" or not (_number(check.reference) > 0 < _number(check.measured)):
                    continue
                if check.relative_to:
                    name = f"{metric} / {check.relative_to}"
                    both = (*here, ("other workload", self.workloads.get(check.relative_to, "")))
                    kind = "exact" if exact else "measured"
                    yield (
                        Label(case.id, name, result.profile, kind, RATIO, check.direction, both, former),
                        _ratio(check),
                    )
                elif self.compares and not exact:
                    yield (
                        Label(
                            case.id,
                            metric,
                            result.profile,
                            "paired",
                            RATIO,
                            check.direction,
                            anywhere,
                            former,
                        ),
                        _ratio(check),
                    )


def _workload(case: CaseView) -> str:
    """A discovered case's input only says where its harness finds it, and that moves with a rename."""
    return sha256(b"\n".join((b"" if case.discovered else case.input, case.directives)))[:8]


def _number(text: str | None) -> float:
    if text is None:
        return math.nan
    if not 0 <= (number := float(text)) < math.inf:
        raise ValueError(f"{text[:40]} is not a finite, non-negative number")
    return 0 if number < 1e-70 else min(number, 1e70)  # A ratio of ratios must stay finite.


def _absolute(check: MetricResult) -> Figures:
    value, status = _number(check.measured), STATUSES.index(check.status)
    if check.kind != "bound":  # Its interval is about the ratio, and leaves out the machine's own noise.
        return value, math.nan, math.nan, _number(check.allowed), math.nan, status
    low, high = check.interval or (None, None)
    allowed = _number(check.allowed)
    used = _used(value, _number(check.reference), allowed, check.direction)
    return value, _number(low), _number(high), allowed, used, status


def _ratio(check: MetricResult) -> Figures:
    other = _number(check.reference)
    low, high = check.interval or (None, None)
    value, allowed = _number(check.measured) / other, _number(check.allowed) / other
    used = _used(value, math.nan, allowed, check.direction) if check.relative_to else math.nan
    return value, _number(low) / other, _number(high) / other, allowed, used, STATUSES.index(check.status)


def _used(value: float, reference: float, allowed: float, direction: Direction) -> float:
    """0 at the reference and 1 at the bound. With no reference on the good side, 0 is 20% from the bound."""
    sign = 1 if direction == "lower" else -1
    room = sign * (allowed - reference)
    if room == 0 or allowed == 0:  # Pinned on purpose, so it is never "near".
        return 2 if sign * (value - allowed) > 0 else 0
    return 1 + sign * (value - allowed) / (room if room > 0 else allowed / 5)
