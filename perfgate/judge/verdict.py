"""From a run's inputs to its verdict. Live runs, observation files and replays all end here."""

from collections.abc import Sequence

from msgspec.structs import replace

from perfgate.common.problems import some
from perfgate.common.units import dimension
from perfgate.corpus.model import Case
from perfgate.judge.changes import weakenings
from perfgate.judge.checks import Trial, judge_trial
from perfgate.judge.correctness import Outcome, judge_observation
from perfgate.judge.inputs import ImportedCase, ImportedInputs, Inputs, MergedInputs, RunInputs, Samples
from perfgate.judge.plan import Plan, plan
from perfgate.judge.profiles import defined, undefined
from perfgate.judge.results import (
    SEVERITY,
    CaseResult,
    MetricResult,
    PerformanceResult,
    Reason,
    Status,
    Verdict,
    worst,
)
from perfgate.judge.sequential import RULE

_FAILURES = {
    "base": "performance.regression",
    "bound": "performance.bound",
    "relative": "performance.relative",
}


def conclude(inputs: Inputs) -> Verdict:
    if isinstance(inputs, ImportedInputs):
        cases = tuple(_imported(case, inputs.format) for case in inputs.cases)
        return Verdict(
            status="skipped", cases=cases, reason=Reason(code="run.imported", facts=(inputs.format,))
        )
    runs = inputs.shards if isinstance(inputs, MergedInputs) else (inputs,)
    results = [result for run in runs for result in _judge_cases(run)]
    reason = next(filter(None, map(_broken, runs)), None)
    if isinstance(inputs, MergedInputs):
        selection = runs[0].options.shard.selection if runs and runs[0].options.shard else ()
        order = {name: position for position, name in enumerate(selection)}
        results.sort(key=lambda result: order.get(result.id, 0))
        if tuple(result.id for result in results) != selection:
            reason = Reason(code="shard.incomplete")
    status = worst(result.status for result in results if not result.declared_skip)
    unreached = any(result.code == "performance.notReached" for result in results)
    if reason is None and status in ("passed", "inconclusive") and not unreached:
        reason = _hollow(runs, results, whole=isinstance(inputs, MergedInputs) or not runs[0].options.shard)
    if reason:
        status = "skipped" if reason.code == "run.nothingRan" else "error"
    changes = tuple(dict.fromkeys(change for run in runs for change in weakenings(run)))
    return Verdict(status=status, cases=tuple(results), reason=reason, changes=changes)


def _broken(run: RunInputs) -> Reason | None:
    if run.rule != RULE:
        return Reason(code="run.unknownRule", facts=(run.rule,))
    if run.fault:
        return Reason(code=run.fault.code, facts=(run.fault.message,))
    if run.cases and (names := undefined(run)):
        known = defined(run.profiles, run.head.descriptions.values())
        return Reason(code="profile.unknown", facts=(names[0], *sorted(known)))
    return None


def _hollow(runs: Sequence[RunInputs], results: Sequence[CaseResult], *, whole: bool) -> Reason | None:
    """Why a run in which nothing failed has still not checked what was asked."""
    if whole and all(result.declared_skip for result in results):
        return Reason(code="run.nothingRan" if results else "selection.empty")
    compared = any(
        each.kind == "base"
        for result in results
        for metric in (result.performance.metrics.values() if result.performance else ())
        for each in (metric, *metric.also)
    )
    base = runs[0].base
    # A shard may happen to hold new cases only; `merge` judges the whole.
    if (
        base
        and not compared
        and (whole or any(each.not_compared and each.id not in base.added for each in results))
    ):
        return Reason(code="base.nothingCompared")
    return None


def _judge_cases(run: RunInputs) -> list[CaseResult]:
    planned = plan(run)
    trials: dict[str, list[Trial]] = {}
    for trial in planned.trials:
        trials.setdefault(trial.case.id, []).append(trial)
    faulted = set(run.fault.cases if run.fault else ())
    return [
        _judge_case(run, planned, case, trials.get(case.id, []), case.id in faulted) for case in run.cases
    ]


def _judge_case(run: RunInputs, planned: Plan, case: Case, trials: list[Trial], faulted: bool) -> CaseResult:
    outcomes = [planned.outcomes[case.id]]
    if run.fault and faulted:
        outcomes = [Outcome("error", run.fault.code, (run.fault.message,))]
    if outcomes[0].declared_skip and run.base and case.id in run.base.ran:
        outcomes = [Outcome("skipped", "skip.new", outcomes[0].facts)]
    not_compared = planned.not_compared.get(case.id)
    metrics: dict[str, list[MetricResult]] = {}
    for trial in trials:
        samples = run.samples.get(case.id, {}).get(trial.key)
        if samples and (samples.wrong or samples.other_wrong):
            wrong = _timed_outcome(trial, samples)
            if trial.kind == "base" and not samples.wrong and wrong.status == "failed":
                not_compared = Reason(code="base.wrong", facts=wrong.facts[1:])
            else:
                outcomes.append(wrong)
        elif samples and samples.rounds:
            results = judge_trial(trial, samples.rounds, planned.judged)
            for check, result in zip(trial.checks, results, strict=True):
                metrics.setdefault(check.metric.id, []).append(result)
                outcomes.append(_outcome(check.metric.id, result, samples, stopped=run.fault is not None))
        elif run.fault:
            outcomes.append(Outcome("skipped", "run.stopped"))
        elif samples:
            outcomes.append(Outcome("inconclusive", "performance.notReached"))
        else:
            outcomes.append(Outcome("skipped", "measure.missing"))
    outcome = max(outcomes, key=lambda each: SEVERITY[each.status])
    return CaseResult(
        id=case.id,
        status=outcome.status,
        code=outcome.code,
        facts=outcome.facts,
        mismatches=outcome.mismatches,
        declared_skip=outcome.declared_skip,
        not_compared=not_compared,
        performance=_performance(trials[0].offer.name, trials[0].offer.advertised, metrics)
        if metrics
        else None,
    )


def _timed_outcome(trial: Trial, samples: Samples) -> Outcome:
    """Of a trial that a timed iteration's result ended."""
    case = trial.arms[0 if samples.wrong else -1]
    outcome = judge_observation(case, samples.wrong or samples.other_wrong or {}, timed=True)
    if outcome.status == "passed":
        return Outcome("error", "measure.unjudged")
    if samples.wrong:
        return outcome
    cause = some([*outcome.facts, *(mismatch.path for mismatch in outcome.mismatches)])
    return Outcome(
        outcome.status, "measure.otherArm", ("the base" if trial.kind == "base" else case.id, cause)
    )


def _outcome(metric: str, result: MetricResult, samples: Samples, *, stopped: bool) -> Outcome:
    sampled_time = result.rounds is not None and dimension(result.unit).startswith("time")
    if sampled_time and result.kind != "bound" and result.measured == "0":
        return Outcome("error", "measure.zero", (metric, str(samples.iterations[0])))
    if result.status == "failed":
        return Outcome("failed", _FAILURES[result.kind], (metric,))
    if result.status == "inconclusive" and stopped:
        return Outcome("skipped", "run.stopped")
    if result.status == "inconclusive":
        return Outcome("inconclusive", "performance.inconclusive", (metric,))
    return Outcome("passed")


def _performance(profile: str, advertised: str, metrics: dict[str, list[MetricResult]]) -> PerformanceResult:
    deciding = {}
    for name, results in metrics.items():
        first, *others = sorted(results, key=lambda result: -SEVERITY[result.status])
        deciding[name] = replace(first, also=tuple(others))
    return PerformanceResult(profile=profile, advertised=advertised, metrics=deciding)


def _imported(case: ImportedCase, tool: str) -> CaseResult:
    status: Status = "skipped"
    metrics = {
        name: [
            MetricResult(
                kind="imported",
                status=status,
                passed=False,
                unit=metric.unit,
                measured=metric.value,
                reference=None,
                allowed=None,
                direction=metric.direction,
            )
        ]
        for name, metric in case.metrics.items()
    }
    return CaseResult(
        id=case.id,
        status=status,
        code="import.unchecked" if case.missing is None else "import.noResult",
        facts=() if case.missing is None else (case.missing,),
        mismatches=(),
        performance=_performance("imported", tool, metrics) if metrics else None,
    )
