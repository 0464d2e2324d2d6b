"""The report: a verdict, all that it rests on, and a receipt over both."""

from typing import Literal

import msgspec

from perfgate.common.record import Closed, Json, digest
from perfgate.judge.inputs import Inputs, MergedInputs, RunInputs
from perfgate.judge.results import EXIT_CODES, CaseResult, Change, Reason, Status
from perfgate.judge.verdict import conclude

_STORED = msgspec.json.Decoder(Inputs)


class Context(Closed, frozen=True, kw_only=True):
    """When and where a run happened. It is outside the receipt."""

    time: str
    """ISO 8601, in UTC."""
    commit: str | None = None
    branch: str | None = None
    dirty: bool = False
    """The working tree differed from `commit`."""
    job: str | None = None
    against: str | None = None
    """The argument of `--against`."""
    base_commit: str | None = None
    seconds: float | None = None
    round_seconds: float | None = None
    """How long the last round took."""
    host: dict[str, Json] = {}


class Report(Closed, frozen=True, kw_only=True):
    schema_version: Literal[1]
    status: Status
    summary: dict[Status, int]
    reason: Reason | None = None
    changes: tuple[Change, ...] = ()
    cases: tuple[CaseResult, ...]
    source_documents: dict[str, str]
    measurement_evidence: dict[str, dict[str, Json]]
    """By case, then by side (`head`, `base`): the first evidence given for each set of metrics."""
    inputs: Inputs
    receipt: str | None
    context: Context


def runs(inputs: Inputs) -> tuple[RunInputs, ...]:
    """The gate runs behind a report: one, one for each shard, or none if it was imported."""
    if isinstance(inputs, MergedInputs):
        return inputs.shards
    return (inputs,) if isinstance(inputs, RunInputs) else ()


def receipt_of(report: Report) -> str:
    covered = msgspec.to_builtins(report)
    del covered["receipt"], covered["context"]
    return digest(covered)


def build_report(
    inputs: Inputs,
    source_documents: dict[str, str],
    evidence: dict[str, dict[str, Json]],
    context: Context,
) -> Report:
    """Judge `inputs` and seal the result. Running, verifying, merging, importing and replaying end here."""
    # Judged as they will be read back, so that no order of keys can make a replay differ.
    inputs = _STORED.decode(msgspec.json.encode(inputs, order="sorted"))
    verdict = conclude(inputs)
    report = Report(
        schema_version=1,
        status=verdict.status,
        summary={status: sum(case.status == status for case in verdict.cases) for status in EXIT_CODES},
        reason=verdict.reason,
        changes=verdict.changes,
        cases=verdict.cases,
        source_documents=source_documents,
        measurement_evidence=evidence,
        inputs=inputs,
        receipt=None,
        context=context,
    )
    if any(run.fault and run.fault.interrupted for run in runs(inputs)):
        return report
    return msgspec.structs.replace(report, receipt=receipt_of(report))
