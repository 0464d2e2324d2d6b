"""A project's configuration and its profiles, as immutable values."""

from perfgate.common.record import Closed


class AdapterConfig(Closed, frozen=True, kw_only=True):
    command: tuple[str, ...] = ()
    """Empty for a built-in adapter."""
    use: str | None = None
    """The built-in adapter behind this name, when the name is not its own."""
    args: tuple[str, ...] = ()
    """For a built-in harness adapter: where the benchmarks are, in the harness's own terms."""
    build: tuple[str, ...] = ()
    artifacts: tuple[str, ...] = ()
    env: dict[str, str] = {}
    python: str | None = None
    base_python: str | None = None
    discover: bool | None = None
    """Whether the adapter lists its own cases. Built-in harness adapters do unless told otherwise."""


class Paths(Closed, frozen=True, kw_only=True):
    corpus: str = "corpus"
    profiles: str = "profiles"
    reports: str = "reports"


class Config(Closed, frozen=True, kw_only=True):
    profiles: tuple[str, ...] = ()
    benchmarks: tuple[str, ...] = ()
    """Globs of the files that the base takes from the head."""
    paths: Paths = Paths()
    adapters: dict[str, AdapterConfig] = {}


class Requirements(Closed, frozen=True, kw_only=True):
    """The machine that a profile needs. The three texts are globs that ignore case."""

    os: str = "*"
    architecture: str = "*"
    cpu: str = "*"
    minimum_cores: int = 1
    minimum_memory_mib: int = 0


class Limits(Closed, frozen=True, kw_only=True):
    timeout_seconds: float | None = None
    """For each request, restarted when the adapter announces a case. The default grows with the request."""
    memory_mib: int | None = None
    """For an adapter's whole process tree. The default is three quarters of the machine's memory."""
    output_mib: int = 32


class Sampling(Closed, frozen=True, kw_only=True):
    tolerance: str | None = None
    budget_seconds: float | None = None
    slice_milliseconds: float = 0.5
    rare_every: int = 50
    """A cost paid once in this many iterations must be seen, …"""
    scan_seconds: float = 0.15
    """… where that many iterations fit in this time."""
    fixed_layout: bool = True
    """Turn address randomisation off for adapters that allow it."""


class Profile(Closed, frozen=True, kw_only=True):
    description: str = ""
    accepts: tuple[str, ...] = ()
    """Globs of advertised IDs, in order of preference. Empty accepts the profile's own name."""
    machine: Requirements = Requirements()
    limits: Limits = Limits()
    sampling: Sampling = Sampling()
