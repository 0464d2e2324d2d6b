"""Whether two runs observed the same things.

First the terms are fixed: source bytes, cases, runner, profiles with their limits, and the channels that
count. Only then are observations compared. The code under test, its adapter and the machine may all differ,
so two implementations can be compared on one corpus. No time is ever looked at.
"""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Literal, NamedTuple

import msgspec

from perfgate.common.problems import did_you_mean, error, some
from perfgate.common.record import Json
from perfgate.common.units import decimal_text, dimension
from perfgate.corpus.settings import Profile
from perfgate.judge.plan import plan
from perfgate.protocol.messages import CHANNELS, Observation
from perfgate.report import numbers
from perfgate.report.difference import Difference, first_difference
from perfgate.report.model import Report, runs
from perfgate.report.observed import differences

Outcome = Literal["agree", "mismatch", "not-comparable"]
EXIT_CODES: dict[Outcome, int] = {"agree": 0, "mismatch": 1, "not-comparable": 3}

COUNTS = "counts"
"""The exact metrics. They count only when asked for, since doing less work is no disagreement."""
_MOST = 50
_NOT_RUN: Observation = {"status": "skipped"}


class Agreement(NamedTuple):
    outcome: Outcome
    details: list[str]


def compare(first: Report, second: Report, chosen: Sequence[str] = ()) -> Agreement:
    """Both reports have been replayed. With no channel chosen, all that the adapters report count."""
    for name in chosen:
        if name not in (known := (*CHANNELS, COUNTS)):
            raise error("diff.unknownChannel", f'"{name}" is not a channel. {did_you_mean(name, known)}')
    if obstacles := [*_unusable("A", first), *_unusable("B", second)] or list(_unlike(first, second)):
        return Agreement("not-comparable", obstacles)
    one, other = _observations(first), _observations(second)
    ran = [case.id for case in first.cases if case.id in one or case.id in other]
    pairs = {case: (one.get(case, _NOT_RUN), other.get(case, _NOT_RUN)) for case in ran}
    alike = [pair for pair in pairs.values() if pair[0]["status"] == pair[1]["status"]]
    reported = [{name for pair in alike for name in CHANNELS if name in pair[side]} for side in (0, 1)]
    counts = [_counts(report) if COUNTS in chosen else {} for report in (first, second)]
    for names, counted in zip(reported, counts, strict=True):
        names.update([COUNTS] if counted else [])
    channels = list(dict.fromkeys(chosen)) or sorted(reported[0] | reported[1])
    lacking = [
        f"channels: {side} reports no {name}. Choose those that count with --channel."
        for side, names in zip("AB", reported, strict=True)
        for name in channels
        if name not in names and alike
    ]
    if broken := [case for case, (a, b) in pairs.items() if a["status"] == b["status"] == "error"]:
        lacking.append(f"observations: neither adapter could run {some(broken)}.")
    if lacking or not pairs:
        return Agreement("not-comparable", lacking or ["observations: no case ran."])
    wrong = [{case.id for case in report.cases if case.mismatches} for report in (first, second)]
    found = []
    for case, (a, b) in pairs.items():
        here = [
            *differences(a, b, channels).values(),
            first_difference(counts[0].get(case, {}), counts[1].get(case, {}), COUNTS),
        ]
        if not chosen and not any(here):  # One of them may have gone wrong only while it was timed.
            here = [first_difference(case not in wrong[0], case not in wrong[1], "correct")]
        found += [_line(case, each) for each in here if each]
    scope = f"{numbers.counted(len(pairs), 'case')}, on {', '.join(['status', *channels])}"
    more = [f"… and {len(found) - _MOST:,} more"] if len(found) > _MOST else []
    return Agreement("mismatch" if found else "agree", [*found[:_MOST], *more, f"compared {scope}"])


def _line(subject: str, difference: Difference) -> str:
    in_first, in_second = difference.shown()
    return f"{subject}: {difference.path} is {in_first} in A, and {in_second} in B"


def _unusable(side: str, report: Report) -> Iterator[str]:
    if not runs(report.inputs):
        yield f"observations: {side} is imported, and holds none."
    elif any(run.fault for run in runs(report.inputs)):
        yield f"observations: the run of {side} stopped early."


def _unlike(first: Report, second: Report) -> Iterator[str]:
    for (what, one), other in zip(_terms(first).items(), _terms(second).values(), strict=True):
        if difference := first_difference(one, other):
            yield _line(what, difference)
    used = {case.id: case.performance.profile for case in first.cases if case.performance}
    for case in second.cases:
        if case.performance and used.get(case.id, case.performance.profile) != case.performance.profile:
            yield _line("profile", Difference(case.id, used[case.id], case.performance.profile))
            return


def _terms(report: Report) -> dict[str, Json]:
    """Configuration is left out of the source, as it says which implementation to run."""
    run = runs(report.inputs)[0]
    used = {*run.options.profiles, *(case.performance.profile for case in report.cases if case.performance)}
    profiles = {
        name: msgspec.structs.replace(profile, description="")
        for name, profile in sorted(run.profiles.items())
        if name in used and profile != Profile()
    }
    return {
        "source": {
            "sourceDocuments": {
                path: digest for path, digest in report.source_documents.items() if not path.endswith(".toml")
            },
        },
        "selection": {
            "cases": {
                case.id: {"input": case.input, **case.directives}
                for each in runs(report.inputs)
                for case in each.cases
            },
        },
        "runner": {"runner": run.runner, "rule": run.rule},
        "profile": {
            "selected": ", ".join(run.options.profiles),
            "timeoutSeconds": run.options.timeout_seconds,
            "profiles": msgspec.to_builtins(profiles),
        },
    }


def _observations(report: Report) -> dict[str, Observation]:
    return {
        case: observed
        for run in runs(report.inputs)
        for case, observed in run.head.observations.items()
        if observed["status"] != "skipped"
    }


def _counts(report: Report) -> dict[str, dict[str, str]]:
    """By case and metric: the readings that the adapter declares to be the same on every run."""
    found: dict[str, dict[str, str]] = {}
    for run in runs(report.inputs):
        for trial in plan(run).trials:
            exact = {it.id for it in run.head.descriptions[trial.case.adapter].metrics if it.exact}
            samples = run.samples.get(trial.case.id, {}).get(trial.key)
            for metric in (check.metric for check in trial.checks):
                if samples and samples.rounds and metric.id in exact and "time" not in dimension(metric.unit):
                    value = decimal_text(Decimal(samples.rounds[0].subject[metric.id]))
                    found.setdefault(trial.case.id, {})[metric.id] = f"{value} {metric.unit}"
    return found
