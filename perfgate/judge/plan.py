"""From the correctness phase's results to the trials to run: each case's profile, metrics and limits."""

from decimal import Decimal
from typing import NamedTuple

import msgspec

from perfgate.common.problems import some
from perfgate.common.units import Direction, dimension
from perfgate.corpus.model import Accept, Bound, Bounds, Case, Compared, Performance, Relation
from perfgate.judge.bounds import allowed_value, tolerance, within, worsen
from perfgate.judge.checks import Check, Trial, trial_key
from perfgate.judge.correctness import Outcome, judge_correctness
from perfgate.judge.inputs import Base, RunInputs
from perfgate.judge.profiles import Offer, misspelled, offers
from perfgate.judge.results import Reason
from perfgate.protocol.messages import Description, MetricInfo, MetricRequest

_ONE = Decimal(1)


class Plan(NamedTuple):
    outcomes: dict[str, Outcome]
    """Each case's standing before anything is measured."""
    trials: list[Trial]
    not_compared: dict[str, Reason]
    judged: int
    """How many sampled checks share the risk of a false failure, across all shards."""


class _Unmeasurable(Exception):
    def __init__(self, code: str, *facts: str) -> None:
        self.outcome = Outcome("error", code, facts)


def measuring_allowed(outcomes: dict[str, Outcome]) -> bool:
    """Nothing is measured unless every selected case that ran is correct."""
    return all(outcome.status == "passed" or outcome.declared_skip for outcome in outcomes.values())


def plan(inputs: RunInputs) -> Plan:
    correctness = {case.id: judge_correctness(case, inputs.head) for case in inputs.cases}
    outcomes, allowed = dict(correctness), measuring_allowed(correctness)
    correct = {case.id: case for case in inputs.cases if correctness[case.id].status == "passed"}
    available = {adapter: offers(inputs, adapter) for adapter in inputs.head.descriptions}
    targets = {
        (name, relation.to)
        for case in inputs.cases
        for name, bounds in (case.performance.profiles.items() if case.performance else ())
        for relation in bounds.relative
    }
    slips = misspelled(inputs)
    trials: list[Trial] = []
    not_compared = {}
    for case in correct.values():
        if case.performance is None or not inputs.options.measure:
            continue
        unasked = not inputs.options.profiles and inputs.base is None
        if inputs.fault and (unasked or not allowed):
            outcomes[case.id] = Outcome("skipped", "run.stopped")
        elif not allowed:
            outcomes[case.id] = Outcome("skipped", "measure.blocked")
        elif slip := next(filter(None, map(slips.get, sorted(case.performance.profiles))), None):
            outcomes[case.id] = Outcome("error", "profile.misspelled", slip)
        elif unasked:
            outcomes[case.id] = Outcome("skipped", "profile.notSelected")
        else:
            try:
                planner = _Planner(inputs, case, case.performance, available[case.adapter], targets)
                checks = planner.own_checks(correct)
                if inputs.base and (reason := planner.why_not_compared(inputs.base)):
                    not_compared[case.id] = reason
                elif inputs.base:
                    checks = planner.base_checks(inputs.base) + checks
            except _Unmeasurable as cause:
                outcomes[case.id] = cause.outcome
            else:
                trials += _group(case, planner.offer, checks, correct)
    sampled = sum(len(trial.checks) for trial in trials if not trial.once)
    shards = inputs.options.shard.count if inputs.options.shard else 1
    return Plan(outcomes, trials, not_compared, max(sampled, 1) * shards)


def _group(case: Case, offer: Offer, checks: list[Check], cases: dict[str, Case]) -> list[Trial]:
    groups: dict[str, list[Check]] = {}
    for check in checks:
        groups.setdefault(trial_key(check), []).append(check)
    return [
        Trial(
            case,
            offer,
            tuple(group),
            case if group[0].kind == "base" else cases.get(group[0].relative_to or ""),
        )
        for group in groups.values()
    ]


def declared(description: Description, advertised: str) -> dict[str, MetricInfo]:
    """The metrics that an adapter says it can measure under one of its profiles."""
    return {
        metric.id: metric
        for metric in description.metrics
        if metric.profiles is None or advertised in metric.profiles
    }


class _Planner:
    """The checks of one correct, measured case."""

    def __init__(
        self,
        inputs: RunInputs,
        case: Case,
        performance: Performance,
        available: list[Offer],
        targets: set[tuple[str, str]],
    ) -> None:
        self.inputs, self.case, self.performance = inputs, case, performance
        self.description = inputs.head.descriptions[case.adapter]
        self.offer = self._choose(available, targets)
        self.declared = declared(self.description, self.offer.advertised)
        self.bounds = performance.profiles.get(self.offer.name, Bounds())

    def _choose(self, available: list[Offer], targets: set[tuple[str, str]]) -> Offer:
        fitting = [offer for offer in available if not offer.misfit]
        for offer in fitting:
            bounds = self.performance.profiles.get(offer.name)
            if bounds and (bounds.metrics or bounds.relative):
                return offer
        for offer in fitting:  # the yardstick of another case's bound needs none of its own
            if (offer.name, self.case.id) in targets:
                return offer
        if self.inputs.base and fitting:
            named = self.performance.metrics.keys()
            able = (each for each in fitting if named <= declared(self.description, each.advertised).keys())
            return next(able, fitting[0])
        reasons = (f"{offer.name}: {offer.misfit or 'the case has no bounds for it'}" for offer in available)
        raise _Unmeasurable("profile.noneApplies", "; ".join(reasons) or "the adapter offers none")

    def own_checks(self, correct: dict[str, Case]) -> list[Check]:
        checks = [self._bound_check(*item) for item in sorted(self.bounds.metrics.items())]
        for relation in self.bounds.relative:
            if relation.to not in correct:
                raise _Unmeasurable("bound.otherCaseMissing", relation.to)
            checks.append(self._relative_check(relation))
        return checks

    def _bound_check(self, name: str, bound: Bound) -> Check:
        info = self._metric(name)
        if self.offer.advertised in info.paired_only:
            raise _Unmeasurable("bound.notPortable", name, self.offer.name)
        if dimension(bound.unit) != dimension(info.unit):
            raise _Unmeasurable("bound.unit", name, bound.unit, info.unit)
        if info.direction == "higher" != bound.direction:
            raise _Unmeasurable("bound.direction", name)
        reference = None if bound.reference is None else Decimal(bound.reference)
        once = info.exact or not self.description.metrics
        return Check(
            "bound", _request(info), bound.unit, bound.direction, allowed_value(bound), reference, once=once
        )

    def _relative_check(self, relation: Relation) -> Check:
        info = self._metric(relation.metric)
        direction: Direction = "higher" if relation.maximum_ratio is None else "lower"
        ratio = Decimal(relation.maximum_ratio or relation.minimum_ratio or 0)
        once = info.exact or not self.description.metrics
        return Check(
            "relative", _request(info), info.unit, direction, ratio, None, once=once, relative_to=relation.to
        )

    def _compared(self) -> list[MetricInfo]:
        """The named metrics or, with none named, the primary one and those with a bound."""
        names = set(self.performance.metrics)
        if not names:
            primary = [metric.id for metric in self.declared.values() if metric.primary]
            names = {*(primary or list(self.declared)[:1]), *self.bounds.metrics}
        if not names:
            names = {name for bounds in self.performance.profiles.values() for name in bounds.metrics}
        if not names:
            raise _Unmeasurable("metric.none")
        return [self._metric(name) for name in sorted(names)]

    def why_not_compared(self, base: Base) -> Reason | None:
        if self.case.id in base.excluded:
            return Reason(code="base.excluded", facts=(base.excluded[self.case.id],))
        outcome = judge_correctness(self.case, base.side)
        if outcome.status == "failed":
            return Reason(code="base.wrong", facts=(outcome.mismatches[0].path,))
        if outcome.status != "passed":
            return Reason(code="base.cannotRun", facts=(" ".join(outcome.facts) or "it was not run",))
        description = base.side.descriptions[self.case.adapter]
        if self.offer.advertised not in description.performance_profiles:
            return Reason(code="base.lacks", facts=(f"profile {self.offer.advertised}",))
        theirs = {metric.id: metric.unit for metric in declared(description, self.offer.advertised).values()}
        for info in self._compared():
            if description.metrics and theirs.get(info.id) != info.unit:
                return Reason(code="base.lacks", facts=(f"{info.id} in {info.unit}",))
        return None

    def base_checks(self, base: Base) -> list[Check]:
        checks = []
        for info in self._compared():
            slack = tolerance(
                self.performance.metrics.get(info.id, Compared()).tolerance,
                self.performance.tolerance,
                self.inputs.options.tolerance,
                self.offer.profile.sampling.tolerance,
            )
            allowed = worsen(_ONE, slack, info.direction)
            check = Check("base", _request(info), info.unit, info.direction, allowed, _ONE, once=info.exact)
            for accept in self._new_accepts(base):
                raised = worsen(_ONE, Decimal(accept.up_to), info.direction)
                if accept.metric == info.id and not within(raised, check.allowed, info.direction):
                    near = worsen(raised, -slack, info.direction)
                    check = check._replace(allowed=raised, near=near, accepted=accept.reason)
            checks.append(check)
        return checks

    def _new_accepts(self, base: Base) -> list[Accept]:
        old = (
            () if self.case.id in base.added else base.performance.get(self.case.id, self.performance).accept
        )
        spent = {_identity(accept) for accept in old}
        return [accept for accept in self.performance.accept if _identity(accept) not in spent]

    def _metric(self, name: str) -> MetricInfo:
        """What is known of a metric. Where the adapter does not say, the case's bounds do."""
        profiles = (self.bounds, *(bounds for _, bounds in sorted(self.performance.profiles.items())))
        bound = next((bounds.metrics[name] for bounds in profiles if name in bounds.metrics), None)
        if name in self.declared:
            info = self.declared[name]
        elif self.description.metrics:
            raise _Unmeasurable("metric.unknown", name, self.offer.name, some(self.declared, 12))
        elif bound:
            info = MetricInfo(id=name, unit=bound.unit)
        else:
            raise _Unmeasurable("metric.noUnit", name)
        # A floor under a declared time or count does not make more of it better.
        open_to_doubt = not self.description.metrics or dimension(info.unit).endswith("/time")
        if bound and bound.direction == "higher" and open_to_doubt:
            return msgspec.structs.replace(info, direction="higher")
        return info


def _request(info: MetricInfo) -> MetricRequest:
    return MetricRequest(id=info.id, unit=info.unit)


def _identity(accept: Accept) -> tuple[str, Decimal, str]:
    """Rewrapping a reason or respelling a number does not make a spent entry new."""
    return accept.metric, Decimal(accept.up_to), " ".join(accept.reason.split())
