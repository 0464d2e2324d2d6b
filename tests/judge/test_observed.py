"""What the oracle tells the rest of perfgate about an observation."""

import pytest

from perfgate.corpus.model import Case
from perfgate.judge.correctness import judge_observation
from perfgate.judge.oracle import asserted_channels, check, snapshots


def expecting(expect, **directives):
    return Case(id="a", adapter="lib", expect=expect, directives=directives)


def test_the_asserted_channels_are_the_ones_that_the_oracle_reads():
    assert asserted_channels(expecting({"value": 1})) == {"value", "exitStatus"}
    assert asserted_channels(expecting({}, steps=[{"id": "x"}])) == {"steps", "exitStatus"}
    assert asserted_channels(expecting({"value": 1}, instances=2)) == {"instances", "exitStatus"}


def test_snapshots_are_gathered_by_step_over_all_instances():
    def instance(own):
        return {"snapshot": own, "steps": [{"stdout": "ignored"}, {"stdout": "out\r\n"}]}

    expect = {"snapshot": "", "steps": {"y": {"snapshot": "", "snapshotOf": "stdout"}}}
    steps = [{"id": "x"}, {"id": "y"}]
    both = {"instances": [instance("one"), instance("two")]}
    assert snapshots(expecting(expect, steps=steps, instances=2), both) == {
        "": {"one", "two"},
        "y": {"out\n"},
    }
    assert snapshots(expecting({"snapshot": ""}, steps=steps), instance("one")) == {"": {"one"}}
    assert snapshots(expecting({"snapshot": ""}), {}) == {"": {None}}


@pytest.mark.parametrize("offset", range(8))
@pytest.mark.parametrize("rest", ["", "xx"])
def test_the_first_difference_is_the_length_of_the_common_start(offset, rest):
    [mismatch] = check(
        expecting({"stdout": "abcdefgh"}), {"status": "ok", "stdout": "abcdefgh"[:offset] + rest}
    )
    assert mismatch.first_difference == offset


def test_a_timed_result_is_held_only_to_the_channels_that_it_has():
    case, observation = expecting({"value": 1, "stdout": "hi"}), {"status": "ok", "value": 1}
    assert judge_observation(case, observation, timed=True).status == "passed"
    assert judge_observation(case, observation).status == "failed"


def test_timed_instances_are_each_checked():
    case = expecting({"value": 1, "stdout": "hi"}, instances=2)
    observation = {"status": "ok", "instances": [{"value": 1}, {"value": 2}]}
    assert [each.path for each in check(case, observation, timed=True)] == ["instances[1].value"]
    assert not check(case, {"status": "ok"}, timed=True)
