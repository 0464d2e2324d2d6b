"""A check is one question about one metric; a trial is the checks that the same slices answer."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Literal, NamedTuple

import msgspec

from perfgate.common.units import EXACT, Direction, convert, decimal_text, rounded
from perfgate.corpus.model import Case
from perfgate.judge.bounds import within
from perfgate.judge.inputs import Round
from perfgate.judge.profiles import Offer
from perfgate.judge.results import MetricResult, Status
from perfgate.judge.sequential import UNPAIRED, Question, Tally, exp, log
from perfgate.protocol.messages import MeasurementRequest, MetricRequest

Kind = Literal["base", "bound", "relative"]


class Check(NamedTuple):
    """For a `bound` the three values are in `unit`; otherwise they are multiples of the other arm."""

    kind: Kind
    metric: MetricRequest
    """What the adapter is asked for."""
    unit: str
    direction: Direction
    allowed: Decimal
    reference: Decimal | None
    """No change."""
    near: Decimal | None = None
    """The value to rule out before failing, if it is not the reference."""
    once: bool = False
    """One reading is judged, without statistics."""
    relative_to: str | None = None
    accepted: str | None = None


class Trial(NamedTuple):
    case: Case
    offer: Offer
    checks: tuple[Check, ...]
    other: Case | None
    """The case that the other arm runs: the same one on the base, or the one that it is bound to."""

    @property
    def kind(self) -> Kind:
        return self.checks[0].kind

    @property
    def once(self) -> bool:
        return self.checks[0].once

    @property
    def key(self) -> str:
        return trial_key(self.checks[0])

    @property
    def arms(self) -> tuple[Case, ...]:
        return (self.case, self.other) if self.other else (self.case,)

    def side(self, arm: int) -> str:
        return "base" if arm and self.kind == "base" else "head"

    def measurement(self, iterations: int, warmup: int) -> MeasurementRequest:
        """All that an adapter learns of a trial."""
        metrics = tuple(dict.fromkeys(check.metric for check in self.checks))
        return MeasurementRequest(
            profile=self.offer.advertised, iterations=iterations, warmup_iterations=warmup, metrics=metrics
        )


def trial_key(check: Check) -> str:
    return check.kind + (f":{check.relative_to}" if check.relative_to else "") + "+once" * check.once


class Evidence:
    """What a sampled trial's rounds have shown so far. The live loop and a replay both feed one."""

    def __init__(self, trial: Trial, judged: int, rounds: Sequence[Round] = ()) -> None:
        """Rounds after the stop count for nothing."""
        self.trial = trial
        self.tallies = [Tally(_question(check, judged)) for check in trial.checks]
        for taken in rounds:
            self.add(taken)
            if self.decided:
                break

    def add(self, taken: Round) -> None:
        for check, tally in zip(self.trial.checks, self.tallies, strict=True):
            subject, other = taken.subject[check.metric.id], taken.other.get(check.metric.id, "")
            tally.add(list(map(float, subject.split())), list(map(float, other.split())))

    @property
    def decided(self) -> bool:
        decisions = {tally.decision for tally in self.tallies}
        return "failed" in decisions or decisions == {"passed"}

    @property
    def wants_long_round(self) -> bool:
        return any(tally.decision == "inconclusive" and not tally.even for tally in self.tallies)


def judge_trial(trial: Trial, rounds: Sequence[Round], judged: int) -> list[MetricResult]:
    """One result for each check."""
    if trial.once:
        return [_judge_once(check, rounds[0]) for check in trial.checks]
    evidence = Evidence(trial, judged, rounds)
    return [_judge_sampled(*pair) for pair in zip(trial.checks, evidence.tallies, strict=True)]


def _question(check: Check, judged: int) -> Question:
    scale = float(convert(Decimal(1), check.unit, check.metric.unit))
    sign = 1 if check.direction == "lower" else -1
    allowed = near = far = float(check.allowed)
    unchanged = check.reference if check.near is None else check.near
    if unchanged is not None and within(unchanged, check.allowed, check.direction):
        near = float(unchanged)
        far = max(2 * allowed - near, allowed / 2)
    near, allowed, far = (sign * log(value * scale) for value in (near, allowed, far))
    return Question(near, allowed, far, sign, judged, **(UNPAIRED if check.kind == "bound" else {}))


def _judge_once(check: Check, taken: Round) -> MetricResult:
    measured = convert(Decimal(taken.subject[check.metric.id]), check.metric.unit, check.unit)
    reference, allowed = check.reference, check.allowed
    if check.kind != "bound":
        reference = Decimal(taken.other[check.metric.id])
        allowed = EXACT.multiply(reference, allowed)
    status: Status = "passed" if within(measured, allowed, check.direction) else "failed"
    improved = check.reference is not None and not within(reference or Decimal(0), measured, check.direction)
    return _result(check, status, measured, reference, allowed, improved)


def _judge_sampled(check: Check, tally: Tally) -> MetricResult:
    series, question = tally.series, tally.question
    scale = float(convert(Decimal(1), check.metric.unit, check.unit))

    def shown(value: float) -> Decimal:
        return rounded(exp(series.level + question.sign * value) * scale)

    reference, allowed = check.reference, check.allowed
    if check.kind != "bound":
        reference = shown(0)
        allowed = rounded(float(EXACT.multiply(reference, allowed)))
    half = series.half_width(question.risk, series.rounds)
    low, high = sorted((shown(series.mean - half), shown(series.mean + half)))
    improved = False
    if check.reference is not None:  # surely better, and by as much as it may be worse
        unchanged = question.sign * log(float(check.reference) / scale)
        improved = (
            series.mean + half < unchanged and unchanged - series.mean > question.far - question.allowed
        )
    return msgspec.structs.replace(
        _result(check, tally.decision, shown(series.mean), reference, allowed, improved),
        interval=(decimal_text(low), decimal_text(high) if half < 100 else None),
        rounds=series.rounds,
        statistic="median" if tally.even else "mean",
        rounds_needed=tally.rounds_needed() if tally.decision == "inconclusive" else None,
    )


def _result(
    check: Check,
    status: Status,
    measured: Decimal,
    reference: Decimal | None,
    allowed: Decimal,
    improved: bool,
) -> MetricResult:
    return MetricResult(
        kind=check.kind,
        status=status,
        passed=status == "passed",
        unit=check.unit,
        measured=decimal_text(measured),
        reference=None if reference is None else decimal_text(reference),
        allowed=decimal_text(allowed),
        direction=check.direction,
        improved=improved and status == "passed",
        relative_to=check.relative_to,
        accepted=check.accepted,
    )
