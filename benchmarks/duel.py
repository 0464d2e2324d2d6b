"""perfgate, pytest-benchmark, pyperf and `asv continuous` on the same workloads and the same edits.

python -m benchmarks.duel                       # everything: about an hour
python -m benchmarks.duel perfgate=20 hard=3    # these only, with this many runs of each edit
"""

import argparse
import os
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.duelling import arena
from benchmarks.duelling.gates import GATES, Result
from benchmarks.duelling.hard import HARD
from benchmarks.support import noisy_neighbour, print_table

RUNS = {"perfgate": 100, "perfgate-aslr": 10, "pytest-benchmark": 3, "pyperf": 1, "asv": 2, "hard": 3}


def not_green(results: list[Result]) -> str:
    return f"{sum(not each.green for each in results)}/{len(results)}" if results else "not run"


def duel(runs: dict[str, int], conditions: list[str], scratch: Path) -> Iterator[list[object]]:
    for name, count in runs.items():
        gate = GATES[name](scratch / name)
        for condition in conditions:
            with noisy_neighbour(condition == "noisy"):
                same = [gate.judge(arena.unchanged()) for _ in range(count)]
                # A peer that is given one run has no time for the harmless edit.
                edited = [gate.judge(arena.harmless()) for _ in range(count if count > 1 else 0)]
                slower = [gate.judge(arena.slower()) for _ in range(min(count, 30))]
            yield [
                name,
                condition,
                *map(not_green, (same, edited)),
                f"{sum(each.flagged for each in slower)}/{len(slower) * len(arena.NAMES)}",
                *(
                    f"{statistics.median(each.seconds for each in set_):.2f}"
                    for set_ in (same + edited, slower)
                ),
            ]


def hard_cases(count: int, conditions: list[str], scratch: Path) -> Iterator[list[object]]:
    for number, hard in enumerate(HARD):
        project = arena.Arena(scratch / f"hard-{number}", hard.files)
        for condition in conditions:
            with noisy_neighbour(condition == "noisy"):
                runs = [project.gate(hard.edit()) for _ in range(count)]
            metrics = [report["cases"][0]["performance"]["metrics"]["run.elapsed"] for _, report in runs]
            change = statistics.median(float(each["measured"]) / float(each["reference"]) for each in metrics)
            right = sum(run.exit_status == hard.slower for run, _ in runs)
            yield [
                hard.name,
                condition,
                f"{statistics.median(float(each['reference']) for each in metrics):.3g} ns",
                f"{change - 1:+.1%}",
                f"{right}/{count} {'red' if hard.slower else 'green'}",
                f"{statistics.median(run.seconds for run, _ in runs):.1f}",
            ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("runs", nargs="*", metavar="NAME=RUNS", help=", ".join(RUNS))
    parser.add_argument("--only", choices=["quiet", "noisy"])
    options = parser.parse_args()
    runs = {name: int(count) for name, count in (each.split("=") for each in options.runs)} or dict(RUNS)
    conditions = [options.only] if options.only else ["quiet", "noisy"]
    hard = runs.pop("hard", 0)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PERFGATE_CACHE"] = f"{scratch}/cache"
        if runs:
            header = [
                "Gate",
                "Machine",
                "Unchanged: not green",
                "Harmless edit: not green",
                "+5%: cases caught",
            ]
            print_table(
                [*header, "Seconds, no change", "Seconds, +5%"], duel(runs, conditions, Path(scratch))
            )
        if hard:
            header = ["Slowdown", "Machine", "Base", "Measured", "Right verdicts", "Seconds"]
            print_table(header, hard_cases(hard, conditions, Path(scratch)))


if __name__ == "__main__":
    main()
