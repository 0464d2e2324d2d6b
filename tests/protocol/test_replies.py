"""A reply that breaks the protocol is refused with its own code, and a sound one is read exactly."""

import pytest

from perfgate.protocol.messages import Implementation, MeasurementRequest, MetricRequest
from perfgate.protocol.replies import (
    MAX_DEPTH,
    Breach,
    document,
    documents,
    line,
    read_description,
    read_discovery,
    read_measurement,
    read_reply,
)
from perfgate.protocol.requests import Item, request

IDENTITY = Implementation(id="lib", version="1")
ENVELOPE = {"formatVersion": 1, "implementation": {"id": "lib", "version": "1"}}
REQUEST = request([Item("a", {}), Item("b", {})], "nonce")
OK = {"status": "ok"}
TIME, CALLS = {"id": "time", "unit": "us", "value": "1.5"}, {"id": "calls", "unit": "count", "value": 3}
ASKED = MeasurementRequest(
    profile="p",
    iterations=1,
    warmup_iterations=0,
    metrics=(MetricRequest(id="time", unit="us"), MetricRequest(id="calls", unit="count")),
)


def refusal(read, *args, **kwargs):
    """The code, then the cases that it concerns."""
    with pytest.raises(Breach) as raised:
        read(*args, **kwargs)
    breach = raised.value
    assert (breach.interrupted, breach.message) == (False, str(breach))
    return breach.code, *breach.cases


def reply(**fields):
    sound = ENVELOPE | {"requestDigest": REQUEST.digest, "observations": {"a": OK, "b": OK}}
    return read_reply(sound | fields, REQUEST, IDENTITY)


def measurement(*metrics, profile="p"):
    return read_measurement("a", OK | {"measurement": {"profile": profile, "metrics": list(metrics)}}, ASKED)


def description(*metrics, **fields):
    sound = ENVELOPE | {"capabilities": [], "performanceProfiles": ["p", "q"], "metrics": list(metrics)}
    return read_description(sound | fields)


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b"", "noReply"),
        (b" \r\n", "noReply"),
        (b"{} {}", "trailingBytes"),
        (b"{}x", "trailingBytes"),
        (b"starting\n{}", "notJson"),
        (b'{"a": 1', "notJson"),
        (b'[{"a": 1, "a": 1}]', "repeatedKey"),
        (b"[NaN]", "badNumber"),
        (b"[-Infinity]", "badNumber"),
        (b"[1e999]", "badNumber"),
        pytest.param(b"9" * 5000, "badNumber", id="5000 digits"),
        (b'"\xff"', "notUtf8"),
        (rb'"\ud800"', "notUtf8"),
        (rb'"\uD800"', "notUtf8"),
        pytest.param(b"[" * 100_000, "tooDeep", id="100000 levels"),
    ],
)
def test_anything_but_one_strict_json_document_is_refused(data, code):
    assert refusal(document, data) == (f"protocol.{code}",)


def test_a_byte_order_mark_white_space_and_escaped_pairs_are_read():
    assert document(b'\xef\xbb\xbf\r\n {"a": [0.5, "\\ud83d\\ude00"]}\r\n\r\n') == {"a": [0.5, "😀"]}
    assert documents(b"1\n{}\n\n[]") == [1, {}, []]


@pytest.mark.parametrize(("opening", "closing"), [(b"[", b"]"), (b'{"a":', b"}")])
def test_nesting_is_read_up_to_its_limit_however_wide(opening, closing):
    def nested(depth):
        return opening * depth + b"0" + closing * depth

    assert len(document(b"[%s,%s]" % (nested(MAX_DEPTH - 1), nested(MAX_DEPTH - 1)))) == 2
    assert refusal(document, nested(MAX_DEPTH + 2)) == ("protocol.tooDeep",)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"formatVersion": 2}, ["protocol.version"]),
        ({"formatVersion": True}, ["protocol.shape"]),
        ({"observations": []}, ["protocol.shape"]),
        ({"requestDigest": request(REQUEST.items, "earlier").digest}, ["protocol.staleDigest"]),
        ({"implementation": {"id": "lib", "version": "2"}}, ["protocol.identityChanged"]),
        ({"observations": {"a": OK}}, ["protocol.missingCase"]),
        ({"observations": {"a": OK, "c": OK}}, ["protocol.missingCase"]),
        ({"observations": {"a": OK, "b": OK, "c": OK}}, ["protocol.extraCase"]),
        ({"observations": {"a": OK, "b": {"status": "passed"}}}, ["protocol.status", "b"]),
        ({"observations": {"a": OK, "b": {}}}, ["protocol.status", "b"]),
        ({"observations": {"a": OK, "b": {"status": "rejected"}}}, ["protocol.shape", "b"]),
    ],
)
def test_a_reply_must_answer_exactly_its_request(fields, expected):
    assert list(refusal(reply, **fields)) == expected


@pytest.mark.parametrize("value", [[], None, {}])
def test_a_document_with_no_envelope_has_the_wrong_shape(value):
    assert refusal(read_reply, value, REQUEST, IDENTITY) == ("protocol.shape",)


def test_observations_may_come_in_any_order_beside_unknown_fields():
    observations = {"b": {"status": "rejected", "diagnostics": []}, "a": {"status": "error", "detail": "x"}}
    assert reply(observations=observations, vendor="extra").observations == observations


@pytest.mark.parametrize(
    ("metrics", "code"),
    [
        ([TIME], "missingMetric"),
        ([TIME, CALLS, CALLS], "repeatedMetric"),
        ([TIME, CALLS, CALLS | {"id": "more"}], "extraMetric"),
        ([TIME | {"unit": "ms"}, CALLS], "wrongUnit"),
        ([TIME | {"value": True}, CALLS], "shape"),
        ([TIME | {"value": None}, CALLS], "shape"),
    ],
)
def test_a_measurement_must_have_exactly_the_metrics_asked_for(metrics, code):
    assert refusal(measurement, *metrics) == (f"protocol.{code}", "a")


def test_a_measurement_must_be_there_and_under_the_profile_asked_for():
    assert refusal(read_measurement, "a", OK, ASKED) == ("protocol.shape", "a")
    assert refusal(measurement, TIME, CALLS, profile="q") == ("protocol.wrongProfile", "a")


@pytest.mark.parametrize("value", ["NaN", "inf", "-1", -0.5, "", "1 2", "1,5", "1_0", "٣", "1e41", "9e-41"])
def test_a_value_must_be_a_finite_non_negative_decimal(value):
    assert refusal(measurement, TIME | {"value": value}, CALLS) == ("protocol.badNumber", "a")


@pytest.mark.parametrize(
    ("value", "plain"),
    [(0.1, "0.1"), (1e-7, "0.0000001"), ("+.5", "0.5"), ("010", "10"), ("0E-99", "0"), ("1e40", str(10**40))],
)
def test_any_spelling_of_a_value_or_its_unit_gives_plain_digits(value, plain):
    assert measurement(CALLS, TIME | {"value": value, "unit": "µs"}) == {"time": plain, "calls": "3"}


def test_a_description_declares_a_metric_once_for_each_profile():
    under_p, under_q = TIME | {"profiles": ["p"]}, TIME | {"profiles": ["q"]}
    assert [metric.profiles for metric in description(under_p, under_q, CALLS).metrics] == [
        ("p",),
        ("q",),
        None,
    ]
    assert refusal(description, TIME, under_q) == ("protocol.repeatedMetric",)
    assert refusal(description, performanceProfiles="p") == ("protocol.shape",)


def test_a_discovery_lists_each_case_once_and_keeps_the_identity():
    def discovery(*names, identity=IDENTITY):
        return read_discovery(ENVELOPE | {"cases": [{"id": name} for name in names]}, identity)

    assert [case.id for case in discovery("b", "a").cases] == ["b", "a"]
    assert refusal(discovery, "a", "b", "a") == ("protocol.repeatedCase",)
    assert refusal(discovery, identity=Implementation(id="other", version="1")) == (
        "protocol.identityChanged",
    )


def test_a_streams_reply_is_one_line_even_if_several_arrive_together():
    assert line(b'{"a": 1}\r\n') == {"a": 1}
    with pytest.raises(Breach) as raised:
        line(b'{\n "a": 1\n}\n')
    assert raised.value.code == "protocol.notJson"
