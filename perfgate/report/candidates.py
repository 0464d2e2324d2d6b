"""Candidates for review: the references and snapshots that a report's observations would give a suite."""

from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from msgspec.structs import replace

from perfgate.common.problems import PerfgateError, Problem, did_you_mean, error, some
from perfgate.common.units import convert, decimal_text, dimension, normal, parse
from perfgate.corpus.edits import Revision, revised
from perfgate.corpus.model import Bound, Bounds, Case, Compared, Performance
from perfgate.corpus.suite import Suite
from perfgate.judge import oracle
from perfgate.judge.bounds import allowed_value, tolerance, within
from perfgate.judge.inputs import RunInputs
from perfgate.judge.plan import declared
from perfgate.judge.profiles import Offer, offers
from perfgate.judge.results import CaseResult, MetricResult
from perfgate.protocol.messages import Description, MetricInfo, Observation
from perfgate.report.model import Report, runs

_NO_LIMIT = "1" + "0" * 40
"""Past every value that the protocol admits."""


def received(suite: Suite, names: Sequence[str], report: Report) -> dict[str, Revision]:
    """What the report observed for these cases, provided that it ran this very suite."""
    if report.status == "error" or not runs(report.inputs):
        what = "ended in an error" if runs(report.inputs) else "was imported"
        raise error("received.notEvidence", f"The report {what}, so it gives no candidate. Run the gate.")
    if suite.path not in report.source_documents:
        message = f"The report did not run this suite. {did_you_mean(suite.path, report.source_documents)}"
        raise error("received.otherSource", message, suite.path)
    if report.source_documents[suite.path] != suite.sha256:
        raise error(
            "received.staleSource", "It has changed since the report was made. Run again.", suite.path
        )
    written = {case.id: case for case in suite.cases}
    ran = {case.id: (case, run) for run in runs(report.inputs) for case in run.cases}
    results = {result.id: result for result in report.cases}
    revisions: dict[str, Revision] = {}
    problems: list[Problem] = []
    for name in dict.fromkeys(names):
        try:
            if name not in written:
                message = f'This suite has no case "{name}". {did_you_mean(name, written)}'
                raise error("received.unknownCase", message, suite.path)
            if name not in ran:
                raise _refusal(written[name], "notRun", "is not in the report. Run it.")
            case, run = ran[name]
            if case.performance != written[name].performance:
                raise _refusal(written[name], "staleSource", "had other bounds in the report. Run again.")
            revisions[name] = _candidate(case, results[name], run.head.observations.get(name, {}))
        except PerfgateError as cause:
            problems += cause.problems
    if problems:
        raise PerfgateError(problems)
    return revisions


def _refusal(case: Case, code: str, predicate: str) -> PerfgateError:
    return error(f"received.{code}", f"{case.id} {predicate}", case.path, case.line)


def _candidate(case: Case, result: CaseResult, observation: Observation) -> Revision:
    if result.status not in ("passed", "failed"):
        raise _refusal(case, "undecided", f"is {result.status} ({result.code}), which gives no candidate.")
    snapshots = {}
    for step, texts in oracle.snapshots(case, observation).items():
        text, *others = texts
        if text is None or others:
            raise _refusal(case, "wrongResult", "gave no single UTF-8 text for its snapshot. Fix that first.")
        snapshots[step] = text
    wrong = oracle.check(revised(case, Revision(snapshots=snapshots)), observation)
    if wrong := wrong or (result.mismatches if result.code == "correctness.timedMismatch" else ()):
        paths = some(mismatch.path for mismatch in wrong)
        raise _refusal(
            case, "wrongResult", f"is wrong at {paths}, which no new snapshot mends. Fix that first."
        )
    profile = result.performance.profile if result.performance else ""
    authored = (case.performance or Performance()).profiles.get(profile, Bounds()).metrics
    bounds = {
        name: replace(authored[name], reference=_reference(metric))
        for name, metric in _bound_results(result).items()
        if authored[name].reference is not None
    }
    if not bounds and not snapshots:
        remedy = "`perfgate baseline` adds first references."
        raise _refusal(case, "nothing", f"has no snapshot, and the report measured no reference. {remedy}")
    return Revision(profile, bounds, snapshots)


def _bound_results(result: CaseResult) -> dict[str, MetricResult]:
    metrics = result.performance.metrics if result.performance else {}
    return {
        name: each
        for name, metric in metrics.items()
        for each in (metric, *metric.also)
        if each.kind == "bound"
    }


def _reference(metric: MetricResult) -> str:
    """An exact reading as it is, and an estimate to four digits."""
    value = Decimal(metric.measured)
    return decimal_text(value if metric.rounds is None else Decimal(f"{value:.3e}"))


class Wanted(NamedTuple):
    """The references that `baseline` sets out to measure, under the one selected profile."""

    bounds: dict[str, dict[str, Bound]]
    """By case. A bound with no reference is a first one."""
    left_out: dict[str, str]
    """Measured cases that get none, with the reason."""


def wanted(inputs: RunInputs, asked: Collection[str], flag: str | None) -> Wanted:
    found = Wanted({}, {})
    available = {adapter: offers(inputs, adapter)[0] for adapter in inputs.head.descriptions}
    for case in inputs.cases:
        if not case.performance or case.id not in asked:
            continue
        offer = available[case.adapter]
        own = case.performance.profiles.get(offer.name, Bounds()).metrics
        if offer.misfit:
            found.left_out[case.id] = offer.misfit
        elif bounds := {name: bound for name, bound in own.items() if bound.reference is not None}:
            found.bounds[case.id] = bounds
        elif own:
            found.left_out[case.id] = "its bounds are limits without a reference"
        elif bounds := _first_bounds(case.performance, inputs.head.descriptions[case.adapter], offer, flag):
            found.bounds[case.id] = bounds
        else:
            found.left_out[case.id] = "the adapter has no primary or exact metric that this profile can bound"
    return found


def _first_bounds(
    performance: Performance, description: Description, offer: Offer, flag: str | None
) -> dict[str, Bound]:
    """For the named or primary metrics, and those that other profiles bound; failing that, exact ones."""
    models = {name: bound for each in performance.profiles.values() for name, bound in each.metrics.items()}
    metrics = declared(description, offer.advertised)
    if not description.metrics:
        metrics = {
            name: MetricInfo(id=name, unit=b.unit, direction=b.direction) for name, b in models.items()
        }
    primary = [name for name, info in metrics.items() if info.primary] or list(metrics)[:1]
    able = {name: m for name, m in metrics.items() if parse(m.unit) and offer.advertised not in m.paired_only}
    names = [name for name in (*(performance.metrics or primary), *models) if name in able]
    bounds = {}
    for name in names or [name for name, info in able.items() if info.exact]:
        blank = Bound(unit=normal(able[name].unit), direction=able[name].direction)
        model = models.get(name, blank)
        if dimension(model.unit) != dimension(blank.unit):
            model = blank
        if model.tolerance_absolute and not (flag or model.tolerance_relative):
            bounds[name] = replace(model, reference=None, maximum=None, minimum=None)
            continue
        own = performance.metrics.get(name, Compared()).tolerance
        slack = tolerance(
            flag, model.tolerance_relative, own, performance.tolerance, offer.profile.sampling.tolerance
        )
        bounds[name] = replace(blank, direction=model.direction, tolerance_relative=decimal_text(slack))
    return bounds


def unbounded(inputs: RunInputs, plan: Wanted) -> tuple[Case, ...]:
    """The cases with limits that nothing exceeds, so that the gate takes each reading and refuses none."""
    (profile,), bounds = inputs.options.profiles, plan.bounds

    def opened(bound: Bound) -> Bound:
        if bound.direction == "higher":
            return Bound(unit=bound.unit, direction="higher", minimum="0")
        return Bound(unit=bound.unit, maximum=_NO_LIMIT)

    def provisional(case: Case) -> Performance | None:
        if not case.performance or case.id not in bounds:
            return None
        metrics = {name: opened(bound) for name, bound in bounds[case.id].items()}
        return replace(case.performance, profiles={profile: Bounds(metrics=metrics)})

    return tuple(replace(case, performance=provisional(case)) for case in inputs.cases)


def measured(plan: Wanted, report: Report) -> dict[str, Revision]:
    """The wanted bounds, with the references that a run of the `unbounded` cases gave."""
    revisions = {}
    for result in report.cases:
        if result.performance:
            bounds = {}
            for name, metric in _bound_results(result).items():
                bound = plan.bounds[result.id][name]
                new = replace(bound, reference=_reference(metric))
                bounds[name] = _readable(new) if bound.reference is None else new
            revisions[result.id] = Revision(result.performance.profile, bounds)
    return revisions


def doubts(revisions: Mapping[str, Revision], report: Report) -> list[str]:
    """The estimates whose interval reaches past what their own bound allows."""
    found = []
    for result in report.cases:
        for name, metric in _bound_results(result).items():
            bound = revisions[result.id].bounds[name]
            if metric.interval and (bound.tolerance_relative or bound.tolerance_absolute):
                edge = metric.interval[bound.direction == "lower"] or _NO_LIMIT
                allowed = allowed_value(replace(bound, maximum=None, minimum=None))
                if not within(convert(Decimal(edge), metric.unit, bound.unit), allowed, bound.direction):
                    remedy = "Widen the tolerance, or measure on a quieter machine."
                    found.append(f"{result.id}: {name} is less certain than its tolerance. {remedy}")
    return found


def _readable(bound: Bound) -> Bound:
    """A first bound on time, in the unit that people would choose."""
    _, slash, per = bound.unit.partition("/")
    if dimension(bound.unit) in ("time", "time/iteration") and not bound.tolerance_absolute:
        for unit in (f"{base}{slash}{per}" for base in ("s", "ms", "us", "ns")):
            if (value := convert(Decimal(bound.reference or 0), bound.unit, unit)) >= 1:
                return replace(bound, unit=unit, reference=decimal_text(value))
    return bound
