"""The promise of docs/statistics.md, on seeded noise."""

import math
import random

import pytest

from benchmarks.error_rates import PAIRED, TOLERANCE, not_green, one_sided, play, question, wrong_green
from perfgate.judge.sequential import RISK, UNPAIRED, Question, Tally, _reach

NOISES = [name for name in PAIRED if "multimodal" not in name]


@pytest.mark.parametrize("noise", PAIRED)
def test_one_metric_keeps_both_error_rates(noise):
    rng, runs = random.Random(1), 500
    assert not_green(question(), 1, PAIRED[noise], runs, rng) <= RISK
    assert wrong_green(question(), PAIRED[noise], runs, rng) <= RISK


@pytest.mark.parametrize("noise", NOISES)
def test_500_metrics_keep_both_error_rates(noise):
    rng = random.Random(2)
    assert not_green(question(500), 500, PAIRED[noise], 8, rng) == 0
    assert wrong_green(question(500), PAIRED[noise], 500, rng) <= RISK


def test_a_large_suite_needs_its_share_of_the_risk():
    """The control: where passing is out of reach, metrics that each spend the whole risk do go red."""

    def reds(judged):
        rng, asked = random.Random(3), Question(0, 0, 0, judged=judged)
        return sum(play(asked, 0, PAIRED[NOISES[0]], rng, 30).decision == "failed" for _ in range(2500))

    assert (reds(1) > 1, reds(500)) == (True, 0)


def test_one_sided_noise_needs_the_unpaired_caution():
    assert wrong_green(question(), one_sided(0.05), 800, random.Random(4)) > 2 * RISK
    assert wrong_green(question(**UNPAIRED), one_sided(0.05), 800, random.Random(4)) <= RISK
    assert not_green(question(**UNPAIRED), 1, one_sided(0.05), 400, random.Random(4)) <= RISK


@pytest.mark.parametrize(("rounds", "risk"), [(5, 0.01), (9, 0.001), (200, 0.01)])
def test_the_interval_ends_where_the_published_test_rejects(rounds, risk):
    distance, weight = _reach(rounds, risk), rounds + 0.25
    total, squares = rounds * distance, 1 + rounds * distance**2
    evidence = math.sqrt(0.25 / weight) * (weight * squares / (weight * squares - total**2)) ** (rounds / 2)
    assert evidence == pytest.approx(1 / risk)


def slices(rng, lump=0.0, disturbed=0.0):
    """25 slices; one pays `lump`, and each may lose 3 slices' time to a neighbour."""
    costs = [1 + rng.gauss(0, 0.01) + 3 * (rng.random() < disturbed) for _ in range(25)]
    costs[rng.randrange(25)] += 25 * lump
    return costs


def decide(subject, other):
    tally = Tally(question())
    while tally.decision == "inconclusive" and tally.series.rounds < 300:
        tally.add(subject(), other())
    return tally


def test_a_cost_that_one_slice_pays_is_caught():
    rng = random.Random(5)
    for _ in range(50):
        tally = decide(lambda: slices(rng, 2 * TOLERANCE), lambda: slices(rng))
        assert (tally.decision, tally.even) == ("failed", False)


def test_spreading_a_rare_cost_evenly_is_no_regression():
    rng = random.Random(6)
    tally = decide(lambda: [cost * 1.2 for cost in slices(rng)], lambda: slices(rng, 0.2))
    assert tally.decision == "passed"


def test_disturbed_slices_do_not_keep_unchanged_code_from_passing():
    rng = random.Random(7)
    tallies = [decide(*[lambda: slices(rng, disturbed=0.1)] * 2) for _ in range(50)]
    assert {tally.decision for tally in tallies} == {"passed"}
    assert sorted(tally.series.rounds for tally in tallies)[25] < 20


def test_a_decision_is_final():
    tally = play(question(), 0, lambda rng: 0, random.Random(8))
    tally.add([100.0])
    assert (tally.decision, tally.series.rounds) == ("passed", 5)


def test_the_rounds_needed_are_about_those_that_it_takes():
    tally = Tally(question())
    for number in range(1000):
        tally.add([math.exp(0.1 * (-1) ** number)])
        if number == 9:
            needed = tally.rounds_needed()
    assert needed == pytest.approx(tally.series.rounds, rel=0.25)
