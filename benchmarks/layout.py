"""Does a fixed address layout trade noise for bias? Harmless edits, sampled far past any decision.

A tolerance of zero keeps nearly every case sampling until the budget ends.
"""

import math
import os
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.duelling import arena
from benchmarks.duelling.gates import Perfgate, PerfgateRandomLayout
from benchmarks.support import print_table


def round_changes(samples: dict) -> list[float]:
    """Each round's median change, in percent."""
    arms = (
        zip(*(map(float, each[arm]["run.elapsed"].split()) for arm in ("subject", "other")), strict=True)
        for each in samples["base"]["rounds"]
    )
    return [statistics.median(100 * math.log(head / base) for head, base in pairs) for pairs in arms]


def row(gate: Perfgate, edits: int) -> list[object]:
    series = []
    for _ in range(edits):
        _, report = gate.arena.gate({"workloads.py": arena.harmless()}, "--tolerance", "0%", "--budget", "9")
        series += [(name, round_changes(each)) for name, each in report["inputs"]["samples"].items()]
    means = [statistics.mean(values) for _, values in series]
    chance = [statistics.variance(values) / len(values) for _, values in series]
    bias = math.sqrt(max(statistics.mean(mean**2 for mean in means) - statistics.mean(chance), 0))
    largest = max(range(len(means)), key=lambda index: abs(means[index]))
    return [
        gate.name,
        f"{statistics.median(statistics.stdev(values) for _, values in series):.2f}%",
        f"{statistics.mean(means):+.2f}%",
        f"{bias:.2f}%",
        f"{means[largest]:+.2f}% ± {math.sqrt(chance[largest]):.2f} ({series[largest][0]})",
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PERFGATE_CACHE"] = f"{scratch}/cache"
        gates = (kind(Path(scratch, kind.name)) for kind in (Perfgate, PerfgateRandomLayout))
        header = ["Gate", "Spread of a round", "Mean change", "Lasting bias (RMS)", "Largest change"]
        print_table(header, (row(gate, int(sys.argv[1]) if sys.argv[1:] else 6) for gate in gates))
