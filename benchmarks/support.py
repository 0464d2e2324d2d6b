"""What the benchmark scripts share: timing a command, a noisy neighbour and a table."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import psutil

_NEIGHBOUR = """
import os, random, time
parent = os.getppid()
while os.getppid() == parent:
    end = time.monotonic() + random.uniform(0.2, 3)
    if random.random() < 0.5:
        time.sleep(end - time.monotonic())
    while time.monotonic() < end:
        sorted(random.random() for _ in range(5000))
"""


class Timed(NamedTuple):
    seconds: float
    peak_mib: float
    exit_status: int
    output: str


def tool(name: str) -> str:
    """A program of the environment that this script runs in."""
    return str(Path(sys.executable).with_name(name))


def timed(argv: Sequence[str | Path], cwd: Path, env: Mapping[str, str] | None = None) -> Timed:
    """Run a command to its end. The peak is its largest process's, and never below this script's own."""
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            argv, cwd=cwd, env={**os.environ, **(env or {})}, stdout=output, stderr=subprocess.STDOUT
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        peak = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
        return Timed(seconds, peak, process.returncode, output.read().decode(errors="replace"))


@contextmanager
def noisy_neighbour(present: bool = True) -> Iterator[None]:
    """One process for each core, each busy or idle for 0.2 to 3 s at a time."""
    count = psutil.cpu_count() or 1 if present else 0
    processes = [subprocess.Popen([sys.executable, "-c", _NEIGHBOUR]) for _ in range(count)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, ready for docs/figures.md."""
    for row in chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
