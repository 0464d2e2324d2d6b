"""Everything that a verdict rests on. The verdict is a pure function of one of these records."""

from perfgate.common.record import Closed, Json
from perfgate.common.units import Direction
from perfgate.corpus.model import Case, Performance
from perfgate.corpus.settings import Profile
from perfgate.protocol.messages import Description, Observation


class Machine(Closed, frozen=True, kw_only=True):
    os: str
    architecture: str
    cpu: str
    cores: int
    memory_mib: int


class Shard(Closed, frozen=True, kw_only=True):
    index: int
    """From 1."""
    count: int
    selection: tuple[str, ...]
    """The IDs of the whole selection, in corpus order."""


class Options(Closed, frozen=True, kw_only=True):
    profiles: tuple[str, ...] = ()
    """The selected profiles, in order of preference."""
    adapter: str | None = None
    tolerance: str | None = None
    measure: bool = True
    timeout_seconds: float | None = None
    budget_seconds: float | None = None
    shard: Shard | None = None


class Side(Closed, frozen=True, kw_only=True):
    """One version of the code under test, and what its adapters said."""

    tree: str
    """A digest of the source tree."""
    artifacts: dict[str, str] = {}
    descriptions: dict[str, Description] = {}
    """By adapter."""
    observations: dict[str, Observation] = {}
    """By case, from the correctness phase."""
    origins: dict[str, tuple[str, ...]] = {}
    """By adapter: the files of this side that its code was loaded from."""


class Base(Closed, frozen=True, kw_only=True):
    """What `--against` names."""

    side: Side
    self_check: bool = False
    """Both sides are the same code, on purpose."""
    replaced: tuple[str, ...] = ()
    """Benchmark sources that the change edits. Both sides ran the head's."""
    excluded: dict[str, str] = {}
    """Cases that the base cannot run as the head does, with the reason."""
    removed: tuple[str, ...] = ()
    """Cases that the base has and the head does not."""
    performance: dict[str, Performance] = {}
    """The base's own bounds and tolerances, for the cases where they differ from the head's."""
    added: tuple[str, ...] = ()
    """Measured cases that the base's own suites do not measure."""
    profiles: dict[str, Profile] = {}
    """The base's own profiles, where they differ from the head's."""
    unreadable: bool = False
    """The base's suites or settings do not parse, so nothing is known of its bounds."""
    ran: tuple[str, ...] = ()
    """Cases that the head skips by declaration and the base does not."""


Slices = dict[str, str]
"""By metric: the readings of one process, in order, as decimals with a space between them."""


class Round(Closed, frozen=True, kw_only=True):
    """One fresh process for each arm of a trial. Slices with the same index were taken back to back."""

    subject: Slices
    other: Slices = {}
    """The base, or the case that the subject is bound to."""


class Samples(Closed, frozen=True, kw_only=True):
    """The raw readings of one trial. Counts are given for the subject, then for the other arm."""

    iterations: tuple[int, ...]
    warmup_iterations: tuple[int, ...]
    rounds: tuple[Round, ...] = ()
    wrong: Observation | None = None
    """What a timed iteration of the subject observed, if the oracle refused it."""
    other_wrong: Observation | None = None


class Fault(Closed, frozen=True, kw_only=True):
    """Why a run stopped early."""

    code: str
    message: str
    cases: tuple[str, ...] = ()
    interrupted: bool = False


class RunInputs(Closed, frozen=True, kw_only=True, tag_field="kind", tag="run"):
    runner: str
    """`perfgate VERSION`."""
    rule: str
    """The name and version of the sequential rule."""
    seed: int
    options: Options
    machine: Machine
    cases: tuple[Case, ...]
    profiles: dict[str, Profile] = {}
    """The profiles that a file defines."""
    head: Side
    base: Base | None = None
    samples: dict[str, dict[str, Samples]] = {}
    """By case, then by trial: `base`, `bound` or `relative:OTHER`, with `+once` if it is not sampled."""
    fixed_layout: bool = False
    """Address randomisation was off for some paired processes."""
    fault: Fault | None = None


class MergedInputs(Closed, frozen=True, kw_only=True, tag_field="kind", tag="merged"):
    shards: tuple[RunInputs, ...]


class ImportedMetric(Closed, frozen=True, kw_only=True):
    unit: str
    direction: Direction = "lower"
    value: str
    samples: str = ""
    """The tool's own readings, if the file has them, as decimals with a space between them."""


class ImportedCase(Closed, frozen=True, kw_only=True):
    id: str
    metrics: dict[str, ImportedMetric] = {}
    missing: str | None = None
    """Why the tool has no result for it."""


class ImportedInputs(Closed, frozen=True, kw_only=True, tag_field="kind", tag="imported"):
    """Another tool's numbers. They feed history, and are no evidence of correctness."""

    runner: str
    format: str
    environment: dict[str, Json] = {}
    """What the file says about its machine and runtime. Series with different ones are not joined."""
    cases: tuple[ImportedCase, ...]


Inputs = RunInputs | MergedInputs | ImportedInputs
