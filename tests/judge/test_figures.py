"""The numbers of a verdict: what was measured, what was allowed, and which side of it the reading is."""

import math
from decimal import Decimal

import pytest
from msgspec.structs import replace

from perfgate.corpus.model import Accept, Bound, Compared
from perfgate.judge.bounds import allowed_value
from perfgate.judge.checks import Evidence
from perfgate.judge.inputs import Round
from perfgate.judge.plan import plan
from perfgate.judge.results import MetricResult
from tests.judge.runs import (
    CALLS,
    RATE,
    TIME,
    adapter,
    base,
    bounded,
    case,
    figures,
    measured,
    readings,
    related,
    run,
    side,
    standing,
)

P = ("p",)
HITS = replace(RATE, exact=True)


def judged(subject, metric, *arms, **fields):
    """The result of a case's one trial."""
    inputs = run(subject, case("b"), head=side(adapter(metric)), **fields)
    [trial] = plan(inputs).trials
    return figures(replace(inputs, samples={"a": {trial.key: readings(metric, *arms)}}), metric)


def held(metric, reading, rounds=12, **bound):
    return judged(bounded(metric, **bound), metric, reading, None, rounds, profiles=P)


def compared(metric, head, old, rounds=5, **performance):
    return judged(
        measured(**performance), metric, head, old, rounds, base=base(adapter(metric), added=("a",))
    )


def noisy(centre, spread, rounds):
    return [centre * math.exp(spread * (-1) ** index) for index in range(rounds)]


@pytest.mark.parametrize(
    ("bound", "allowed"),
    [
        ({"reference": "0.7", "tolerance_absolute": "0.1"}, "0.8"),
        ({"reference": "10", "tolerance_relative": "0.1", "tolerance_absolute": "2", "maximum": "13"}, "11"),
        ({"reference": "10", "tolerance_relative": "0.3", "tolerance_absolute": "2", "maximum": "13"}, "12"),
        ({"reference": "10", "tolerance_relative": "0.3", "maximum": "9"}, "9"),
        ({"reference": "0", "tolerance_relative": "0.5"}, "0"),
        ({"direction": "higher", "reference": "10", "tolerance_relative": "0.1", "minimum": "8"}, "9"),
        ({"direction": "higher", "reference": "10", "tolerance_absolute": "3", "minimum": "8"}, "8"),
        ({"direction": "higher", "reference": "10", "tolerance_absolute": "11"}, "0"),
    ],
)
def test_the_allowed_value_is_the_strictest_limit(bound, allowed):
    assert allowed_value(Bound(unit="count", **bound)) == Decimal(allowed)


@pytest.mark.parametrize(
    ("metric", "reading", "status", "improved"),
    [
        (CALLS, "0.8", "passed", False),
        (CALLS, "0.80000000000000000001", "failed", False),
        (CALLS, "0.7", "passed", False),
        (CALLS, "0", "passed", True),
        (HITS, "0.6", "passed", False),
        (HITS, "0.59999999999999999999", "failed", False),
        (HITS, "70", "passed", True),
    ],
)
def test_an_exact_reading_passes_up_to_the_allowed_value_and_no_further(metric, reading, status, improved):
    assert held(metric, reading, reference="0.7", tolerance_absolute="0.1") == MetricResult(
        kind="bound",
        status=status,
        passed=status == "passed",
        unit=metric.unit,
        measured=reading,
        reference="0.7",
        allowed="0.8" if metric is CALLS else "0.6",
        direction=metric.direction,
        improved=improved,
    )


def test_a_reading_better_than_the_reference_but_past_the_maximum_is_no_improvement():
    result = held(CALLS, 9, reference="10", maximum="8")
    assert (result.status, result.improved) == ("failed", False)


@pytest.mark.parametrize("metric", [CALLS, replace(CALLS, exact=False)])
def test_a_zero_bound_admits_nothing_above_zero(metric):
    zero, more = (held(metric, reading, maximum="0") for reading in ("0", "0.00000000000000000001"))
    assert (zero.status, zero.measured, zero.reference, zero.improved) == ("passed", "0", None, False)
    assert (more.status, more.measured) == ("failed", "0.00000000000000000001")


@pytest.mark.parametrize("metric", [TIME, replace(TIME, exact=True)])
def test_a_reading_is_judged_and_shown_in_its_bounds_unit(metric):
    bound = {"unit": "us/iteration", "reference": "2", "tolerance_relative": "0.1"}
    results = [held(metric, reading, **bound) for reading in (1000, 2000, 2200, 2201)]
    assert [(each.measured, each.status, each.improved) for each in results] == [
        ("1", "passed", True),
        ("2", "passed", False),
        ("2.2", "passed", False),
        ("2.201", "failed", False),
    ]
    assert {(each.unit, each.reference, each.allowed) for each in results} == {("us/iteration", "2", "2.2")}


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize(
    ("metric", "better", "edge", "past"), [(TIME, 180, 210, 210.01), (RATE, 220, 190, 189.99)]
)
def test_a_comparison_allows_the_tolerance_and_no_more(metric, better, edge, past, exact):
    metric = replace(metric, exact=exact)
    results = [compared(metric, head, 200) for head in (better, 200, edge, past)]
    assert [(each.measured, each.status, each.improved) for each in results] == [
        (str(better), "passed", True),
        ("200", "passed", False),
        (str(edge), "passed", False),
        (str(past), "failed", False),
    ]
    assert {(each.unit, each.reference, each.allowed) for each in results} == {
        (metric.unit, "200", str(edge))
    }


def test_a_count_that_was_zero_must_stay_zero():
    still, risen = (compared(CALLS, head, 0) for head in (0, 1))
    assert (still.status, still.improved, risen.status) == ("passed", False, "failed")


@pytest.mark.parametrize("metric", [TIME, CALLS])
@pytest.mark.parametrize(("ratio", "past"), [("maximum_ratio", 51), ("minimum_ratio", 49)])
def test_a_bound_between_cases_is_a_multiple_of_the_other_cases_reading(metric, ratio, past):
    edge, beyond = (
        judged(related(metric, **{ratio: "0.25"}), metric, reading, 200, 5, profiles=P)
        for reading in (50, past)
    )
    assert (edge.kind, edge.relative_to, edge.reference, edge.allowed) == ("relative", "b", "200", "50")
    assert (edge.status, edge.improved, edge.unit, beyond.status) == ("passed", False, metric.unit, "failed")
    assert edge.rounds == (None if metric.exact else 5)


def test_a_broken_bound_between_cases_has_its_own_code():
    samples = {"a": {"relative:b+once": readings(CALLS, 3, 1)}}
    inputs = run(related(CALLS, maximum_ratio="2"), case("b"), profiles=P, samples=samples)
    assert standing(inputs) == ("failed", "performance.relative", None)


def test_an_accepted_slowdown_is_recorded_and_must_be_shown_to_be_near_its_limit():
    accept = (Accept(metric="time", up_to="0.3", reason="A safer hash."),)
    assert compared(TIME, 130, 100, accept=accept).accepted == "A safer hash."
    assert compared(TIME, 131, 100, accept=accept).status == "failed"
    for centre in (129, 131):
        assert compared(TIME, noisy(centre, 0.03, 8), 100, 8, accept=accept).status == "inconclusive"


@pytest.mark.parametrize("metric", [TIME, RATE])
def test_an_undecided_result_gives_its_interval_and_the_rounds_that_would_decide(metric):
    result = compared(metric, noisy(100, 0.1, 8), 100, 8)
    assert (result.status, result.passed, result.measured, result.rounds) == ("inconclusive", False, "100", 8)
    assert result.interval == ("80.7448", "123.847")  # stored reports replay only while this holds
    decided = compared(metric, noisy(100, 0.1, 99), 100, 99)
    assert (decided.status, decided.rounds_needed) == ("passed", None)
    assert result.rounds_needed == pytest.approx(decided.rounds, rel=0.25)


def test_too_few_rounds_give_an_interval_with_no_upper_end():
    assert compared(TIME, 100, 100, 1).interval == ("0", None)


@pytest.mark.parametrize(("metric", "far"), [(TIME, 110), (RATE, 90)])
def test_a_comparison_passes_as_soon_as_twice_the_tolerance_is_ruled_out(metric, far):
    def holds_far(result):
        low, high = map(float, result.interval)
        return low < far < high

    decided = compared(metric, noisy(100, 0.05, 40), 100, 40)
    before = compared(metric, noisy(100, 0.05, decided.rounds - 1), 100, decided.rounds - 1)
    assert (decided.status, holds_far(decided)) == ("passed", False)
    assert (before.status, holds_far(before)) == ("inconclusive", True)


def test_a_rate_with_a_wide_tolerance_must_still_rule_out_half_its_limit():
    def passed_after(rounds):
        result = compared(RATE, noisy(100, 1, rounds), 100, rounds, tolerance="0.6")
        return result.status == "passed", float(result.interval[0]) >= 20

    assert {passed_after(rounds) for rounds in range(6, 20)} == {(False, False), (True, True)}


@pytest.mark.parametrize("bound", [{}, {"reference": "200"}])
def test_a_lone_limit_is_decided_only_by_the_whole_interval(bound):
    statuses = [
        held(TIME, noisy(centre, 0.05, 12), maximum="100", **bound).status for centre in (80, 98, 102, 125)
    ]
    assert statuses == ["passed", "inconclusive", "inconclusive", "failed"]


def test_a_reference_lets_the_same_noise_decide():
    results = [held(TIME, noisy(centre, 0.05, 12), reference="80", maximum="100") for centre in (98, 102)]
    assert [each.status for each in results] == ["passed", "failed"]


def test_a_sampled_improvement_must_be_sure_and_about_as_large_as_the_tolerance():
    small, unsure = compared(TIME, 97, 100), compared(TIME, noisy(90, 0.06, 20), 100, 20)
    assert {(each.status, each.improved) for each in (small, unsure)} == {("passed", False)}


def test_the_statistic_is_the_mean_while_a_few_slices_pay_a_cost():
    even, lumpy = compared(TIME, "99 100 102", "100 100 100"), compared(TIME, "100 100 400", "100 100 100")
    assert (even.statistic, even.measured, even.status) == ("median", "100", "passed")
    assert (lumpy.statistic, lumpy.measured, lumpy.status) == ("mean", "200", "failed")


def test_more_checks_need_more_evidence_to_fail_and_none_more_to_pass():
    def rounds(centre, *others):
        samples = {"a": {"base": readings(TIME, noisy(centre, 0.05, 30), 100, 30)}}
        return figures(run(measured(), *others, base=base(), samples=samples), TIME).rounds

    others = measured("b", metrics={"time": Compared(), "rate": Compared()}), measured("c")
    assert rounds(110) < rounds(110, *others)
    assert rounds(100) == rounds(100, *others)


def test_a_trial_ends_at_its_first_failure_or_when_all_its_checks_pass():
    [trial] = plan(run(measured(metrics={"time": Compared(), "rate": Compared()}), base=base())).trials

    def after(rate, times):
        rounds = [
            Round(subject={"rate": rate, "time": str(t)}, other={"rate": "9", "time": "9"}) for t in times
        ]
        evidence = Evidence(trial, 1, rounds)
        return evidence.decided, [(tally.decision, tally.series.rounds) for tally in evidence.tallies]

    assert after("9", [9] * 8) == (True, [("passed", 5), ("passed", 5)])
    assert after("9", noisy(9, 1, 8)) == (False, [("passed", 5), ("inconclusive", 8)])
    assert after("1", noisy(9, 1, 8)) == (True, [("failed", 5), ("inconclusive", 5)])


def test_rounds_are_long_until_a_lump_is_ruled_out_or_the_check_is_decided():
    [trial] = plan(run(measured(), base=base())).trials

    def wants_long(slices, rounds):
        return Evidence(trial, 1, readings(TIME, slices, "1 1 1", rounds).rounds).wants_long_round

    assert [wants_long("1 1 1", 0), wants_long("1 1 9", 4)] == [True, True]
    assert [wants_long("1 1 1", 1), wants_long("1 1 9", 5)] == [False, False]


def test_rounds_that_read_zero_do_not_outweigh_rounds_past_the_limit():
    assert held(TIME, [0, 1000] * 30, 60, maximum="1").status == "inconclusive"
    assert held(TIME, [0, 1] * 30, 60, maximum="1").status == "passed"


def test_one_smooth_round_does_not_hide_a_cost_in_the_later_ones():
    assert compared(TIME, ["1 1 1"] + ["1 1 9"] * 19, "1 1 1", 20).status == "failed"
    assert held(TIME, ["0 0 0", "0 0 0", "0 0 9"] * 4, maximum="0").status != "passed"


def test_an_unpaired_interval_is_wider_than_a_paired_one_of_the_same_readings():
    lone, paired = (
        held(TIME, noisy(100, 0.2, 12), maximum="100"),
        compared(TIME, noisy(100, 0.2, 12), 100, 12),
    )
    assert (lone.rounds, paired.rounds) == (12, 12)
    assert float(lone.interval[0]) < float(paired.interval[0]) < 100
