"""What a suite's YAML blocks may hold. Every mapping here is closed."""

from typing import Any, Literal

from msgspec import UNSET, UnsetType

from perfgate.common.record import Closed, Json
from perfgate.common.units import Direction
from perfgate.corpus import leaves
from perfgate.corpus.leaves import Amount, Count, Id, Input, Name, Ratio, Tolerance
from perfgate.corpus.shapes import Refused

MAX_INSTANCES = 256


class FrontMatter(Closed, frozen=True, kw_only=True):
    format_version: leaves.Version
    suite_id: Id
    adapter: Name
    requires: list[Name] = []
    optional: list[Name] = []


class FixtureRef(Closed, frozen=True, kw_only=True):
    path: Name
    sha256: Name


class Bound(Closed, frozen=True, kw_only=True):
    unit: leaves.Unit
    direction: Direction = "lower"
    reference: Amount | UnsetType = UNSET
    maximum: Amount | UnsetType = UNSET
    minimum: Amount | UnsetType = UNSET
    tolerance_relative: leaves.Share | UnsetType = UNSET
    tolerance_absolute: Amount | UnsetType = UNSET

    def __post_init__(self) -> None:
        if self.direction == "lower" and self.minimum:
            raise Refused("badBound", '"minimum" is for throughput. Add `direction: higher`.', "minimum")
        if self.direction == "higher" and self.maximum:
            raise Refused("badBound", 'With `direction: higher`, the limit is "minimum".', "maximum")
        if self.tolerance_relative or self.tolerance_absolute:
            if not self.reference:
                raise Refused("badBound", 'A tolerance needs a "reference" to start from.')
        elif not self.maximum and not self.minimum:
            limit = "maximum" if self.direction == "lower" else "minimum"
            raise Refused("badBound", f"This bounds nothing. Add {limit}, or a reference and a tolerance.")


class Relation(Closed, frozen=True, kw_only=True):
    metric: Name
    to: Name
    maximum_ratio: Ratio | UnsetType = UNSET
    minimum_ratio: Ratio | UnsetType = UNSET

    def __post_init__(self) -> None:
        if bool(self.maximum_ratio) == bool(self.minimum_ratio):
            raise Refused("badBound", 'A relation needs either "maximumRatio" or "minimumRatio".')


class Bounds(Closed, frozen=True, kw_only=True):
    metrics: dict[Name, Bound] = {}
    relative: list[Relation] = []

    def __post_init__(self) -> None:
        if not self.metrics and not self.relative:
            raise Refused("badBound", 'This profile bounds nothing. Add "metrics" or "relative".')


class Compared(Closed, frozen=True, kw_only=True):
    tolerance: Tolerance | UnsetType = UNSET


class Accept(Closed, frozen=True, kw_only=True):
    metric: Name
    up_to: Tolerance
    reason: Name


class Comparison(Closed, frozen=True, kw_only=True):
    """The fields of `performance` that either block may hold."""

    tolerance: Tolerance | UnsetType = UNSET
    metrics: dict[Name, Compared] | UnsetType = UNSET
    accept: list[Accept] | UnsetType = UNSET


class Workload(Comparison, frozen=True, kw_only=True):
    iterations: Count | UnsetType = UNSET
    warmup_iterations: Count | UnsetType = UNSET

    def __post_init__(self) -> None:
        if self.iterations and not self.iterations.wire:
            raise Refused("badValue", "Nothing is measured in 0 iterations. Write 1 or more.", "iterations")


class Limits(Comparison, frozen=True, kw_only=True):
    profiles: dict[leaves.ProfileId, Bounds] = {}


class Step(Closed, frozen=True, kw_only=True):
    id: Id
    input: Input | UnsetType = UNSET
    time: leaves.Instant | UnsetType = UNSET


class Randomness(Closed, frozen=True, kw_only=True):
    seed: leaves.Seed | UnsetType = UNSET
    sequence: list[Input] | UnsetType = UNSET
    entropy: leaves.Entropy | UnsetType = UNSET

    def __post_init__(self) -> None:
        if sum(source is not UNSET for source in (self.seed, self.sequence, self.entropy)) > 1:
            raise Refused("conflict", 'Randomness has one source: "seed", "sequence" or "entropy".')


class CaseBlock(Closed, frozen=True, kw_only=True):
    id: Id | UnsetType = UNSET
    discovered: Name | UnsetType = UNSET
    adapter: Name | UnsetType = UNSET
    input: Input | UnsetType = UNSET
    steps: list[Step] = []
    instances: Count | UnsetType = UNSET
    limits: dict[Id, Input] = {}
    randomness: Randomness | UnsetType = UNSET
    requires: list[Name] = []
    optional: list[Name] = []
    former_ids: list[Name] = []
    performance: Workload | UnsetType = UNSET

    def __post_init__(self) -> None:
        if self.discovered:
            for name in ("id", "input", "steps", "instances", "limits", "randomness"):
                if getattr(self, name):
                    raise Refused("conflict", f'The adapter defines a discovered case. Drop "{name}".', name)
        elif not self.id:
            raise Refused("missingField", '"id" is missing. Add it, or name a harness case as "discovered".')
        if self.instances and not 1 <= self.instances.wire <= MAX_INSTANCES:
            raise Refused("badValue", f"A case has 1 to {MAX_INSTANCES} instances.", "instances")
        seen = set()
        for index, step in enumerate(self.steps):
            if step.id.wire in seen:
                raise Refused("duplicateId", f'Two steps are "{step.id.wire}". Rename one.', "steps", index)
            seen.add(step.id.wire)


class Expectations(Closed, frozen=True, kw_only=True):
    """What one observation must show: a case's, or a step's."""

    value: leaves.Expected | UnsetType = UNSET
    stdout: leaves.Output | UnsetType = UNSET
    stderr: leaves.Output | UnsetType = UNSET
    exit_status: int | UnsetType = UNSET
    rejected: leaves.Rejection | UnsetType = UNSET
    diagnostics: list[leaves.Diagnostic] | UnsetType = UNSET
    warnings: list[leaves.Diagnostic] | UnsetType = UNSET
    trace: list[leaves.Expected] | UnsetType = UNSET
    resources: dict[Name, leaves.Constraint] = {}
    limits_hit: leaves.LimitsHit | UnsetType = UNSET
    ulps: Count | UnsetType = UNSET
    snapshot_of: Literal["stdout", "stderr", "value"] | UnsetType = UNSET

    def __post_init__(self) -> None:
        if self.rejected and self.value:
            raise Refused("conflict", 'A rejected input has no value. Keep "rejected" or "value".', "value")


class ExpectBlock(Expectations, frozen=True, kw_only=True):
    steps: dict[Id, Expectations] = {}
    performance: Limits | UnsetType = UNSET


def spelled_out(block: Any) -> Json:
    """A block with its short forms written in full: a bare `performance:`, and `metrics` as a list."""
    if block is None:
        return {}
    if not isinstance(block, dict) or "performance" not in block:
        return block
    performance = block["performance"]
    if performance is None:
        performance = {}
    elif isinstance(performance, dict):
        metrics = performance.get("metrics")
        if isinstance(metrics, list) and all(isinstance(name, str) for name in metrics):
            metrics = dict.fromkeys(metrics)
        if isinstance(metrics, dict):
            named: Json = {name: {} if options is None else options for name, options in metrics.items()}
            performance = {**performance, "metrics": named}
    return {**block, "performance": performance}
