"""The parts of a report that history reads. The bulk of one, its samples and evidence, stays as bytes."""

from typing import Literal

from msgspec import Raw

from perfgate.common.record import Json, Record
from perfgate.judge.inputs import Machine
from perfgate.judge.results import CaseResult, Reason, Status
from perfgate.protocol.messages import Description
from perfgate.report.model import Context

_NOTHING = Raw(b"{}")


class CaseView(Record, frozen=True, kw_only=True):
    id: str
    adapter: str
    input: Raw = _NOTHING
    directives: Raw = _NOTHING
    discovered: bool = False
    former_ids: tuple[str, ...] = ()


class SideView(Record, frozen=True, kw_only=True):
    tree: str
    artifacts: dict[str, str] = {}
    descriptions: dict[str, Description] = {}


class BaseView(Record, frozen=True, kw_only=True):
    side: SideView
    self_check: bool = False


class OptionsView(Record, frozen=True, kw_only=True):
    shard: Raw = _NOTHING


class GateView(Record, frozen=True, kw_only=True, tag_field="kind", tag="run"):
    runner: str
    seed: int
    options: OptionsView
    machine: Machine
    cases: tuple[CaseView, ...]
    head: SideView
    base: BaseView | None = None
    samples: Raw = _NOTHING

    @property
    def is_shard(self) -> bool:
        return self.options.shard != _NOTHING


class MergedView(Record, frozen=True, kw_only=True, tag_field="kind", tag="merged"):
    shards: tuple[GateView, ...]


class ImportedView(Record, frozen=True, kw_only=True, tag_field="kind", tag="imported"):
    format: str
    environment: dict[str, Json] = {}
    cases: Raw


class ReportView(Record, frozen=True, kw_only=True):
    schema_version: Literal[1]
    status: Status
    reason: Reason | None = None
    cases: tuple[CaseResult, ...]
    source_documents: dict[str, str]
    measurement_evidence: Raw
    inputs: GateView | MergedView | ImportedView
    receipt: str | None
    context: Context

    @property
    def gates(self) -> tuple[GateView, ...]:
        if isinstance(self.inputs, MergedView):
            return self.inputs.shards
        return (self.inputs,) if isinstance(self.inputs, GateView) else ()


def machine_text(machine: Machine) -> str:
    """Without the memory, which differs a little between virtual machines of one kind."""
    return f"{machine.cpu} ×{machine.cores}, {machine.os} {machine.architecture}"
