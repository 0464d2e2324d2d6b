"""The gate: select, describe, check correctness, measure, and hand what was gathered to the judge."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from perfgate.common.problems import error
from perfgate.corpus.model import Case
from perfgate.driver.batches import measure_in_batches
from perfgate.driver.catalogue import catalogue, discovering
from perfgate.driver.comparison import find_base, find_commit, hear_base, stage
from perfgate.driver.gathering import Gate, Progress
from perfgate.driver.options import RunRequest
from perfgate.driver.project import Project, load_corpus
from perfgate.driver.reaper import reaping
from perfgate.driver.sampling import sample
from perfgate.judge import profiles
from perfgate.judge.correctness import judge_correctness
from perfgate.judge.inputs import RunInputs
from perfgate.judge.plan import measuring_allowed, plan
from perfgate.protocol.replies import Breach
from perfgate.report.model import Report


@contextmanager
def opened(project: Project, request: RunRequest, progress: Progress | None = None) -> Iterator[Gate]:
    """A gate whose processes all end with the block. A breach that makes no report becomes an error."""
    with reaping() as mark:
        gate = Gate(project, request, mark, progress)
        try:
            yield gate
        except Breach as breach:
            raise error(breach.code, gate.shown(breach)) from None


def run_gate(project: Project, request: RunRequest, progress: Progress | None = None) -> Report:
    """Input that is wrong before any case runs raises `PerfgateError`; all else ends in a report."""
    with opened(project, request, progress) as gate:
        return run(gate)


def select_cases(project: Project, request: RunRequest) -> tuple[Case, ...]:
    """The selection, validated. Only an adapter that discovers its cases is started."""
    corpus = load_corpus(project, request.corpus)
    if not discovering(project.config, corpus, request):
        return catalogue(project.config, corpus, request, {}).selected(request.cases)
    with opened(project, request) as gate:
        gate.select()
        return gate.cases


def run(gate: Gate, revise: Callable[[RunInputs], tuple[Case, ...]] | None = None) -> Report:
    """`revise` may give the cases other bounds, once the adapters have described themselves."""
    try:
        base = find_base(gate)
        gate.select()
        if gate.request.head:
            stage(gate, "head", find_commit(gate, gate.request.head))
        gate.describe("head")
        if profiles.undefined(gate.inputs()):
            return gate.report()
        if revise:
            gate.cases = revise(gate.inputs())
        gate.observe("head", gate.runnable("head", gate.cases))
        outcomes = {case.id: judge_correctness(case, gate.sides["head"]) for case in gate.cases}
        if gate.request.measure and measuring_allowed(outcomes):
            gate.base = hear_base(gate, base) if base else None
            _measure(gate)
    except Breach as breach:
        return gate.report(breach)
    except KeyboardInterrupt:
        return gate.report(Breach("run.interrupted", "The run was interrupted.", interrupted=True))
    return gate.report()


def _measure(gate: Gate) -> None:
    planned = plan(gate.inputs())
    gate.progress("Measuring", 0, len(planned.trials))
    measure_in_batches([trial for trial in planned.trials if trial.once], gate.adapter_for, gate.ledger)
    sampled = [trial for trial in planned.trials if not trial.once]
    budgets = filter(None, (trial.offer.profile.sampling.budget_seconds for trial in sampled))
    budget = gate.request.budget_seconds or max(budgets, default=None)
    sample(sampled, planned.judged, gate.adapter_for, gate.ledger, gate.seed, budget, gate.progress)
