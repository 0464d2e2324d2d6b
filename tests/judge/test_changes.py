"""What a change takes out of the gate is listed; what it tightens is not."""

import pytest
from msgspec.structs import astuple

from perfgate.corpus.model import Compared
from perfgate.corpus.settings import Profile, Sampling
from perfgate.judge.verdict import conclude
from tests.judge.runs import CALLS, RATE, TIME, base, bounded, case, measured, related, run


def listed(inputs):
    return [astuple(change) for change in conclude(inputs).changes]


def between(old, new):
    return listed(run(new, base=base(performance={"a": old.performance})))


def named(tolerance=None, **metrics):
    return measured(tolerance=tolerance, metrics={name: Compared(tolerance=t) for name, t in metrics.items()})


LIMIT, RATIO = bounded(TIME, maximum="1000"), related(TIME, maximum_ratio="2")


@pytest.mark.parametrize(
    ("strict", "loose", "expected"),
    [
        (measured(), measured(tolerance="0.1"), ("tolerance", "5%", "10%")),
        (measured(tolerance="0.01"), measured(), ("tolerance", "1%", "5%")),
        (named("0.2", time=None), named("0.2", time="0.3"), ("metrics.time.tolerance", "20%", "30%")),
        (named("0.2", time="0.1"), named("0.2", time=None), ("metrics.time.tolerance", "10%", "20%")),
        (named(time=None), named("0.2", time=None), ("tolerance", "5%", "20%")),
        (
            LIMIT,
            bounded(TIME, unit="us/iteration", maximum="2"),
            ("profiles.p.time", "1000 ns/iteration", "2 us/iteration"),
        ),
        (
            bounded(RATE, minimum="2"),
            bounded(RATE, minimum="1"),
            ("profiles.p.rate", "2 count/s", "1 count/s"),
        ),
        (RATIO, related(TIME, maximum_ratio="3"), ("profiles.p.time to b", "2x", "3x")),
        (
            related(TIME, minimum_ratio="3"),
            related(TIME, minimum_ratio="2"),
            ("profiles.p.time to b", "3x", "2x"),
        ),
    ],
)
def test_a_looser_limit_is_listed_and_a_stricter_or_equal_one_is_not(strict, loose, expected):
    assert between(strict, loose) == [("loosened", "a", *expected)]
    assert between(loose, strict) == between(strict, strict) == []


@pytest.mark.parametrize(
    ("old", "new", "what", "before"),
    [
        (LIMIT, case(), "performance", None),
        (named(time=None, calls=None), named(time=None), "metrics.calls", None),
        (LIMIT, bounded(TIME, under="q", maximum="1"), "profiles.p.time", "1000 ns/iteration"),
        (RATIO, measured(), "profiles.p.time to b", "2x"),
        (RATIO, related(TIME, to="c", maximum_ratio="2"), "profiles.p.time to b", "2x"),
        (RATIO, related(CALLS, maximum_ratio="2"), "profiles.p.time to b", "2x"),
        (RATIO, related(TIME, minimum_ratio="2"), "profiles.p.time to b", "2x"),
    ],
)
def test_a_limit_that_is_gone_is_listed(old, new, what, before):
    assert between(old, new) == [("removed", "a", what, before, None)]


@pytest.mark.parametrize("fields", [{"direction": "higher", "minimum": "1"}, {"unit": "B", "maximum": "1"}])
def test_a_bound_that_changes_its_meaning_counts_as_looser(fields):
    assert [change[:3] for change in between(LIMIT, bounded(TIME, **fields))] == [
        ("loosened", "a", "profiles.p.time")
    ]


def test_naming_metrics_takes_the_primary_one_out():
    assert between(measured(), named(calls=None)) == [
        ("loosened", "a", "metrics", "the primary one", "calls")
    ]


def test_removed_cases_looser_profiles_and_an_unreadable_base_are_listed():
    def profiles(**tolerances):
        return {name: Profile(sampling=Sampling(tolerance=each)) for name, each in tolerances.items()}

    old = base(removed=("gone",), profiles=profiles(deleted="0.01", looser="0.1", stricter="0.1"))
    assert listed(run(case(), base=old, files=profiles(looser="0.2", stricter="0.01"))) == [
        ("removed", "gone", "case", None, None),
        ("loosened", "profile deleted", "tolerance", "1%", "5%"),
        ("loosened", "profile looser", "tolerance", "10%", "20%"),
    ]
    assert [change[0] for change in listed(run(case(), base=base(unreadable=True)))] == ["loosened"]


@pytest.mark.parametrize(
    "strict", [{"tolerance": "0.01"}, {"files": {"p": Profile(sampling=Sampling(tolerance="0.01"))}}]
)
@pytest.mark.parametrize("loose", [named("0.05", time=None), named(time="0.05")])
def test_a_new_tolerance_is_weighed_against_the_flags_or_the_profiles(strict, loose):
    def changes(old, new):
        return [
            each[3:] for each in listed(run(new, base=base(performance={"a": old.performance}), **strict))
        ]

    assert changes(named(time=None), loose) == [("1%", "5%")]
    assert changes(named("0.02", time="0.02"), named(time=None)) == []
