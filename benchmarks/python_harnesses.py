"""The pytest-benchmark and pyperf adapters: false reds, catches of +10%, and time beside each harness.

    python -m benchmarks.python_harnesses

Both suites measure the same five functions, of about 20 us to 1 ms a call. One of them is slowed.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.harness_trial import add_counts, print_trials, trial

LIBRARY = """
import json, re
from collections import Counter

STEPS = 10_000

def checksum():
    total = 0
    for step in range(STEPS):
        total = (total * 31 + step) % 65521
    return total

def count_words(text):
    return Counter(re.findall(r"\\w+", text))

def round_trip(document):
    return json.loads(json.dumps(document))

def sort_in_place(numbers):
    numbers.sort(key=abs)
    return numbers

def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)
"""
INPUTS = """
import library

TEXT = "to be or not to be " * 200
DOCUMENT = [{"id": number, "name": str(number)} for number in range(50)]
NUMBERS = [number * 7919 % 2003 for number in range(2000)]
"""
TESTS = """
def test_checksum(benchmark):
    assert benchmark(library.checksum) >= 0

def test_count_words(benchmark):
    assert benchmark(library.count_words, TEXT)["be"] == 400

def test_round_trip(benchmark):
    assert benchmark(library.round_trip, DOCUMENT) == DOCUMENT

def test_sort_in_place(benchmark):
    fresh = lambda: ((list(NUMBERS),), {})
    assert benchmark.pedantic(library.sort_in_place, setup=fresh, rounds=1000) == sorted(NUMBERS)

def test_fibonacci(benchmark):
    assert benchmark(library.fibonacci, 16) == 987
"""
SCRIPT = """
import pyperf

runner = pyperf.Runner()
runner.bench_func("checksum", library.checksum)
runner.bench_func("count_words", library.count_words, TEXT)
runner.bench_func("round_trip", library.round_trip, DOCUMENT)
runner.timeit("sort_in_place", "library.sort_in_place(list(NUMBERS))", globals=globals())
runner.bench_func("fibonacci", library.fibonacci, 16)
"""
HARNESSES = {
    "pytest-benchmark": ("test_library.py", TESTS, ["-m", "pytest"]),
    "pyperf": ("bench_library.py", SCRIPT, []),
}


def slow_down(root: Path) -> None:
    (root / "library.py").write_text(LIBRARY.replace("10_000", "11_000"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--harness", action="append", choices=HARNESSES)
    parser.add_argument("--no-own-run", action="store_true", help="do not time the harness itself")
    add_counts(parser)
    args = parser.parse_args()
    trials = []
    for name in args.harness or HARNESSES:
        file, benchmarks, runner = HARNESSES[name]
        with tempfile.TemporaryDirectory() as scratch:
            project = Path(scratch)
            (project / "library.py").write_text(LIBRARY)
            (project / file).write_text(INPUTS + benchmarks)
            (project / "perfgate.toml").write_text(f'[adapters.{name}]\nargs = ["{file}"]\n')
            own = None if args.no_own_run else [sys.executable, *runner, file]
            trials.append(
                (name, trial(project, slow_down, own, runs=args.runs, slowed_runs=args.slowed_runs))
            )
    print_trials(trials)


if __name__ == "__main__":
    main()
