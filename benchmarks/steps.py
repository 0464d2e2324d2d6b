"""Step detection beside asv's `step_detect`, on the same simulated histories.

    python -m benchmarks.steps [--histories 100] [--seed N] [--shape NAME]

For each shape of noise: flat histories, as many with two steps of 5% each, and as many that drift by 10%.
A step is found if one is reported within 3 runs of it; every other report in those histories is a stray.
"""

import argparse
import secrets
import time
from collections.abc import Callable

import numpy as np
from asv.step_detect import detect_steps

from benchmarks.support import print_table
from perfgate.history.segments import Floats
from perfgate.history.steps import measured_trend

Random = np.random.Generator


def spiky(random: Random, runs: int, share: float = 0.01) -> Floats:
    return np.exp(0.02 * random.standard_t(3, runs) / 3**0.5) * np.where(random.random(runs) < share, 1.5, 1)


def moody(random: Random, runs: int) -> Floats:
    shocks = random.normal(0, 0.015 * 0.75**0.5, runs + 20)
    return 1 + np.convolve(shocks, 0.5 ** np.arange(21), "valid")


SHAPES: dict[str, tuple[int, Callable[[Random, int], Floats]]] = {
    "2% heavy-tailed, 1% spikes of +50%": (300, spiky),
    "2% heavy-tailed, 5% spikes of +50%": (300, lambda random, runs: spiky(random, runs, 0.05)),
    "2% scale, t with 3 degrees, 1% spikes": (300, lambda random, runs: spiky(random, runs) ** 3**0.5),
    "2% normal": (300, lambda random, runs: random.normal(1, 0.02, runs)),
    "2% one-sided": (300, lambda random, runs: 1 + random.exponential(0.02, runs)),
    "1.5% autocorrelated (0.5)": (300, moody),
    "1%, and a mode at +6% in 20% of runs": (
        300,
        lambda random, runs: random.normal(1, 0.01, runs) + 0.06 * (random.random(runs) < 0.2),
    ),
    "growing from 0.5% to 3%": (300, lambda random, runs: random.normal(1, np.linspace(0.005, 0.03, runs))),
    "1%, clock ticks of 2%": (300, lambda random, runs: np.round(random.normal(50, 0.5, runs))),
    "1% normal, 30 runs": (30, lambda random, runs: random.normal(1, 0.01, runs)),
    "1% normal, 15 runs": (15, lambda random, runs: random.normal(1, 0.01, runs)),
}

DETECTORS: dict[str, Callable[[Floats], list[int]]] = {
    "perfgate": lambda values: [step.at for step in measured_trend(values).steps],
    "asv": lambda values: [piece[0] for piece in detect_steps(values.tolist())[1:]],
}


def with_steps(random: Random, noise: Floats) -> tuple[Floats, list[int]]:
    runs = len(noise)
    margin = max(runs // 15, 4)
    first = int(random.integers(margin, runs // 2 - margin // 2))
    places = [first, int(random.integers(runs // 2 + margin // 2, runs - margin + 1))]
    values = noise.copy()
    for place in places:
        values[place:] *= 1.05 ** random.choice([-1, 1])
    return values, places


def compare(random: Random, shape: str, histories: int, detectors: list[str]) -> list[str]:
    runs, noise = SHAPES[shape]
    flat = [noise(random, runs) for _ in range(histories)]
    stepped = [with_steps(random, noise(random, runs)) for _ in range(histories)]
    scores = []
    for name in detectors:
        start = time.process_time()
        flagged = sum(bool(DETECTORS[name](values)) for values in flat)
        reports = [(DETECTORS[name](values), places) for values, places in stepped]
        seconds = time.process_time() - start
        found = sum(any(abs(at - place) <= 3 for at in told) for told, places in reports for place in places)
        strays = sum(len(told) for told, _ in reports) - found
        scores.append((flagged, found, strays, f"{500 * seconds / histories:.2f}"))
    drifting = (noise(random, runs) * np.linspace(1, 1.1, runs) for _ in range(histories))
    drifts = [sum(bool(measured_trend(values).drifts) for values in group) for group in (drifting, flat)]
    return [shape, *(" / ".join(map(str, pair)) for pair in (*zip(*scores, strict=True), drifts))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--histories", type=int, default=100)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--shape", default="", help="only the shapes whose name has this text")
    options = parser.parse_args()
    count = options.histories
    print(f"Seed {options.seed}. Pairs are perfgate / asv, except in the last column.\n")
    header = ["Noise", f"Flat flagged, of {count}", f"Steps found, of {2 * count}", "Strays", "CPU ms each"]
    rows = (
        compare(np.random.default_rng([options.seed, number]), shape, count, list(DETECTORS))
        for number, shape in enumerate(SHAPES)
        if options.shape in shape
    )
    print_table([*header, "Drift seen: drifting / flat"], rows)


if __name__ == "__main__":
    main()
