"""Google Benchmark: the binaries that `args` names, started for each slice with a filter for one case.

Since 1.8 a binary takes a fixed count. An older one takes only a least time, so it is given the time
that the count should take, and runs about as many iterations.
"""

from __future__ import annotations

import glob
import mmap
import os
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from ..formats import google_benchmark as google_format
from ..formats.document import parse
from ..formats.results import FormatError, Results, apart
from . import native
from .google_benchmark_sources import Sources
from .kit.replies import CaseError, time_metric

if TYPE_CHECKING:
    from .kit.replies import Document

_MARKS = (b"benchmark_list_tests", b"_ZN9benchmark10Initialize")
"""In a binary that has the library linked in, and in one that loads it."""
_PILOT_SECONDS = 0.0005
"""Given less, an old library may stop after one cold iteration, which can read 100 times too long."""
_LEAST_SECONDS = 1e-9


class GoogleBenchmark(native.Harness):
    name = "google-benchmark"
    checks = "Each benchmark runs once, with no SkipWithError, crash or failing exit status."
    metrics = (time_metric("run.elapsed", primary=True), time_metric("run.cpu"))

    def __init__(self, args: Sequence[str]) -> None:
        super().__init__(args)
        self._takes_counts: dict[str, bool] = {}
        self._seconds_each: dict[str, float] = {}

    def runtime(self) -> str:
        return "native"

    def _binaries(self) -> list[str]:
        """The executables that `args` matches and that are Google Benchmark's. No other is ever started."""
        if not self.args:
            raise CaseError('Give the binaries in `args`, as in args = ["build/*_benchmark"].')
        found: dict[str, str] = {}
        for pattern in self.args:
            if native.inside(pattern) is None:
                raise CaseError(f"{pattern} is outside the project, so both sides would run the same binary.")
            paths = [pattern] if os.path.isfile(pattern) else sorted(glob.glob(pattern, recursive=True))
            matches = list(filter(_is_benchmark, paths))
            if not matches:
                raise CaseError(f"{pattern} matches no binary of Google Benchmark. Check `build` and `args`.")
            for path in matches:
                found.setdefault(os.path.realpath(path), os.path.relpath(path))
        return list(found.values())

    def origins(self) -> Iterable[str]:
        binaries = list(map(os.path.abspath, self._binaries()))
        loaded = native.execute(["ldd", *binaries]).stdout if shutil.which("ldd") else ""
        return [*binaries, *re.findall(r"(?m)=> (/.*) \(0x\w+\)$", loaded)]

    def discover(self) -> tuple[list[Document], Iterable[str]]:
        inputs = []
        for binary in self._binaries():
            seen: Counter[str] = Counter()
            for name in _names(binary):
                inputs.append({"binary": binary, "benchmark": name, "occurrence": seen[name]})
                seen[name] += 1
        ids = apart([(str(item["benchmark"]), str(item["binary"])) for item in inputs])
        sources = Sources()
        cases = [
            {"id": key, "input": item, **sources.place(str(item["benchmark"]))}
            for key, item in zip(ids, inputs)
        ]
        return cases, sources.separable

    def run(self, case: Document, iterations: int, warmup: int) -> native.Slice:
        binary = os.path.abspath(case["binary"])
        if not os.path.isfile(binary):
            raise native.absent(case["benchmark"])
        if binary not in self._takes_counts:
            self._takes_counts[binary] = "<integer>x" in native.execute([binary, "--help"]).stdout
        key = repr(case)
        if self._takes_counts[binary]:
            length = f"{iterations}x"
        elif iterations == 1:
            length = f"{_LEAST_SECONDS:.9f}"
        else:
            if key not in self._seconds_each:
                self._seconds_each[key] = _execute(case, str(_PILOT_SECONDS), 1).readings["run.cpu"] / 1e9
            # The library aims 40% past the time that it is given. Its search for a count is a warm-up.
            length, warmup = f"{max(iterations * self._seconds_each[key] / 1.4, _PILOT_SECONDS):.9f}", 0
        return _execute(case, length, 2 if warmup else 1)


def _is_benchmark(path: str) -> bool:
    library = re.search(r"\.(?:so(?:\.\d+)*|dylib|a|o)$", path)
    if library or not (os.path.isfile(path) and os.access(path, os.X_OK) and os.path.getsize(path)):
        return False
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return b"\0" in data[:64] and any(data.find(mark) >= 0 for mark in _MARKS)


def _names(binary: str) -> list[str]:
    """What the binary lists, less whatever it prints on any start."""

    def listed(pattern: str) -> list[str]:
        flags = ("--benchmark_list_tests=true", f"--benchmark_filter={pattern}")
        return native.ask(os.path.abspath(binary), *flags).splitlines()

    noise = set(listed("^$"))
    return [name for name in listed(".") if name and name not in noise]


def _execute(case: Document, length: str, repetitions: int) -> native.Slice:
    flags = [f"--benchmark_min_time={length}", f"--benchmark_repetitions={repetitions}"]
    results = Results()
    with tempfile.NamedTemporaryFile(dir=native.work("")) as output:
        export = [f"--benchmark_out={output.name}", "--benchmark_out_format=json"]
        only = f"--benchmark_filter={native.exactly(case['benchmark'])}"
        done = native.execute([os.path.abspath(case["binary"]), only, *flags, *export], merged=False)
        text = output.read().decode(errors="replace")
    if done.returncode:
        raise native.ended(done.returncode, done.stderr.strip().rpartition("\n")[2])
    try:
        if text:
            google_format.read(parse(text), results)
    except FormatError as cause:
        raise CaseError(f"the binary's results cannot be read: {cause}") from None
    found = list(results.cases().values())
    if case["occurrence"] >= len(found):
        raise native.absent(case["benchmark"])
    return native.Slice(native.last_readings(found[case["occurrence"]]), {"flags": flags})


def main(argv: list[str]) -> None:
    native.serve_harness(GoogleBenchmark, argv)
