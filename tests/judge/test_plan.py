"""What is measured, under which profile, and against which limit."""

from decimal import Decimal

import pytest
from msgspec.structs import replace

from perfgate.corpus.model import Accept, Bound, Bounds, Compared, Performance
from perfgate.corpus.settings import Profile, Requirements, Sampling
from perfgate.judge.inputs import Shard
from perfgate.judge.plan import plan
from perfgate.judge.profiles import offer
from perfgate.judge.results import Reason
from perfgate.judge.verdict import conclude
from perfgate.protocol.messages import MeasurementRequest, MetricRequest
from tests.judge.runs import (
    ADAPTER,
    BROKEN,
    CALLS,
    MACHINE,
    RATE,
    TIME,
    WRONG,
    adapter,
    base,
    bounded,
    case,
    measured,
    related,
    run,
    side,
)

P = ("p",)
LIMIT = Bounds(metrics={"calls": Bound(unit="count", maximum="1")})
FEW_CALLS = bounded(CALLS, maximum="1")


def asked(inputs):
    return {trial.key: [check.metric.id for check in trial.checks] for trial in plan(inputs).trials}


def first_check(inputs):
    return plan(inputs).trials[0].checks[0]


def naming(*metrics, **performance):
    return measured(metrics={metric.id: Compared() for metric in metrics}, **performance)


def test_a_case_takes_the_first_selected_profile_that_is_offered_fits_and_has_bounds():
    names = ("absent", "huge", "unbounded", "empty", "q", "p")
    subject = measured(profiles=dict.fromkeys(("p", "q", "absent", "huge"), LIMIT) | {"empty": Bounds()})
    files = {"huge": Profile(machine=Requirements(minimum_cores=5))}
    inputs = run(subject, head=side(adapter(CALLS, profiles=names[:0:-1])), files=files, profiles=names)
    assert [trial.offer.name for trial in plan(inputs).trials] == ["q"]


@pytest.mark.parametrize(
    ("field", "fits", "does_not"),
    [
        ("os", "LIN*", "darwin"),
        ("architecture", "x86_64", "x86"),
        ("cpu", "acme ?", "acme 8"),
        ("minimum_cores", 4, 5),
        ("minimum_memory_mib", 1024, 1025),
    ],
)
def test_a_profile_fits_only_the_machine_that_it_requires(field, fits, does_not):
    def misfit(value):
        return offer("p", {"p": Profile(machine=Requirements(**{field: value}))}, ADAPTER, MACHINE).misfit

    assert misfit(fits) == ""
    assert str(does_not) in misfit(does_not)


def test_a_profile_file_accepts_advertised_ids_in_its_own_order():
    described = adapter(profiles=("p", "linux-1", "linux-2"))
    preferring, refusing = Profile(accepts=("mac-*", "linux-*", "p")), Profile(accepts=("mac-*",))
    assert offer("p", {"p": preferring}, described, MACHINE) == ("p", preferring, "linux-1", "")
    refused = offer("p", {"p": refusing}, described, MACHINE)
    assert (refused[:3], "mac-*" in refused.misfit) == (("p", refusing, ""), True)


@pytest.mark.parametrize(
    ("subject", "described", "expected"),
    [
        (measured(), ADAPTER, ["profile.noneApplies", "p: the case has no bounds for it"]),
        (FEW_CALLS, adapter(TIME), ["metric.unknown", "calls", "p", "time"]),
        (FEW_CALLS, adapter(TIME, replace(CALLS, profiles=("q",))), ["metric.unknown", "calls", "p", "time"]),
        (FEW_CALLS, adapter(replace(CALLS, paired_only=P)), ["bound.notPortable", "calls", "p"]),
        (FEW_CALLS, adapter(replace(CALLS, unit="B")), ["bound.unit", "calls", "count", "B"]),
        (bounded(RATE, direction="lower", maximum="1"), ADAPTER, ["bound.direction", "rate"]),
        (related(TIME, maximum_ratio="1"), ADAPTER, ["bound.otherCaseMissing", "b"]),
        (related(TIME, to="c", maximum_ratio="1"), adapter(), ["metric.noUnit", "time"]),
    ],
)
def test_a_bound_that_cannot_be_judged_is_an_error_and_starts_no_trial(subject, described, expected):
    planned = plan(run(subject, case("b", skip="slow"), case("c"), head=side(described), profiles=P))
    outcome = planned.outcomes["a"]
    assert (outcome.status, [outcome.code, *outcome.facts], planned.trials) == ("error", expected, [])


def test_a_comparison_needs_a_profile_that_fits_and_a_metric():
    misfit = run(measured(), base=base(), files={"p": Profile(machine=Requirements(os="plan9"))})
    assert plan(misfit).outcomes["a"][:2] == ("error", "profile.noneApplies")
    assert plan(run(measured(), head=side(adapter()), base=base())).outcomes["a"][:2] == (
        "error",
        "metric.none",
    )


def test_a_comparison_takes_the_first_profile_that_has_the_named_metrics():
    described = adapter(TIME, replace(CALLS, profiles=("q", "r")), profiles=("p", "q", "r"))

    def planned(*metrics):
        return plan(run(naming(*metrics), head=side(described), base=base(described)))

    assert planned(TIME).trials[0].offer.name == "p"
    assert planned(TIME, CALLS).trials[0].offer.name == "q"
    assert planned(RATE).outcomes["a"].facts[:2] == ("rate", "p")


@pytest.mark.parametrize(
    ("subject", "described", "profiles", "expected"),
    [
        (measured(), adapter(CALLS, TIME), (), {"base": ["time"]}),
        (measured(), adapter(RATE, CALLS), (), {"base": ["rate"]}),
        (naming(RATE, CALLS), ADAPTER, (), {"base+once": ["calls"], "base": ["rate"]}),
        (naming(TIME, RATE), ADAPTER, P, {"base": ["rate", "time"]}),
        (FEW_CALLS, ADAPTER, (), {"base": ["time"], "base+once": ["calls"], "bound+once": ["calls"]}),
        (FEW_CALLS, ADAPTER, P, {"base": ["time"], "base+once": ["calls"], "bound+once": ["calls"]}),
        (bounded(CALLS, under="other", maximum="1"), adapter(), (), {"base": ["calls"]}),
        (FEW_CALLS, adapter(), P, {"base": ["calls"], "bound+once": ["calls"]}),
    ],
)
def test_the_named_metrics_are_compared_or_else_the_primary_one(subject, described, profiles, expected):
    assert asked(run(subject, head=side(described), base=base(described), profiles=profiles)) == expected


def test_where_an_adapter_declares_nothing_the_chosen_profiles_bound_gives_unit_and_direction():
    def at_least(unit):
        return Bounds(metrics={"rate": Bound(unit=unit, direction="higher", minimum="1")})

    subject = measured(profiles={"other": at_least("count/ms"), "p": at_least("count/s")})
    check = first_check(run(subject, head=side(adapter()), base=base(adapter()), profiles=P))
    assert (check.kind, check.unit, check.direction) == ("base", "count/s", "higher")


def test_a_trial_tells_the_driver_its_arms_and_the_adapter_no_limit():
    subject, yardstick = related(TIME, maximum_ratio="2"), measured("b")
    paired, relative, _ = plan(run(subject, yardstick, base=base(), profiles=P)).trials
    [lone] = plan(run(case("c"), FEW_CALLS, profiles=P)).trials
    assert (paired.arms, paired.side(0), paired.side(1)) == ((subject, subject), "head", "base")
    assert (relative.arms, relative.side(0), relative.side(1)) == ((subject, yardstick), "head", "head")
    assert lone.arms == (FEW_CALLS,)
    assert lone.measurement(3, 2) == MeasurementRequest(
        profile="p", iterations=3, warmup_iterations=2, metrics=(MetricRequest(id="calls", unit="count"),)
    )


def test_a_yardstick_needs_no_bounds_of_its_own_but_other_cases_do():
    planned = plan(run(related(TIME, maximum_ratio="2"), measured("b"), measured("c"), profiles=P))
    assert [outcome.code for outcome in planned.outcomes.values()] == [None, None, "profile.noneApplies"]


@pytest.mark.parametrize(
    ("against", "code", "fact"),
    [
        (base(excluded={"a": "Its source changed."}), "base.excluded", "Its source changed."),
        (base(observed={"a": WRONG}), "base.wrong", "value"),
        (base(observed={"a": BROKEN}), "base.cannotRun", "crashed"),
        (base(observed={"a": None}), "base.cannotRun", "it was not run"),
        (base(adapter(TIME, CALLS, profiles=("q",))), "base.lacks", "profile p"),
        (base(adapter(TIME)), "base.lacks", "calls in count"),
        (base(adapter(TIME, replace(CALLS, profiles=("q",)))), "base.lacks", "calls in count"),
        (base(adapter(TIME, replace(CALLS, unit="B"))), "base.lacks", "calls in count"),
    ],
)
def test_a_case_that_the_base_cannot_match_is_listed_and_keeps_its_own_bounds(against, code, fact):
    inputs = run(FEW_CALLS, base=against, profiles=P)
    assert conclude(inputs).cases[0].not_compared == Reason(code=code, facts=(fact,))
    assert asked(inputs) == {"bound+once": ["calls"]}


def test_a_base_is_compared_on_metrics_that_it_has_under_the_chosen_profile():
    assert asked(run(measured(), base=base(adapter(replace(TIME, profiles=P))))) == {"base": ["time"]}


@pytest.mark.parametrize(("unset", "allowed"), list(enumerate(["1", "1.2", "1.3", "1.4", "1.05"])))
def test_tolerance_comes_from_the_metric_the_case_the_flag_the_profile_or_the_default(unset, allowed):
    metric, own, flag, profile = [None] * unset + ["0", "0.2", "0.3", "0.4"][unset:]
    subject = measured(tolerance=own, metrics={"time": Compared(tolerance=metric)})
    files = {"p": Profile(sampling=Sampling(tolerance=profile))}
    assert first_check(run(subject, base=base(), tolerance=flag, files=files)).allowed == Decimal(allowed)


def accept(up_to, metric="time", reason="A safer hash."):
    return Accept(metric=metric, up_to=up_to, reason=reason)


def had(*entries):
    return base(performance={"a": Performance(accept=entries)})


@pytest.mark.parametrize(
    ("entries", "against", "allowed"),
    [
        ([accept("0.3")], had(), "1.3"),
        ([accept("0.3")], base(added=("a",)), "1.3"),
        ([accept("0.3")], had(accept("0.2")), "1.3"),
        ([accept("0.3")], had(accept("0.3", reason="An earlier cause.")), "1.3"),
        ([accept("0.3")], had(accept("0.3", "calls")), "1.3"),
        ([accept("0.2"), accept("0.4"), accept("0.3")], had(), "1.4"),
        ([accept("0.3")], base(), "1.05"),
        ([accept("0.3")], base(unreadable=True), "1.05"),
        ([accept("0.3")], had(accept("0.30", reason="A safer\n  hash.")), "1.05"),
        ([accept("0.3", "calls")], had(), "1.05"),
        ([accept("0.01")], had(), "1.05"),
    ],
)
def test_an_accept_entry_raises_its_metrics_limit_only_while_the_base_lacks_it(entries, against, allowed):
    check = first_check(run(measured(accept=tuple(entries)), base=against))
    assert (check.allowed, check.accepted) == (
        Decimal(allowed),
        None if allowed == "1.05" else "A safer hash.",
    )


@pytest.mark.parametrize(("metric", "allowed", "near"), [(TIME, "1.3", "1.25"), (RATE, "0.7", "0.75")])
def test_an_accepted_slowdown_is_judged_as_sharply_as_any_other(metric, allowed, near):
    check = first_check(run(naming(metric, accept=(accept("0.3", metric.id),)), base=had()))
    assert (check.allowed, check.near) == (Decimal(allowed), Decimal(near))


def test_every_sampled_check_of_every_shard_shares_the_risk():
    cases = naming(TIME, RATE, CALLS), measured("b")
    assert plan(run(*cases, base=base())).judged == 3
    assert plan(run(*cases, base=base(), shard=Shard(index=1, count=4, selection=()))).judged == 12
    assert plan(run(case())).judged == 1


@pytest.mark.parametrize(("metric", "direction"), [(TIME, "lower"), (CALLS, "lower"), (RATE, "higher")])
def test_a_floor_turns_a_comparison_round_only_for_a_rate(metric, direction):
    described = adapter(replace(metric, direction="lower"))
    subject = bounded(metric, under="other", direction="higher", minimum="1")
    assert first_check(run(subject, head=side(described), base=base(described))).direction == direction


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("portabel", "portable"),
        ("portble", "portable"),
        ("amr-64", "arm-64"),
        ("arm-32", None),
        ("arm-6", None),
        ("ports", None),
        ("portablexyz", None),
        ("q", None),
    ],
)
def test_bounds_under_a_slip_of_a_profiles_name_are_an_error_but_another_machines_are_not(written, meant):
    head = side(adapter(TIME, profiles=("p", "portable")))
    inputs = run(
        bounded(TIME, under=written, maximum="1"), head=head, base=base(), files={"arm-64": Profile()}
    )
    expected = ("error", "profile.misspelled", (written, meant)) if meant else ("passed", None, ())
    assert plan(inputs).outcomes["a"][:3] == expected
