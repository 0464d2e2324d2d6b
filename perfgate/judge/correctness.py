"""The correctness phase's verdict on one case, for either side."""

from typing import NamedTuple

from perfgate.corpus.model import Case
from perfgate.judge.inputs import Side
from perfgate.judge.oracle import check
from perfgate.judge.results import Mismatch, Status
from perfgate.protocol.messages import Observation


class Outcome(NamedTuple):
    status: Status
    code: str | None = None
    facts: tuple[str, ...] = ()
    mismatches: tuple[Mismatch, ...] = ()
    declared_skip: bool = False


PASSED = Outcome("passed")


def obstacle(case: Case, side: Side) -> Outcome | None:
    """Why a case is not to be sent to this side's adapter, if it is not."""
    if case.skip is not None:
        return Outcome("skipped", "skip.declared", (case.skip,), declared_skip=True)
    if case.adapter not in side.descriptions:
        return Outcome("skipped", "run.stopped")
    capabilities = side.descriptions[case.adapter].capabilities
    if missing := [name for name in case.requires if name not in capabilities]:
        return Outcome("error", "capability.missing", (", ".join(missing),))
    if missing := [name for name in case.optional if name not in capabilities]:
        return Outcome("skipped", "skip.capability", (", ".join(missing),), declared_skip=True)
    return None


def judge_observation(case: Case, observation: Observation, *, timed: bool = False) -> Outcome:
    status, detail = observation["status"], str(observation.get("detail", ""))
    if status == "error":
        return Outcome("error", "adapter.caseError", (detail,))
    if status == "skipped":
        return Outcome("skipped", "skip.declared", (detail,), declared_skip=case.discovered and not timed)
    if mismatches := check(case, observation, timed=timed):
        return Outcome(
            "failed", "correctness.timedMismatch" if timed else "correctness.mismatch", (), mismatches
        )
    return PASSED


def judge_correctness(case: Case, side: Side) -> Outcome:
    if reason := obstacle(case, side):
        return reason
    if case.id not in side.observations:
        return Outcome("skipped", "run.stopped")
    return judge_observation(case, side.observations[case.id])
