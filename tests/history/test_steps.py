import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perfgate.history.steps import chained_trend, exact_trend, measured_trend


def places(values, trend=measured_trend):
    return [step.at for step in trend(np.array(values, float)).steps]


def noise(seed, runs, spikes=0.01):
    random = np.random.default_rng(seed)
    return np.exp(0.012 * random.standard_t(3, runs)) * np.where(random.random(runs) < spikes, 1.5, 1)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([3], []),
        ([0] * 20, []),
        ([5] * 10 + [9] + [5] * 10, []),
        ([5] * 20 + [9], []),
        ([1] * 5 + [2] * 5, [5]),
        ([1] * 7 + [1.1] * 3, [7]),
        ([0] * 6 + [5] * 6 + [0] * 6, [6, 12]),
        ([100] * 4 + [110] * 4 + [120] * 4 + [100] * 4, [4, 8, 12]),
        ([100, 101, 99, 100, 102, 119, 121, 120, 122, 118], [5]),
        ([1e-9] * 5 + [1e9] * 5, [5]),
    ],
)
def test_short_histories_have_exactly_their_steps(values, expected):
    assert places(values) == expected


@pytest.mark.parametrize("spikes", [0, 0.01, 0.05])
def test_noise_and_spikes_are_neither_steps_nor_drift(spikes):
    trends = [measured_trend(noise(seed, 300, spikes)) for seed in range(100)]
    assert sum(bool(trend.steps or trend.drifts) for trend in trends) <= 1


def test_several_steps_in_noise_are_found_with_their_sizes():
    level = np.repeat([100, 106, 140, 100], [60, 80, 40, 120])
    for seed in range(20):
        steps = measured_trend(level * noise(seed, 300)).steps
        assert [step.at for step in steps] == pytest.approx([60, 140, 180], abs=3)
        assert [step.after for step in steps] == pytest.approx([106, 140, 100], rel=0.015)


def test_a_ramp_is_one_drift_and_no_staircase():
    trend = measured_trend(np.linspace(100, 115, 300) * noise(1, 300))
    (drift,) = trend.drifts
    assert trend.steps == []
    assert drift.after / drift.before == pytest.approx(1.15, abs=0.02)


def test_a_step_on_a_ramp_is_still_a_step():
    assert places(np.linspace(100, 115, 300) * np.repeat([1, 1.2], 150) * noise(2, 300)) == [150]


def test_an_exact_count_changes_at_once_and_its_small_changes_add_up():
    assert places([10, 10, 12, 10], exact_trend) == [2, 3]
    creeping = exact_trend(1e6 + 500 * np.arange(100.0))
    assert creeping.steps == []
    assert creeping.drifts == [(0, 99, 1e6, 1049500)]


def chain(links):
    return chained_trend(np.exp(np.cumsum([0, *links])), np.full(len(links), 0.01))


def test_the_random_walk_of_a_chain_is_not_a_change():
    trends = [chain(np.random.default_rng(seed).normal(0, 0.007, 300)) for seed in range(100)]
    assert sum(bool(trend.steps or trend.drifts) for trend in trends) <= 1


def test_a_chain_shows_a_step_and_what_creeps_in_below_the_gate():
    links = np.random.default_rng(0).normal(0.004, 0.004, 100)
    links[99] = 0.2
    trend = chain(links)
    assert [step.at for step in trend.steps] == [100]
    assert [drift.after / drift.before for drift in trend.drifts] == [pytest.approx(1.49, abs=0.15)]


@given(st.lists(st.tuples(st.sampled_from([0, 1e-9, 1, 1.01, 7, 1e12]), st.integers(1, 9)), min_size=1))
def test_any_history_gets_a_finite_level_and_steps_in_order(stretches):
    values = np.repeat(*zip(*stretches, strict=True)).astype(float)
    with np.errstate(all="raise", under="ignore"):
        trend = measured_trend(values)
    assert np.isfinite(trend.level).all()
    assert len(trend.level) == len(values)
    assert (np.diff([0, *(step.at for step in trend.steps), len(values)]) > 0).all()


def test_a_long_chain_sees_a_step_that_its_own_cautious_interval_let_pass():
    links = np.random.default_rng(0).normal(0, 0.005, 40)
    links[30] = 0.04
    trend = chained_trend(np.exp(np.cumsum([0, *links])), np.full(40, 0.05))
    assert [step.at for step in trend.steps] == [31]


def test_a_chain_keeps_each_stretch_of_creep():
    links = np.random.default_rng(0).normal(np.repeat([0, 0.01, 0, -0.01, 0], [20, 40, 60, 20, 20]), 0.004)
    assert np.log(chain(links).level[[20, 60, 120, 160]]) == pytest.approx([0, 0.4, 0.4, 0.2], abs=0.06)
