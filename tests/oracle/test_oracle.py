import hashlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perfgate.common.record import canonical
from perfgate.judge.oracle import MAX_MISMATCHES, asserted_channels, check
from perfgate.judge.results import Mismatch
from tests.corpus.samples import one_case

DIGEST = hashlib.sha256(b"hi").hexdigest()
STEPS = "id: a\nsteps: [{id: x}, {id: y}]"
OK = {"status": "ok"}


def paths(expect, case="id: a", more="", timed=False, **observation):
    found = check(one_case(case, expect, more), {**OK, **observation}, timed=timed)
    return [mismatch.path for mismatch in found]


def rejected(*diagnostics):
    return {"status": "rejected", "diagnostics": list(diagnostics)}


def quantity(value, unit):
    return {"$quantity": {"value": value, "unit": unit}}


@pytest.mark.parametrize(
    ("expect", "right", "wrong"),
    [
        ("1", [1, {"$int": "1"}], [True, 1.0, "1", [1], None, {"$int": "1.0"}, {"$int": 1}]),
        ("true", [True], [1, "true"]),
        ("null", [None], [False, 0, "", {}]),
        ("1.0", [1.0, {"$float": "1"}], [1, 1.0000000000000002]),
        ("0.0", [0.0], [-0.0, 0]),
        (".nan", [{"$float": "nan"}, {"$float": "NaN"}], [{"$float": "inf"}, {"$float": "ınf"}, "nan"]),
        ("9007199254740993", [{"$int": "9007199254740993"}, 2**53 + 1], [2**53, float(2**53)]),
        ("0.3\nulps: 1", [0.3, 0.1 + 0.2], [0.3000000000000001]),
        ("0.0\nulps: 2", [-0.0, -5e-324, 1e-323], [-1e-323, 0]),
        ("1.7976931348623157e308\nulps: 9", [1.7976931348623155e308], [{"$float": "inf"}]),
        ("1\nulps: 9", [1], [2, 1.0]),
        ("{$bytes: aGk=}", [{"$bytes": "aGk="}], ["hi", "aGk=", {"$bytes": "aGk"}, {"$bytes": "aA=="}]),
        (f"{{$sha256: '{DIGEST}'}}", ["hi", {"$bytes": "aGk="}], ["ho", 1, {"$sha256": DIGEST}]),
        (
            "{$quantity: {value: 1.0, unit: s}}\nulps: 1",
            [quantity(1.0000000000000002, "s")],
            [quantity(1.0, "ms"), quantity(1000.0, "ms"), quantity(1, "s"), 1.0],
        ),
        ("[1, 2]", [[1, 2]], [[1], [1, 2, 3], [2, 1], [True, 2]]),
        (
            "{a: 1}",
            [{"a": 1}, {"$entries": [["a", 1]]}],
            [{}, {"a": 1, "b": 1}, {"$entries": [["a", 1]] * 2}],
        ),
        (
            "{1: a, 2: b}",
            [{"$entries": [[2, "b"], [{"$int": "1"}, "a"]]}],
            [{"1": "a", "2": "b"}, {"$entries": [[True, "a"], [2, "b"]]}],
        ),
        (
            "{$entries: [[b, 1], [a, 2]]}",
            [{"$entries": [["b", 1], ["a", 2]]}],
            [{"$entries": [["a", 2], ["b", 1]]}, {"b": 1, "a": 2}],
        ),
        ("{$absent: true}", [{"$absent": True}], [{}]),
    ],
)
def test_a_value_matches_its_own_kind_and_nothing_else(expect, right, wrong):
    assert [value for value in right if paths(f"value: {expect}", value=value)] == []
    assert [value for value in wrong if not paths(f"value: {expect}", value=value)] == []
    assert paths(f"value: {expect}") == ["value"]


def test_a_mismatch_has_a_stable_path_the_expected_and_the_actual():
    case = one_case("id: a", "value: {rows: [{a b: héllo}], gone: 1}")
    assert check(case, {**OK, "value": {"rows": [{"a b": "hélp"}]}}) == (
        Mismatch(path="value.gone", expected=1, actual={"$absent": True}),
        Mismatch(path='value.rows[0]["a b"]', expected="héllo", actual="hélp", first_difference=4),
    )
    assert len(paths(f"value: {[0] * 99}", value=[1] * 99)) == MAX_MISMATCHES


def test_output_is_compared_byte_for_byte():
    assert paths('stdout: "hi"\nstderr: ""', stdout={"$bytes": "aGk="}, stderr="") == []
    assert paths('stdout: "a\\n"\nstderr: ""', stdout="a\r\n") == ["stderr", "stdout"]


def test_an_exit_status_is_zero_unless_the_case_says_otherwise():
    assert paths("", exitStatus=0) == paths("") == paths("exitStatus: 3", exitStatus=3) == []
    assert paths("", exitStatus=1) == paths("", exitStatus=False) == ["exitStatus"]
    assert paths("exitStatus: 3", exitStatus=0) == paths("exitStatus: 0") == ["exitStatus"]


def test_a_snapshot_is_utf_8_with_any_line_ends_and_otherwise_exact():
    block = "```text snapshot\na\nb\n```\n"
    assert paths("", more=block, snapshot="a\r\nb\r\n") == []
    assert paths("snapshotOf: stdout", more=block.replace("shot", "shot no-eol"), stdout="a\nb") == []
    for wrong in ("a\nb", "a \nb\n", "\ufeffa\nb\n", {"$bytes": "/w=="}, ["a", "b"]):
        assert paths("", more=block, snapshot=wrong) == ["snapshot"]


def test_a_rejection_matches_by_phase_code_and_the_fields_named():
    expect = "rejected: {phase: load, code: E1, at: {line: 3}}"
    right = {"phase": "load", "code": "E1", "message": "any", "at": {"line": 3, "column": 9}}
    assert paths(expect, **rejected(right)) == []
    assert paths(expect, **rejected({**right, "phase": "compile"}, right)) == ["rejected.phase"]
    assert paths(expect, **rejected({**right, "at": {"line": 4}})) == ["rejected.at.line"]
    assert paths(expect, **rejected()) == ["rejected"]
    assert paths(expect, diagnostics=[right]) == ["status"]


def test_an_unexpected_rejection_shows_its_diagnostics():
    (mismatch,) = check(one_case("id: a", "value: 1"), rejected({"code": "E1"}))
    assert mismatch == Mismatch(path="status", expected="ok", actual=rejected({"code": "E1"}))


def test_lists_are_ordered_omitted_asserts_nothing_and_empty_asserts_none():
    warnings = [{"code": "a", "message": "x"}, {"code": "b"}]
    assert paths("", warnings=warnings) == paths("warnings: [{code: a}, {code: b}]", warnings=warnings) == []
    assert paths("warnings: [{code: b}]", warnings=warnings) == ["warnings[0].code", "warnings[1]"]
    assert paths("trace: []\ndiagnostics: []", trace=["x"]) == ["diagnostics", "trace[0]"]
    assert paths("trace: [{a: 1}]", trace=[{"a": 1, "b": 2}]) == ["trace[0].b"]


@pytest.mark.parametrize(
    ("constraint", "right", "wrong"),
    [
        ("3", [3], [4, 3.0]),
        ("{exact: {a: 1}}", [{"a": 1}], [{"a": 1, "b": 2}]),
        ("{minimum: 2, maximum: 3}", [2, 2.5, {"$int": "3"}], [1, 4, True, "2", {"$float": "nan"}]),
        ("{minimum: {$quantity: {value: 2, unit: s}}}", [quantity(2, "s")], [2, quantity(9, "ms")]),
        ("{contains: [a, b]}", [["b", "a", "c"], "cab", {"a": 1, "b": 1}], [["a"], "a", 5]),
        ("{excludes: [a, b]}", [[], ["c"], "c", {"c": 1}], [["b"], "cb", {"a": 1}, 5, None]),
        ("{contains: {a: 1}}", [{"a": 1, "b": 2}, [{"a": 1, "b": 2}]], [{"a": 2}, {}, "a"]),
    ],
)
def test_a_resource_meets_its_constraint_and_an_absent_one_meets_none(constraint, right, wrong):
    expect = f"resources: {{n: {constraint}}}"
    assert [value for value in right if paths(expect, resources={"n": value, "other": 1})] == []
    assert [value for value in wrong if not paths(expect, resources={"n": value})] == []
    assert paths(expect, resources={})
    assert paths(expect)


@pytest.mark.parametrize(
    ("expect", "right", "wrong"),
    [
        ("{depth: 3}", [{"depth": 3}], [{}, {"depth": 4}, {"depth": 3, "heap": 1}]),
        ("{depth: '*'}", [{"depth": 4}], [{}, {"heap": 4}]),
        ("'*'", [{"heap": 1}], [{}, "*"]),
        ("{}", [{}], [{"heap": 1}]),
    ],
)
def test_limits_hit_are_checked_by_name_and_value_or_wildcard(expect, right, wrong):
    assert [hit for hit in right if paths(f"limitsHit: {expect}", resources={"limitsHit": hit})] == []
    assert [hit for hit in wrong if not paths(f"limitsHit: {expect}", resources={"limitsHit": hit})] == []
    assert paths(f"limitsHit: {expect}") == ["limitsHit"]


def test_a_scenario_checks_its_initial_observation_and_every_step_in_order():
    expect, good = "value: 0\nsteps: {y: {value: 2}}", [OK, {**OK, "id": "y", "value": 2}]
    assert paths(expect, STEPS, value=0, steps=good) == []
    assert paths(expect, STEPS, value=1, steps=[OK, {**OK, "value": 3}]) == ["value", "steps.y.value"]
    assert paths(expect, STEPS, value=0, steps=good[::-1]) == ["steps.x.id", "steps.y.value"]
    assert paths(expect, STEPS, value=0, steps=good[:1]) == ["steps[1]"]
    assert paths("", STEPS) == ["steps"]
    assert paths("", STEPS, steps=[{}, rejected()]) == ["steps.x.status", "steps.y.status"]


def test_a_crashed_step_satisfies_no_rejection():
    crash = {**rejected({"phase": "p", "code": "c"}), "status": "error"}
    assert paths("steps: {x: {rejected: {phase: p, code: c}}}", STEPS, steps=[crash, OK]) == [
        "steps.x.status"
    ]


def test_each_instance_is_checked():
    case, instances = "id: a\ninstances: 256", [{**OK, "value": 1}] * 255
    assert paths("value: 1", case, instances=[*instances, instances[0]]) == []
    assert paths("value: 1", case, instances=[*instances, OK]) == ["instances[255].value"]
    assert paths("value: 1", case, instances=instances) == paths("", case) == ["instances.length"]


def test_a_timed_observation_is_checked_only_where_it_speaks():
    assert paths("value: 1\nstdout: x", STEPS, timed=True, value=1) == []
    assert paths("value: 1", timed=True, value=2) == ["value"]
    assert paths("", timed=True, **rejected()) == ["status"]
    assert paths("rejected: {phase: p, code: c}", timed=True) == []
    assert paths("rejected: {phase: p, code: c}", timed=True, value=1) == ["status"]


def test_asserted_channels_are_those_that_the_check_reads():
    case = one_case(STEPS, "limitsHit: {}\nsnapshotOf: stdout\nulps: 1", "```text snapshot\n```\n")
    assert asserted_channels(case) == {"resources", "stdout", "steps", "exitStatus"}


KEYS = st.sampled_from(
    [
        "a",
        "b",
        "code",
        "status",
        "id",
        "value",
        "unit",
        "n",
        "limitsHit",
        "$int",
        "$bytes",
        "$entries",
        "$quantity",
    ]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | KEYS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)
EVERYTHING = one_case(
    STEPS,
    "value: {a: [1], b: 2.0}\nstdout: a\nwarnings: [{code: a}]\nlimitsHit: {a: '*'}\n"
    "resources: {n: {contains: a, excludes: {b: 1}, minimum: 1}}\nsteps: {x: {value: {1: a}}}",
    "```text snapshot\na\n```\n",
)


@given(st.dictionaries(st.sampled_from(sorted(asserted_channels(EVERYTHING))), JSON))
def test_any_observation_is_judged_and_the_same_after_a_report_has_sorted_its_keys(channels):
    found = check(EVERYTHING, {**OK, **channels})
    assert found
    assert canonical(found) == canonical(check(EVERYTHING, json.loads(canonical({**OK, **channels}))))
