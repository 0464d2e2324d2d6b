import pytest

from perfgate.corpus.settings import Sampling
from perfgate.judge.schedule import Cost, Probe, pairs

POLICY = Sampling()


def calibrated(seconds, *, overhead=0.0001, untimed=0.0, cold=1, streams=True, tick=0.0):
    """Probe a workload of `seconds` an iteration as the driver does, until its slice is known."""
    cost, count = Cost([], streams), 1
    while count:
        timed = count * seconds * (1 if cost.probes else cold)
        wall = timed + count * untimed + overhead
        cost.probes.append(Probe(count, timed // tick * tick if tick else timed, wall))
        count = cost.next_count(POLICY)
        assert len(cost.probes) < 12
    return cost


def slices(cost, *, start=0.0, long=False):
    return pairs([cost, cost], [cost.iterations(POLICY)] * 2, POLICY, start, long)


@pytest.mark.parametrize(
    ("seconds", "counts", "iterations"),
    [
        (5e-8, [1, 1, 100, 10_000, 10_000], 10_000),
        (1e-5, [1, 1, 50, 50], 50),
        (2.5e-4, [1, 1, 1], 2),
        (0.005, [1, 1, 1], 1),
        (1, [1, 1], 1),
    ],
)
def test_calibration_reaches_a_slice_of_half_a_millisecond_in_few_probes(seconds, counts, iterations):
    cost = calibrated(seconds)
    assert [probe.iterations for probe in cost.probes] == counts
    assert cost.iterations(POLICY) == iterations


def test_a_cold_first_call_does_not_set_the_slice():
    assert calibrated(1e-5, cold=500).iterations(POLICY) == 50


@pytest.mark.parametrize(
    ("options", "seconds"),
    [({}, 0.0005), ({"streams": False}, 0.001), ({"overhead": 0.1}, 0.005), ({"overhead": 5}, 0.02)],
)
def test_costly_requests_get_longer_slices(options, seconds):
    assert calibrated(1e-5, **options).slice_seconds(POLICY) == pytest.approx(seconds)


def test_a_coarse_clock_gets_slices_of_many_ticks():
    cost = calibrated(1e-5, tick=0.001)
    assert cost.iterations(POLICY) * 1e-5 >= 0.15


def test_untimed_work_cuts_a_slice_short():
    assert calibrated(1e-6, untimed=0.001).iterations(POLICY) <= 12


@pytest.mark.parametrize(("seconds", "cold", "warmup"), [(0.05, 1, 7), (1, 1, 0), (1, 1.2, 0), (1, 1.3, 7)])
def test_only_a_slow_workload_that_starts_warm_goes_without_warm_up(seconds, cold, warmup):
    assert calibrated(seconds, cold=cold).warmup(7) == warmup


@pytest.mark.parametrize("seconds", [5e-8, 1e-5, 3e-4, 0.001, 0.0029])
@pytest.mark.parametrize("streams", [True, False])
def test_a_long_round_reaches_a_cost_paid_once_in_fifty_iterations(seconds, streams):
    cost = calibrated(seconds, streams=streams)
    assert slices(cost, long=True) * cost.iterations(POLICY) >= 50


@pytest.mark.parametrize(
    ("seconds", "options", "round_", "count"),
    [
        (1e-5, {}, {}, 6),
        (1e-5, {}, {"long": True}, 12),
        (1e-5, {}, {"start": 0.5}, 24),
        (0.005, {}, {}, 2),
        (0.005, {}, {"long": True}, 2),
        (0.045, {}, {"start": 1}, 11),
        (1, {}, {}, 1),
        (1e-5, {"streams": False}, {}, 12),
        (1e-5, {"overhead": 0.01}, {}, 8),
        (1e-5, {"overhead": 1}, {}, 3),
    ],
)
def test_a_slow_start_gets_more_slices_and_a_slow_workload_fewer(seconds, options, round_, count):
    assert slices(calibrated(seconds, **options), **round_) == count
