"""What the driver and an adapter say to each other. An adapter's unknown fields are ignored."""

from typing import Literal

from perfgate.common.record import Json, Record
from perfgate.common.units import Direction

FORMAT_VERSION = 1

STREAM = "stream"
"""Under `--measure`, request follows request, one line each, until stdin closes."""
BRIEF = "brief"
"""With `stream`: a case sent before may come again with `"brief": true` and no input. Its reply needs
the measurement alone."""
FIXED_LAYOUT = "fixed-layout"
"""The driver may turn address randomisation off for the adapter's paired processes."""
LEVEL_PATHS = "level-paths"
"""While it counts, its environment may name its side's folders through links of one length."""

PROGRESS = b"perfgate-case: "
"""A line on stderr that starts so names the case being run, and restarts the deadline."""

CHANNELS = (
    *("value", "stdout", "stderr", "exitStatus", "diagnostics", "warnings"),
    *("trace", "resources", "snapshot", "steps", "instances"),
)

Observation = dict[str, Json]
"""`status` (`ok`, `rejected` or `error`) and the channels that the adapter observed."""


class Implementation(Record, frozen=True, kw_only=True):
    id: str
    version: str


class MetricInfo(Record, frozen=True, kw_only=True):
    id: str
    unit: str
    direction: Direction = "lower"
    primary: bool = False
    exact: bool = False
    profiles: tuple[str, ...] | None = None
    """The advertised profiles that can measure it; absent means all."""
    paired_only: tuple[str, ...] = ()
    """The advertised profiles under which only a ratio of two readings means anything."""


class Description(Record, frozen=True, kw_only=True):
    """The reply to `--describe`."""

    format_version: Literal[1]
    implementation: Implementation
    capabilities: tuple[str, ...]
    performance_profiles: tuple[str, ...]
    metrics: tuple[MetricInfo, ...] = ()
    seed_variables: tuple[str, ...] = ()
    """Environment variables that the driver sets to one number for both processes of a round."""
    checks: str = ""
    """How far the adapter's correctness phase goes, where a harness limits it."""
    notes: tuple[str, ...] = ()
    """For people: what is unavailable here, and why."""


class DiscoveredCase(Record, frozen=True, kw_only=True):
    id: str
    input: Json = None
    path: str = ""
    line: int = 0
    skip: str | None = None
    embedded_in: tuple[str, ...] = ()
    """Files that hold both this benchmark and code under test. If one changed, it is not compared."""


class Discovery(Record, frozen=True, kw_only=True):
    """The reply to `--discover`. Paths are from the project root."""

    format_version: Literal[1]
    implementation: Implementation
    cases: tuple[DiscoveredCase, ...]
    benchmark_sources: tuple[str, ...] = ()
    """Files that the base takes from the head."""


class MetricRequest(Record, frozen=True, kw_only=True):
    id: str
    unit: str


class MeasurementRequest(Record, frozen=True, kw_only=True):
    profile: str
    iterations: int
    warmup_iterations: int
    metrics: tuple[MetricRequest, ...]


class MetricValue(Record, frozen=True, kw_only=True):
    id: str
    unit: str
    value: str | int | float


class Measurement(Record, frozen=True, kw_only=True):
    profile: str
    metrics: tuple[MetricValue, ...]


class Reply(Record, frozen=True, kw_only=True):
    """The reply to a correctness or a measurement request."""

    format_version: Literal[1]
    request_digest: str
    implementation: Implementation
    observations: dict[str, Observation]
    """Under `--measure`, each also has `measurement` and may have `evidence`."""
    capabilities: tuple[str, ...] = ()
    origins: tuple[str, ...] = ()
    """The files that the code under test was loaded from."""
