"""Do the built-in adapters read what established tools read, and how soon does a worker start?

Each tool is run through its command line, in turns, and the medians of the turns are compared.
Usage: python -m benchmarks.accuracy [TURNS]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.support import print_table, timed, tool
from perfgate import adapters

FUNCTIONS = """
def squares(count):
    total = 0
    for number in range(count):
        total += number * number
    return total
"""
SIZES = {"100 ns": 2, "10 us": 450, "10 ms": 400_000}
PROGRAM = ["awk", "BEGIN { for (i = 0; i < 15000; i++) total += i }"]

SUITE = """---
formatVersion: 1
suiteId: accuracy
adapter: {adapter}
---

## Test: The workload

```yaml case
id: workload
input: {given}
performance: {{}}
```
"""

Reading = Callable[[], float]


def output(argv: list[str], root: Path) -> str:
    return subprocess.run(argv, cwd=root, check=True, capture_output=True, text=True).stdout


def perfgate(root: Path, adapter: str, given: dict[str, object]) -> float:
    """The head's time in a comparison of the project with itself."""
    (root / "corpus/suite.md").write_text(SUITE.format(adapter=adapter, given=json.dumps(given)))
    report = root.parent / "report.json"
    done = timed([tool("perfgate"), "run", "--against", ".", "--output", report], root)
    assert done.exit_status == 0, done.output
    return float(
        json.loads(report.read_bytes())["cases"][0]["performance"]["metrics"]["run.elapsed"]["measured"]
    )


def pyperf(root: Path, size: int) -> float:
    import pyperf

    result = root.parent / "pyperf.json"
    result.unlink(missing_ok=True)
    counts = ["--processes=4", "--values=3", "--min-time=0.03", f"--output={result}"]
    setup = "--setup=from functions import squares"
    output([sys.executable, "-m", "pyperf", "timeit", *counts, setup, f"squares({size})"], root)
    return pyperf.Benchmark.load(str(result)).median() * 1e9


def hyperfine(root: Path) -> float:
    result = root.parent / "hyperfine.json"
    command = f"{PROGRAM[0]} '{PROGRAM[1]}'"
    output(["hyperfine", "-N", "--warmup=20", "--runs=300", f"--export-json={result}", command], root)
    return json.loads(result.read_bytes())["results"][0]["median"] * 1e9


def process(root: Path, arguments: list[str], request: str = "") -> float:
    """The median time of a Python process, from start to exit."""
    times = []
    for _ in range(15):
        start = time.perf_counter_ns()
        done = subprocess.run(
            [sys.executable, *arguments], cwd=root, input=request, capture_output=True, text=True, check=True
        )
        times.append(time.perf_counter_ns() - start)
        assert not request or '"status":"ok"' in done.stdout, done.stdout
    return statistics.median(times)


def worker(root: Path) -> float:
    """A worker that imports the project, passes its controls, serves one slice and exits."""
    metrics = [{"id": "run.elapsed", "unit": "ns/iteration"}]
    asked = {"profile": "portable", "iterations": 1, "warmupIterations": 1, "metrics": metrics}
    case = {"id": "c", "input": {"call": "functions:squares", "args": [1]}, "measurement": asked}
    launch = str(Path(adapters.__file__).with_name("launch.py"))
    return process(root, [launch, "python", "--measure"], json.dumps({"requestDigest": "", "cases": [case]}))


def contests(root: Path) -> Iterator[tuple[str, Reading, str, Reading, str]]:
    bare = partial(process, root, ["-c", "import json"])
    yield "A worker's start, first slice and exit", partial(worker, root), "`import json`", bare, "2x"
    for name, size in SIZES.items():
        ours = partial(perfgate, root, "python", {"call": "functions:squares", "args": [size]})
        yield f"A {name} function", ours, "pyperf", partial(pyperf, root, size), "5% or 10 ns"
    ours = partial(perfgate, root, "command", {"argv": PROGRAM})
    yield "A 1 ms program", ours, "`hyperfine -N`", partial(hyperfine, root), "15%"


def shown(nanoseconds: float) -> str:
    unit, size = next(each for each in (("ms", 1e6), ("us", 1e3), ("ns", 1)) if nanoseconds >= each[1])
    return f"{nanoseconds / size:.4g} {unit}"


def rows(root: Path, turns: int) -> Iterator[list[str]]:
    for name, ours, peer, theirs, target in contests(root):
        own, other = map(statistics.median, zip(*((ours(), theirs()) for _ in range(turns)), strict=True))
        yield [name, shown(own), f"{shown(other)} ({peer})", f"{own / other - 1:+.1%}", target]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PERFGATE_CACHE"] = f"{scratch}/cache"
        project = Path(scratch, "project")
        (project / "corpus").mkdir(parents=True)
        (project / "functions.py").write_text(FUNCTIONS)
        header = ["What", "perfgate", "Peer", "Difference", "Target: within"]
        print_table(header, rows(project, int(sys.argv[1]) if sys.argv[1:] else 7))
