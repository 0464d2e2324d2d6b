"""Patterns and shards never lose a case."""

import pytest

from perfgate.common.problems import PerfgateError
from perfgate.judge.selection import select, shard
from tests.judge.runs import TIME, case, measured, related


def ids(cases):
    return [each.id for each in cases]


def bound_to(name, other):
    return related(TIME, name, to=other, maximum_ratio="1")


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        ([], ["s/a", "s/ab", "t[a]", "ta", "two\nlines"]),
        (["s/a"], ["s/a"]),
        (["s/a?"], ["s/ab"]),
        (["t[a]"], ["t[a]"]),
        (["two*", "s/a*", "s/a"], ["s/a", "s/ab", "two\nlines"]),
    ],
)
def test_a_pattern_matches_whole_ids_and_the_corpus_keeps_its_order(patterns, expected):
    cases = [case(name) for name in ("s/a", "s/ab", "t[a]", "ta", "two\nlines")]
    assert ids(select(cases, patterns, cases)) == expected


def test_each_pattern_that_matches_nothing_is_an_error():
    with pytest.raises(PerfgateError, match="typo") as raised:
        select([case()], ["typo", "a", "b*"], [case()])
    assert [problem.code for problem in raised.value.problems] == ["selection.noMatch"] * 2


def test_a_case_brings_the_cases_that_it_is_bound_to():
    among = [bound_to("c", "a"), case("d"), bound_to("a", "b"), bound_to("b", "c"), bound_to("e", "gone")]
    assert ids(select(among[2:3], [], among)) == ["c", "a", "b"]
    assert ids(select(among, ["d", "e"], among)) == ["d", "e"]


def test_shards_deal_measured_cases_evenly_and_keep_bound_ones_together():
    def dealt(cases, count):
        return ["".join(ids(shard(cases, index + 1, count))) for index in range(count)]

    assert dealt([measured("a"), case("b"), measured("c"), case("d")], 2) == ["ab", "cd"]
    assert dealt([case("a"), measured("b"), measured("c")], 2) == ["ab", "c"]
    chain = [bound_to("a", "b"), bound_to("c", "b"), bound_to("d", "b"), case("b"), bound_to("e", "gone")]
    assert dealt(chain, 3) == ["acdb", "e", ""]
