"""Criterion: each bench binary waits inside a benchmark, and runs it for whatever count it is sent.

`criterion_build` makes the binaries. Under `--test` one visits its benchmarks in order. At each it
prints the name, then reads counts from stdin and prints a reading for each, until 0 moves it on.
"""

from __future__ import annotations

import os
import re
import subprocess
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ..formats.results import apart
from . import native
from .kit.replies import CaseError, time_metric

if TYPE_CHECKING:
    from .kit.replies import Document

BUILT = "targets.json"
MARK = "perfgate-slice:"
_THREAD_ID = re.compile(r"(?<=') \(\d+\)(?= panicked)")


class _Binary:
    """One running bench binary."""

    def __init__(self, target: Document) -> None:
        variables = {
            "CARGO_MANIFEST_DIR": target["directory"],
            "CRITERION_HOME": str(native.work("home")),
            "RUST_BACKTRACE": "0",
        }
        self.key = target["key"]
        self.at: tuple[str, int] | None = None
        """The benchmark that it waits in, and how many of that name came before."""
        self.passed: Counter[str] = Counter()
        self._output: deque[str] = deque(maxlen=12)
        self._process = subprocess.Popen(
            [target["executable"], "--test"],
            cwd=target["directory"],
            env={**os.environ, **variables},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )

    def benchmarks(self) -> Iterator[tuple[str, int]]:
        """Move on to each of the remaining benchmarks, running none."""
        while self._exchange(0 if self.at else None) is not None:
            name = self._output[-1].rpartition("Testing ")[2]
            self.at = (name, self.passed[name])
            self.passed[name] += 1
            yield self.at
        self.at = None

    def run(self, iterations: int) -> float:
        """Nanoseconds for each iteration."""
        reading = self._exchange(iterations)
        if reading is None:
            raise native.Rejected("the benchmark ended its process")
        total, _, unit = reading.partition(" ")
        if unit != "ns":
            raise native.Skipped(f"it measures {unit}, not time")
        return float(total) / iterations

    def _exchange(self, count: int | None) -> str | None:
        """What follows the next mark, or None once the binary has ended well."""
        assert self._process.stdin and self._process.stdout
        self._output.clear()
        if count is not None:
            os.write(self._process.stdin.fileno(), b"%d\n" % count)
        for line in self._process.stdout:
            if line.startswith(MARK):
                return line.removeprefix(MARK).strip()
            if line.startswith("Benchmarking ") and ": Warming up" in line:
                raise CaseError(f"{self.key} ignores its arguments: call Criterion::configure_from_args")
            if line.strip():
                self._output.append(line.rstrip("\n"))
        if status := self._process.wait():
            said = [line for line in self._output if not line.startswith("note: run with")]
            raise native.ended(status, _THREAD_ID.sub("", "\n".join(said)))
        return None

    def close(self) -> None:
        """At the end of stdin it passes its remaining benchmarks, and cleans up as it usually does."""
        self._process.communicate()

    def kill(self) -> None:
        self._process.kill()
        self.close()


class Criterion(native.Harness):
    name = "criterion"
    checks = "Each benchmark runs once, with no panic. Tests are not run."
    metrics = (time_metric("run.elapsed", primary=True),)

    def __init__(self, args: Sequence[str]) -> None:
        super().__init__(args)
        self._binary: _Binary | None = None

    def runtime(self) -> str:
        return ".".join(native.ask(os.environ.get("RUSTC", "rustc"), "--version").split(".")[:2])

    def build(self) -> None:
        from .criterion_build import build

        native.remember(BUILT, build(self.args, MARK))

    @cached_property
    def _targets(self) -> dict[str, Document]:
        return {target["key"]: target for target in native.recall(BUILT)}

    def origins(self) -> Iterable[str]:
        return {path for target in self._targets.values() for path in target["origins"]}

    def discover(self) -> tuple[list[Document], Iterable[str]]:
        found: list[tuple[Document, str, int]] = []
        for target in self._targets.values():
            self.close()
            self._binary = _Binary(target)
            try:
                for name, occurrence in self._binary.benchmarks():
                    found.append((target, name, occurrence))
            except native.Rejected:
                # Its set-up panics. One case stands for the target, and fails for that reason.
                found.append((target, "", 0))
        ids = apart([(name or target["key"], target["key"]) for target, name, _ in found])
        cases = [
            {
                "id": key,
                "input": {"target": target["key"], "benchmark": name, "occurrence": occurrence},
                "path": target["path"],
                "embeddedIn": target["embeddedIn"],
            }
            for key, (target, name, occurrence) in zip(ids, found)
        ]
        return cases, [path for target in self._targets.values() for path in target["sources"]]

    def run(self, case: Document, iterations: int, warmup: int) -> native.Slice:
        try:
            binary = self._reach(case["target"], (case["benchmark"], case["occurrence"]))
            if warmup:
                binary.run(warmup)
            return native.Slice({"run.elapsed": binary.run(iterations)}, {"target": binary.key})
        except Exception:
            if self._binary:
                self._binary.kill()
            self._binary = None
            raise

    def _reach(self, key: str, wanted: tuple[str, int]) -> _Binary:
        """A binary that waits in the wanted benchmark. One that has gone past it is started again."""
        binary = self._binary
        if binary and binary.key == key and binary.at == wanted:
            return binary
        if not binary or binary.key != key or binary.passed[wanted[0]] > wanted[1]:
            self.close()
            if key not in self._targets:
                raise native.absent(wanted[0])
            binary = self._binary = _Binary(self._targets[key])
        if wanted not in binary.benchmarks():
            raise native.absent(wanted[0])
        return binary

    def close(self) -> None:
        if self._binary:
            self._binary.close()
        self._binary = None


def main(argv: list[str]) -> None:
    native.serve_harness(Criterion, argv)
