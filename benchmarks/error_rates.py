"""The sequential rule's error rates on simulated noise. The tests run smaller draws of the same."""

import csv
import math
import random
from collections.abc import Callable
from pathlib import Path

from benchmarks.support import print_table
from perfgate.judge.sequential import UNPAIRED, Question, Tally

TOLERANCE = 0.025
MOST_ROUNDS = 1000

Noise = Callable[[random.Random], float]
"""One round's error, as a logarithm with a mean of zero."""

with (Path(__file__).parent.parent / "tests/judge/round-noise.csv").open(newline="") as file:
    _RECORDED = list(csv.DictReader(file))
_ALL = [float(row["log_ratio"]) for row in _RECORDED]
_MULTIMODAL = [float(row["log_ratio"]) for row in _RECORDED if row["workload"] == "d"]

PAIRED: dict[str, Noise] = {
    "normal, σ 2%": lambda rng: rng.gauss(0, 0.02),
    "heavy-tailed (t, 3 df), σ 3.5%": lambda rng: (
        rng.gauss(0, 0.02) / math.sqrt(rng.gammavariate(1.5, 2) / 3)
    ),
    "recorded": lambda rng: rng.choice(_ALL),
    "recorded, multimodal": lambda rng: rng.choice(_MULTIMODAL),
    "exponential on each side, σ 5%": lambda rng: rng.expovariate(20) - rng.expovariate(20),
}


def one_sided(spread: float) -> Noise:
    return lambda rng: rng.expovariate(1 / spread) - spread


def question(judged: int = 1, **unpaired: int) -> Question:
    return Question(0, math.log1p(TOLERANCE), math.log1p(2 * TOLERANCE), 1, judged, **unpaired)


def play(asked: Question, change: float, noise: Noise, rng: random.Random, most: int = MOST_ROUNDS) -> Tally:
    tally = Tally(asked)
    while tally.decision == "inconclusive" and tally.series.rounds < most:
        tally.add([(1 + change) * math.exp(noise(rng))])
    return tally


def not_green(asked: Question, metrics: int, noise: Noise, runs: int, rng: random.Random) -> float:
    """The share of runs of an unchanged suite in which some metric does not pass."""
    suites = ((play(asked, 0, noise, rng) for _ in range(metrics)) for _ in range(runs))
    return sum(any(tally.decision != "passed" for tally in suite) for suite in suites) / runs


def wrong_green(asked: Question, noise: Noise, runs: int, rng: random.Random) -> float:
    """The share of slowdowns of twice the tolerance that pass."""
    return sum(play(asked, 2 * TOLERANCE, noise, rng).decision == "passed" for _ in range(runs)) / runs


def one_sided_row(choice: dict[str, int], rng: random.Random) -> list[object]:
    asked, limit = question(**choice), Question(0, 0, 0, **choice)
    noises = map(one_sided, (0.02, 0.05, 0.1))
    rates = [
        r
        for noise in noises
        for r in (not_green(asked, 1, noise, 4000, rng), wrong_green(asked, noise, 4000, rng))
    ]
    past = [play(limit, 0.01, one_sided(0.05), rng, 100).decision == "passed" for _ in range(2000)]
    return [
        asked.minimum_rounds,
        f"{asked.risk:.2%}",
        *(f"{rate:.2%}" for rate in (*rates, sum(past) / len(past))),
    ]


def main() -> None:
    rng = random.Random(20270102)
    print_table(
        ["Noise", "Not green, 1 metric", "Not green, 500", "2T passes, 1 metric", "2T passes, 500", "Rounds"],
        (
            [
                name,
                f"{not_green(question(), 1, noise, 10_000, rng):.2%}",
                f"{not_green(question(500), 500, noise, 200, rng):.2%}",
                *(f"{wrong_green(question(judged), noise, 10_000, rng):.2%}" for judged in (1, 500)),
                sorted(play(question(), 0, noise, rng).series.rounds for _ in range(501))[250],
            ]
            for name, noise in PAIRED.items()
        ),
    )
    print()

    rates = [f"σ {spread}%: {error}" for spread in (2, 5, 10) for error in ("not green", "2T passes")]
    choices = [{"minimum_rounds": least, "caution": caution} for least, caution in ((5, 1), (12, 1), (30, 1))]
    header = ["Least rounds", "Nominal risk", *rates, "σ 5%: 1% past a lone limit passes"]
    print_table(header, (one_sided_row(choice, rng) for choice in (*choices, UNPAIRED)))


if __name__ == "__main__":
    main()
