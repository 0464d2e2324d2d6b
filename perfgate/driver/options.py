"""What a caller asks of a run."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class RunRequest:
    """The options of `perfgate run`."""

    corpus: tuple[Path, ...] = ()
    cases: tuple[str, ...] = ()
    """IDs or globs."""
    adapter: str | None = None
    """Run the suites through this adapter in place of their own."""
    profiles: tuple[str, ...] = ()
    against: str | None = None
    """A git ref, whose merge base is taken, or a directory."""
    head: str | None = None
    """A commit to judge in place of the working tree. `against` is then a commit, taken as it is."""
    tolerance: str | None = None
    """A fraction: "0.05" is 5%."""
    budget_seconds: float | None = None
    timeout_seconds: float | None = None
    shard: tuple[int, int] | None = None
    """The shard's number, from 1, and how many there are."""
    measure: bool = True
    seed: int | None = None
    """By default it comes from the code and the cases, so that equal runs have equal receipts."""
