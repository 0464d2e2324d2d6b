"""What the adapters for compiled harnesses share.

A `Harness` finds its cases and runs one for a fixed count. One iteration is the correctness phase,
and any count is a slice. This process serves a whole round, and only starts the native binaries.
"""

from __future__ import annotations

import json
import os
import re
import signal
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from .kit import replies
from .kit.channel import Channel, serve
from .kit.machine import machine_profile
from .kit.replies import CaseError

if TYPE_CHECKING:
    from ..formats.results import Case
    from .kit.replies import Document

_CAPABILITIES = ("stream",)
_MODES = ("--describe", "--discover", "--measure", "--build")


class Rejected(Exception):
    """A benchmark failed by its harness's own account, or this side does not have it."""

    def __init__(self, message: str, code: str = "benchmark.failed") -> None:
        super().__init__(message)
        self.code = code


class Skipped(Exception):
    """A benchmark skipped itself."""


class Slice(NamedTuple):
    readings: dict[str, float]
    """By metric, for one iteration."""
    evidence: Document


class Harness(ABC):
    name: str
    checks: str
    metrics: Sequence[Document]

    def __init__(self, args: Sequence[str]) -> None:
        self.args = args

    @abstractmethod
    def runtime(self) -> str:
        """What absolute times depend on, apart from the machine."""

    def build(self) -> None:
        raise CaseError(f"{self.name} builds nothing itself: configure `build`")

    @abstractmethod
    def discover(self) -> tuple[list[Document], Iterable[str]]:
        """The cases, and the benchmark sources."""

    @abstractmethod
    def run(self, case: Document, iterations: int, warmup: int) -> Slice:
        """Run the case whose `input` is given."""

    @abstractmethod
    def origins(self) -> Iterable[str]:
        """The files that the code under test came from."""

    def close(self) -> None:  # noqa: B027
        """End whatever `run` left running."""


def serve_harness(kind: type[Harness], argv: list[str]) -> None:
    mode = argv.pop() if argv and argv[-1] in _MODES else ""
    harness = kind(argv)
    identity = replies.implementation(harness.name)
    try:
        if mode == "--build":
            from filelock import FileLock

            with FileLock(work("build.lock")):  # Gates that run at once in one project share this side.
                harness.build()
        elif mode == "--describe":
            profiles = [machine_profile(harness.runtime())]
            facts = replies.description(
                identity, _CAPABILITIES, profiles, harness.metrics, checks=harness.checks
            )
            print(json.dumps(facts))
        elif mode == "--discover":
            cases, sources = harness.discover()
            envelope = {"formatVersion": replies.FORMAT_VERSION, "implementation": identity}
            print(json.dumps({**envelope, "cases": cases, "benchmarkSources": sorted(set(sources))}))
        else:
            origins = [] if mode else list(harness.origins())
            serve(Channel(identity, _CAPABILITIES), lambda case: _observe(harness, case), lambda: origins)
    except (CaseError, OSError) as cause:
        sys.exit(str(cause))
    finally:
        harness.close()


def _observe(harness: Harness, case: Document) -> Document:
    asked = case.get("measurement", {"iterations": 1, "warmupIterations": 0})
    try:
        taken = harness.run(case["input"], asked["iterations"], asked["warmupIterations"])
    except Rejected as cause:
        diagnostic = {"phase": "benchmark", "code": cause.code, "message": replies.scrub(str(cause))}
        return {"status": "rejected", "diagnostics": [diagnostic]}
    except Skipped as cause:
        return {"status": "skipped", "detail": replies.scrub(str(cause))}
    if "measurement" not in case:
        return {"status": "ok"}
    return {**replies.measured(case, taken.readings, iterations=1), "evidence": taken.evidence}


def last_readings(case: Case) -> dict[str, float]:
    """What a reader made of one run. Any repetition before the last was a warm-up."""
    if case.missing is not None:
        raise (Skipped if case.skipped else Rejected)(case.missing)
    return {name: float((metric.samples or [metric.value])[-1]) for name, metric in case.metrics.items()}


def absent(name: str) -> Rejected:
    return Rejected(f"this build has no benchmark {name}", "benchmark.absent")


def execute(
    argv: Sequence[str], cwd: str | None = None, *, merged: bool = True, env: dict[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """Run a program to its end. With `merged`, its stderr is in `stdout`."""
    try:
        return subprocess.run(
            argv,
            cwd=cwd,
            env=env and {**os.environ, **env},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if merged else subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as cause:
        raise CaseError(
            f"{argv[0]} cannot be started: {cause.strerror}. Install it, or check PATH."
        ) from None


def ask(*argv: str, env: dict[str, str] | None = None) -> str:
    """The output of a tool that must succeed."""
    done = execute(argv, merged=False, env=env)
    if done.returncode:
        raise CaseError(f"`{' '.join(argv[:2])}` failed:\n{done.stderr.strip()}")
    return done.stdout


def ended(status: int, output: str) -> Exception:
    """Why a binary ended badly. Being killed, as when memory runs out, says nothing about the code."""
    if status == -signal.SIGKILL:
        return CaseError("the benchmark was killed")
    how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    return Rejected(f"{how}: {output.strip()}".removesuffix(": "))


def exactly(name: str) -> str:
    """A pattern for one name. `re.escape` escapes more than POSIX and RE2 allow."""
    return "^" + re.sub(r"[\\.^$|?*+()\[{]", r"\\\g<0>", name) + "$"


def inside(path: str) -> str | None:
    """A path from the project root, if it is under it."""
    relative = os.path.relpath(path)
    return None if relative.split(os.sep)[0] == os.pardir else relative


def source_text(path: str) -> str:
    return Path(path).read_text(encoding="utf-8-sig", errors="replace")


def line_of(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def work(name: str) -> Path:
    """A place in this side's own directory."""
    return Path(os.environ["PERFGATE_WORK"], name)


def remember(name: str, value: object) -> None:
    """Keep what a build found, for the processes that follow it."""
    partial = work(f"{name}.{os.getpid()}")
    partial.write_text(json.dumps(value))
    partial.replace(work(name))


def recall(name: str, default: object = None) -> Any:
    try:
        return json.loads(work(name).read_bytes())
    except FileNotFoundError:
        if default is None:
            raise CaseError("nothing is built: start this adapter with --build first") from None
        return default
