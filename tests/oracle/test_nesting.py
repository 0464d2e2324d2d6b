"""What holds for a lone value holds wherever it stands, and keys are always exact."""

import math

import pytest

from perfgate.judge.oracle_values import ABSENT, compare, constrain, equal

NEXT = math.nextafter(1.0, 2)
PLACES = {
    "value": lambda value: value,
    "value[0]": lambda value: [value],
    "value[0][1]": lambda value: [[7, value]],
    "value.key": lambda value: {"key": value},
    "value[0].value": lambda value: {"$entries": [["key", value]]},
}


def found(expected, actual, ulps=0):
    return [(each.path, each.expected, each.actual) for each in compare("value", expected, actual, ulps)]


@pytest.mark.parametrize("path", PLACES)
@pytest.mark.parametrize(("expected", "actual"), [(1, 1.0), (1.0, 1), (1, True), (0.0, -0.0), (1.0, NEXT)])
def test_values_that_python_calls_equal_differ_in_any_place(path, expected, actual):
    place = PLACES[path]
    assert found(place(expected), place(actual)) == [(path, expected, actual)]
    assert not equal(place(expected), place(actual))


@pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)
@pytest.mark.parametrize("sign", [1, -1])
def test_ulps_reach_any_place_and_no_further(place, sign):
    assert not found(place(sign * 1.0), place(sign * NEXT), 1)
    assert found(place(sign * 1.0), place(sign * NEXT))
    assert found(place(sign * 1.0), place(sign * math.nextafter(NEXT, 2)), 1)


@pytest.mark.parametrize(
    ("name", "operand", "actual"),
    [("exact", 1.0, NEXT), ("contains", [1.0], [5, NEXT]), ("contains", {"a": 1.0}, {"a": NEXT, "b": 2})],
)
def test_ulps_reach_into_constraints(name, operand, actual):
    assert not list(constrain("value", {name: operand}, actual, 1))
    assert [each.path for each in constrain("value", {name: operand}, actual, 0)] == ["value"]


@pytest.mark.parametrize("kind", ["$map", "$entries"])
@pytest.mark.parametrize(
    ("expected", "actual"),
    [(0, 1), (1.0, NEXT), (1, 1.0), (True, False), ([1], [2]), ({"$bytes": "AA=="}, {"$bytes": "AQ=="})],
)
def test_keys_are_exact_whatever_the_ulps(kind, expected, actual):
    assert not found({kind: [[expected, "x"]]}, {"$entries": [[expected, "x"]]}, 9)
    assert found({kind: [[expected, "x"]]}, {"$entries": [[actual, "x"]]}, 9)


@pytest.mark.parametrize(("one", "other"), [(1.0, {"$float": "1"}), ({"a": 1, "b": 2}, {"b": 2, "a": 1})])
def test_two_spellings_are_one_key(one, other):
    assert not found({"$map": [[one, "x"]]}, {"$entries": [[other, "x"]]})


def test_what_only_one_side_has_is_shown_beside_absent():
    assert found([1, 2], [1]) == [("value[1]", 2, ABSENT)]
    assert found([1], [1, 2]) == [("value[1]", ABSENT, 2)]
    assert found({}, {"a": 1}) == [("value.a", ABSENT, 1)]
    assert found({"a": 1}, {"$entries": [["a", 1], ["a", 2]]}) == [("value.a", ABSENT, 2)]
