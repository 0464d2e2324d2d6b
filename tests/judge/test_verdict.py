"""From a run's inputs to its status and codes."""

from itertools import combinations

import pytest
from msgspec.structs import replace

from perfgate.corpus.settings import Profile
from perfgate.judge.inputs import Fault, ImportedCase, ImportedInputs, ImportedMetric, MergedInputs, Shard
from perfgate.judge.reasons import explain
from perfgate.judge.results import EXIT_CODES, CaseResult, Mismatch, Reason, worst
from perfgate.judge.verdict import conclude
from tests.judge.runs import (
    BROKEN,
    CALLS,
    RATE,
    RIGHT,
    SKIPPED,
    TIME,
    WRONG,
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
FAULT = Fault(code="adapter.timeout", message="It hung.", cases=("b",))
MISMATCH = (Mismatch(path="value", expected=1, actual=2),)
SAME = {"base": readings(TIME, 100, 100, 5)}


def told(inputs):
    """What the verdict says of the first case."""
    result = conclude(inputs).cases[0]
    return result.status, result.code, *result.facts


def sharded(index, *cases, **fields):
    return run(*cases, shard=Shard(index=index, count=2, selection=("a", "b", "c")), **fields)


def test_the_first_of_error_failed_skipped_inconclusive_and_passed_wins():
    order = ["error", "failed", "skipped", "inconclusive", "passed"]
    assert [EXIT_CODES[status] for status in order] == [2, 1, 3, 4, 0]
    assert worst([]) == "passed"
    for first, later in combinations(order, 2):
        assert worst([first, later]) == worst([later, first]) == first


def test_a_wrong_result_fails_with_its_mismatches_and_nothing_else_is_measured():
    verdict = conclude(run(case(), measured("b"), case("c"), head=side(a=WRONG), base=base()))
    plain = CaseResult(id="c", status="passed", code=None, mismatches=(), performance=None)
    assert (verdict.status, verdict.reason) == ("failed", None)
    assert verdict.cases == (
        replace(plain, id="a", status="failed", code="correctness.mismatch", mismatches=MISMATCH),
        replace(plain, id="b", status="skipped", code="measure.blocked"),
        plain,
    )


@pytest.mark.parametrize(
    ("subject", "head", "expected"),
    [
        (case(), side(a=BROKEN), ("error", "adapter.caseError", "crashed")),
        (case(), side(a={"status": "error"}), ("error", "adapter.caseError", "")),
        (case(), side(a={"status": "ok"}), ("failed", "correctness.mismatch")),
        (case(), side(a=SKIPPED), ("skipped", "skip.declared", "no GPU")),
        (case(), side(a=None), ("skipped", "run.stopped")),
        (case(), side(None), ("skipped", "run.stopped")),
        (case(requires=("gpu", "fpu")), side(), ("error", "capability.missing", "gpu, fpu")),
        (case(requires=("gpu",), optional=("gpu",)), side(adapter(capabilities=("gpu",))), ("passed", None)),
        (measured(), side(), ("skipped", "profile.notSelected")),
    ],
)
def test_one_cases_standing_is_the_runs(subject, head, expected):
    inputs = run(subject, head=head)
    assert (told(inputs), standing(inputs)) == (expected, expected[:2])


@pytest.mark.parametrize(
    ("skipped", "code", "why"),
    [
        (case(skip="slow"), "skip.declared", "slow"),
        (case(discovered=True), "skip.declared", "no GPU"),
        (case(optional=("gpu", "fpu")), "skip.capability", "gpu, fpu"),
    ],
)
def test_a_declared_skip_counts_only_if_nothing_ran_or_the_base_ran_it(skipped, code, why):
    def beside(against):
        return run(skipped, measured("b"), head=side(a=SKIPPED), base=against, samples={"b": SAME})

    assert told(beside(base())) == ("skipped", code, why)
    assert standing(beside(base(ran=("b",)))) == ("passed", code, None)
    assert told(beside(base(ran=("a",)))) == ("skipped", "skip.new", why)
    assert standing(beside(base(ran=("a",)))) == ("skipped", "skip.new", None)
    assert standing(run(skipped, head=side(a=SKIPPED))) == ("skipped", "run.nothingRan")


def test_correctness_alone_can_pass_when_it_is_all_that_was_asked():
    assert standing(run(measured(), measure=False, profiles=P)) == ("passed", None)


def test_an_empty_selection_is_an_error_but_an_empty_shard_is_not():
    assert standing(run(head=side(None), profiles=P)) == ("error", "selection.empty")
    assert standing(MergedInputs(shards=())) == ("error", "selection.empty")
    assert standing(sharded(2)) == ("passed",)


def test_an_unknown_rule_or_profile_is_an_error_even_if_every_case_passes():
    unknown = run(case(), profiles=("p", "typo", "file"), files={"file": Profile()})
    assert standing(unknown) == ("error", "profile.unknown")
    assert conclude(unknown).reason.facts == ("typo", "file", "p")
    assert conclude(run(case(), rule="coin/1")).reason == Reason(code="run.unknownRule", facts=("coin/1",))


def test_a_fault_is_charged_to_its_cases_and_stops_the_undecided_ones():
    def faulted(**fields):
        return run(bounded(TIME, maximum="9"), case("b"), fault=FAULT, profiles=P, **fields)

    verdict = conclude(faulted())
    assert (verdict.status, verdict.reason) == ("error", Reason(code=FAULT.code, facts=("It hung.",)))
    assert (verdict.cases[1].status, verdict.cases[1].code) == ("error", FAULT.code)
    assert verdict.cases[1].facts == ("It hung.",)
    begun, done = ({"a": {"bound": readings(TIME, 1, rounds=rounds)}} for rounds in (2, 12))
    for inputs in (
        faulted(),
        faulted(head=side(b=None)),
        faulted(samples=begun),
        run(measured(), fault=FAULT),
    ):
        assert told(inputs) == ("skipped", "run.stopped")
    assert told(faulted(samples=done)) == ("passed", None)


@pytest.mark.parametrize(
    ("samples", "expected"),
    [
        (None, ("skipped", "measure.missing")),
        (readings(TIME, 1, rounds=0), ("inconclusive", "performance.notReached")),
        (readings(TIME, 1, rounds=11), ("inconclusive", "performance.inconclusive", "time")),
        (readings(TIME, 1, rounds=12), ("passed", None)),
        (readings(TIME, 10, rounds=12), ("failed", "performance.bound", "time")),
        (readings(TIME, 1, rounds=12, wrong=WRONG), ("failed", "correctness.timedMismatch")),
        (readings(TIME, 1, rounds=12, wrong=RIGHT), ("error", "measure.unjudged")),
        (readings(TIME, 1, rounds=12, wrong=BROKEN), ("error", "adapter.caseError", "crashed")),
        (readings(TIME, 1, rounds=12, wrong=SKIPPED), ("skipped", "skip.declared", "no GPU")),
    ],
)
def test_a_measured_case_passes_only_on_enough_good_readings(samples, expected):
    taken = {"a": {"bound": samples}} if samples else {}
    inputs = run(replace(bounded(TIME, maximum="9"), discovered=True), case("b"), profiles=P, samples=taken)
    assert (told(inputs), standing(inputs)[0]) == (expected, expected[0])


def test_a_base_that_goes_wrong_while_timed_is_not_compared_and_one_that_breaks_is_an_error():
    def timed(observation):
        samples = {"a": {"base": readings(TIME, 1, 1, 5, other_wrong=observation)}, "b": SAME}
        return run(measured(), measured("b"), base=base(), samples=samples)

    result = conclude(timed(WRONG)).cases[0]
    assert (result.status, result.performance) == ("passed", None)
    assert result.not_compared == Reason(code="base.wrong", facts=("value",))
    assert told(timed(BROKEN)) == ("error", "measure.otherArm", "the base", "crashed")
    assert told(timed(RIGHT)) == ("error", "measure.unjudged")
    assert standing(timed(SKIPPED)) == ("skipped", "measure.otherArm", None)


def test_a_yardstick_that_goes_wrong_while_timed_fails_the_case_bound_to_it():
    samples = {"a": {"relative:b": readings(TIME, 1, 1, 5, other_wrong=WRONG)}}
    inputs = run(related(TIME, maximum_ratio="2"), case("b"), profiles=P, samples=samples)
    assert told(inputs) == ("failed", "measure.otherArm", "b", "value")


def test_zero_is_a_broken_clock_only_in_a_sampled_ratio_of_times():
    def compared(metric):
        samples = {"a": {"base" + "+once" * metric.exact: readings(metric, 0, 100, 5)}}
        return run(measured(), head=side(adapter(metric)), base=base(adapter(metric)), samples=samples)

    assert told(compared(TIME)) == ("error", "measure.zero", "time", "7")
    assert told(compared(replace(TIME, exact=True))) == ("passed", None)
    assert told(compared(replace(CALLS, exact=False))) == ("passed", None)
    pauses = run(
        bounded(TIME, maximum="0"), profiles=P, samples={"a": {"bound": readings(TIME, 0, rounds=12)}}
    )
    assert told(pauses) == ("passed", None)


@pytest.mark.parametrize(
    ("head", "code", "kinds"),
    [
        (100, None, ["base", "bound"]),
        (110, "performance.regression", ["base", "bound"]),
        (104, "performance.bound", ["bound", "base"]),
    ],
)
def test_a_metric_with_two_checks_shows_the_worse_one_first(head, code, kinds):
    samples = {"base+once": readings(CALLS, head, 100), "bound+once": readings(CALLS, head)}
    inputs = run(
        bounded(CALLS, under="ci", maximum="102"),
        head=side(adapter(CALLS)),
        base=base(),
        samples={"a": samples},
        files={"ci": Profile(accepts=P)},
        profiles=("ci",),
    )
    shown, performance = figures(inputs, CALLS), conclude(inputs).cases[0].performance
    assert [each.kind for each in (shown, *shown.also)] == kinds
    assert standing(inputs) == ("failed" if code else "passed", code)
    assert (performance.profile, performance.advertised) == ("ci", "p")


def test_a_comparison_that_compares_nothing_is_an_error():
    held = {"a": {"bound+once": readings(CALLS, 1)}}
    undecided = {"a": {"bound": readings(TIME, 1)}}
    lacking = {"base": base(observed={"a": BROKEN}), "profiles": P}
    for inputs in (
        run(case(), base=base()),
        run(bounded(CALLS, maximum="1"), samples=held, **lacking),
        run(bounded(TIME, maximum="1"), samples=undecided, **lacking),
    ):
        assert standing(inputs) == ("error", "base.nothingCompared")


def test_shards_merge_in_corpus_order_and_only_if_each_case_is_there_once():
    first, second = sharded(1, case(), case("c")), sharded(2, case("b"), head=side(b=WRONG))
    assert standing(MergedInputs(shards=(second, first))) == ("failed", None, "correctness.mismatch", None)
    for shards in ((first,), (first, second, second), (first, second, sharded(2, case("stray")))):
        assert standing(MergedInputs(shards=shards)) == ("error", "shard.incomplete")
    assert standing(MergedInputs(shards=(first, replace(second, fault=FAULT)))) == ("error", FAULT.code)


def test_a_shard_may_have_nothing_to_compare_but_the_merged_run_may_not():
    shards = sharded(1, case(), case("c"), base=base()), sharded(2, case("b"), base=base())
    assert standing(shards[1]) == ("passed", None)
    assert standing(MergedInputs(shards=shards)) == ("error", "base.nothingCompared")


def test_imported_numbers_are_kept_and_never_pass():
    rate = ImportedMetric(unit=RATE.unit, direction="higher", value="3")
    cases = ImportedCase(id="a", metrics={"rate": rate}), ImportedCase(id="b", missing="timed out")
    verdict = conclude(ImportedInputs(runner="test", format="go", cases=cases))
    assert (verdict.status, verdict.reason) == ("skipped", Reason(code="run.imported", facts=("go",)))
    assert [(each.id, each.status, each.code, each.facts, each.mismatches) for each in verdict.cases] == [
        ("a", "skipped", "import.unchecked", (), ()),
        ("b", "skipped", "import.noResult", ("timed out",), ()),
    ]
    performance, none = (each.performance for each in verdict.cases)
    assert (performance.profile, performance.advertised, none) == ("imported", "go", None)
    shown = performance.metrics["rate"]
    assert (shown.kind, shown.status, shown.passed) == ("imported", "skipped", False)
    assert (shown.measured, shown.unit, shown.direction) == ("3", "count/s", "higher")


def test_a_codes_sentence_holds_its_facts():
    assert explain("capability.missing", ["gpu"]).endswith(": gpu.")
    assert explain(FAULT.code, [FAULT.message]) == FAULT.message
    assert explain("profile.unknown", ["portabel", "portable"]).endswith(
        '"portabel". Did you mean "portable"?'
    )


def test_a_head_that_goes_wrong_while_it_is_compared_fails():
    samples = {"a": {"base": readings(TIME, 1, 1, 5, wrong=WRONG)}, "b": SAME}
    verdict = conclude(run(measured(), measured("b"), base=base(), samples=samples))
    assert (verdict.status, verdict.cases[0].mismatches) == ("failed", MISMATCH)


def test_a_budget_that_ends_before_any_comparison_is_inconclusive():
    inputs = run(measured(), base=base(), samples={"a": {"base": readings(TIME, 1, 1, 0)}})
    assert standing(inputs) == ("inconclusive", "performance.notReached")


def test_a_shard_may_hold_only_skips_or_new_cases_but_not_only_cases_that_the_base_broke():
    assert standing(sharded(1, case(skip="slow"))) == ("passed", "skip.declared")
    new, broken = (base(observed={"a": BROKEN}, added=added) for added in (("a",), ()))
    assert standing(sharded(1, measured(), base=new)) == ("passed", None)
    assert standing(sharded(1, measured(), base=broken)) == ("error", "base.nothingCompared")
