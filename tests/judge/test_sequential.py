"""The arithmetic of the sequential rule, on readings chosen by hand. Its error rates are tested apart."""

import math
import statistics

import pytest

from perfgate.judge.sequential import RISK, Question, Tally, exp, log, median

FIVE_PERCENT = Question(0, math.log(1.05), math.log(1.1))
OUT_OF_REACH = FIVE_PERCENT._replace(minimum_rounds=1000)
FLAT = [100, 100, 100]


def tally(question, *rounds):
    """Each round is the subject's slices and, if paired, the other arm's."""
    result = Tally(question)
    for arms in rounds:
        result.add(*arms)
    return result


def logarithms(question, values):
    return tally(question, *[([math.exp(value)],) for value in values])


def lump(share):
    """Slices with a median of 100, and a mean that is `share` higher."""
    return [100, 100, 100 + 300 * share]


@pytest.mark.parametrize("values", [[3], [4, 1], [5, 1, 2], [8, 1, 4, 2], [9, 1, 4, 2, 16]])
def test_the_median_is_the_standard_librarys(values):
    assert median(values) == statistics.median(values)


@pytest.mark.parametrize("value", [0, 1e-40, 0.5, 1e40])
def test_any_reading_survives_its_logarithm(value):
    assert exp(log(value)) == pytest.approx(value, rel=1e-12, abs=0)


@pytest.mark.parametrize(("rounds", "risk"), [(5, RISK), (8, RISK), (30, RISK / 500)])
def test_the_interval_ends_where_the_evidence_against_a_mean_reaches_one_over_the_risk(rounds, risk):
    values = [math.sin(index) for index in range(rounds)]
    series = logarithms(OUT_OF_REACH, values).series
    assert series.mean == pytest.approx(statistics.fmean(values))
    offsets = [value - series.mean - series.half_width(risk, rounds) for value in values]
    weight = rounds + 0.25
    spread = weight * sum(offset**2 for offset in offsets)
    evidence = math.sqrt(0.25 / weight) * (spread / (spread - sum(offsets) ** 2)) ** (rounds / 2)
    assert evidence == pytest.approx(1 / risk)


def test_a_forecast_interval_is_the_one_that_more_rounds_of_the_same_variance_give():
    forecast = logarithms(OUT_OF_REACH, [-0.1, 0.1]).series.half_width(RISK, 9)
    later = logarithms(OUT_OF_REACH, [0, *[-0.1 * math.sqrt(2), 0.1 * math.sqrt(2)] * 4]).series
    assert forecast == pytest.approx(later.half_width(RISK, 9))


@pytest.mark.parametrize(("value", "decision"), [(0, "passed"), (1, "failed")])
@pytest.mark.parametrize(("minimum", "rounds"), [(1, 5), (12, 12)])
def test_steady_readings_decide_at_the_first_look_allowed_and_for_good(value, decision, minimum, rounds):
    question = FIVE_PERCENT._replace(minimum_rounds=minimum)
    early = logarithms(question, [value] * (rounds - 1))
    assert (early.decision, early.rounds_needed()) == ("inconclusive", rounds)
    late = logarithms(question, [value] * rounds + [1 - value] * 3)
    assert (late.decision, late.series.rounds) == (decision, rounds)


def test_no_number_of_rounds_decides_noise_that_is_centred_on_a_lone_limit():
    assert logarithms(Question(0, 0, 0), [-0.1, 0.1] * 4).rounds_needed() is None


def test_slices_are_paired_by_their_place_so_that_drift_cancels():
    series = tally(OUT_OF_REACH, *[([2, 20, 200], [1, 10, 100]), ([8, 80, 800], [4, 40, 400])] * 2).series
    assert (exp(series.mean), exp(series.level)) == pytest.approx((2, 20))


def test_times_average_arithmetically_and_rates_harmonically():
    times = tally(OUT_OF_REACH, ([10, 10, 40], [5, 5, 5])).series
    rates = tally(OUT_OF_REACH._replace(sign=-1), ([40, 40, 10], [5, 5, 5])).series
    assert (exp(times.mean), exp(times.level)) == pytest.approx((4, 5))
    assert (exp(-rates.mean), exp(rates.level)) == pytest.approx((4, 5))
    assert exp(tally(OUT_OF_REACH, ([10, 10, 40],)).series.mean) == pytest.approx(20)


@pytest.mark.parametrize(
    ("rounds", "even"),
    [
        ([(lump(0.02), FLAT)], True),
        ([(lump(0.02),)], True),
        ([(lump(0.03), FLAT)], False),
        ([(FLAT, lump(0.03))], False),
        ([(lump(0.03), lump(0.02))], False),
        ([(lump(0.02), lump(0.03))], False),
        ([(lump(1), lump(1))] * 2, True),
        ([(lump(1), FLAT), (FLAT, lump(1)), (lump(1), lump(1))], False),
        ([(lump(1), FLAT)] * 2 + [(FLAT, FLAT)] * 2, False),
        ([(lump(1), FLAT)] * 2 + [(FLAT, FLAT)] * 3, True),
    ],
)
def test_the_median_is_trusted_once_it_hides_less_than_half_the_tolerance(rounds, even):
    assert tally(OUT_OF_REACH, *rounds).even is even


def test_a_lone_limit_trusts_the_median_only_with_a_lump_of_about_one_percent():
    assert [tally(Question(9, 9, 9), (lump(share),)).even for share in (0.01, 0.015)] == [True, False]
