"""Live replay: send a report's correctness requests again, to expose an input that no request holds.

The first run repeats the recorded conditions, so what differs there comes from a clock, a random source
or leftover state. Further runs change the adapter's seed variables, which exposes hash order.
"""

from collections.abc import Iterator, Sequence

from perfgate.common.problems import Problem, error
from perfgate.common.record import canonical
from perfgate.corpus.model import Case
from perfgate.driver.adapter import CONSTANT_SEED
from perfgate.driver.gate import opened
from perfgate.driver.gathering import Gate
from perfgate.driver.ledger import kept
from perfgate.driver.options import RunRequest
from perfgate.driver.project import Project
from perfgate.protocol.messages import CHANNELS, Observation
from perfgate.report.model import Report, runs
from perfgate.report.observed import differences

_OTHER_SEEDS = range(CONSTANT_SEED + 1, CONSTANT_SEED + 6)
"""Even a set of two keeps its order under all five only once in 32 times."""


def rerun(project: Project, report: Report, name: str) -> list[Problem]:
    """One problem for each case and channel that is not observed as the report has it."""
    parts = runs(report.inputs)
    recorded = {case: seen for run in parts for case, seen in run.head.observations.items()}
    cases = tuple(case for run in parts for case in run.cases if case.id in recorded)
    if not cases:
        raise error("replay.nothing", "It holds no observation, so there is nothing to run again.", name)
    options = parts[0].options
    with opened(
        project, RunRequest(profiles=options.profiles, timeout_seconds=options.timeout_seconds)
    ) as gate:
        same_code = gate.working.digest == parts[0].head.tree
        code = "replay.hiddenInput" if same_code else "replay.otherCode"
        problems: dict[tuple[str, str], Problem] = {}
        for cause, observed in _observe(gate, cases):
            if not same_code:
                cause = "The source tree has changed since, so check out the report's commit and try again."
            for case, seen in observed.items():
                for channel, difference in differences(recorded[case], seen, CHANNELS).items():
                    before, now = difference.shown()
                    message = f"{case}: {difference.path} was {before}, and is now {now}. {cause}"
                    problems.setdefault((case, channel), Problem(code=code, message=message, path=name))
    return list(problems.values())


def _observe(gate: Gate, cases: Sequence[Case]) -> Iterator[tuple[str, dict[str, Observation]]]:
    """Each run's observations, with what a difference in them would mean."""
    gate.cases = tuple(cases)
    gate.ledger.secrets.forget(canonical(cases).decode())
    gate.describe("head")
    gate.observe("head", cases)
    yield "Make the clock, randomness or state that it reads an input.", gate.sides["head"].observations
    for name, adapter in gate.sites["head"].adapters.items():
        own = [case for case in cases if case.adapter == name]
        variables = ", ".join(adapter.description.seed_variables)
        for seed in _OTHER_SEEDS if own and variables else ():
            seen = adapter.observe(own, seed).observations
            yield (
                f"It depends on {variables}, here {seed}. Sort what has no order.",
                {case.id: kept(case, seen[case.id], gate.ledger.secrets) for case in own},
            )
