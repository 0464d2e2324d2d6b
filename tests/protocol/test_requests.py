"""The bytes that an adapter is sent."""

import hashlib
import json
import math

import pytest

from perfgate.protocol.messages import MeasurementRequest, MetricRequest
from perfgate.protocol.requests import Item, nonce, request
from perfgate.protocol.values import from_bytes, from_float, from_int, octets, unpack


def test_a_request_is_one_line_whose_digest_is_of_the_canonical_cases():
    asked = MeasurementRequest(
        profile="p", iterations=2, warmup_iterations=0, metrics=(MetricRequest(id="t", unit="s"),)
    )
    items = (Item("a", {"input": {"z": "é\n", "y": 1}}), Item("b", {"brief": True}, asked))
    cases = (
        '[{"id":"a","input":{"y":1,"z":"é\\n"},"nonce":"n"},{"brief":true,"id":"b","measurement":'
        '{"iterations":2,"metrics":[{"id":"t","unit":"s"}],"profile":"p","warmupIterations":0},"nonce":"n"}]'
    )
    digest = hashlib.sha256(cases.encode()).hexdigest()
    line = f'{{"formatVersion":1,"requestDigest":"{digest}","cases":{cases}}}\n'
    assert request(iter(items), "n") == (items, digest, line.encode())


def test_a_directive_cannot_replace_the_id_or_the_nonce():
    sent = request([Item("a", {"id": "b", "nonce": "old"})], "new")
    assert json.loads(sent.line)["cases"] == [{"id": "a", "nonce": "new"}]


def test_the_nonce_changes_with_the_seed_the_side_the_number_and_the_code():
    parts = [
        (1, "head", 1, "x"),
        (2, "head", 1, "x"),
        (1, "base", 1, "x"),
        (1, "head", 2, "x"),
        (1, "head", 1, "y"),
    ]
    assert len({nonce(*each) for each in parts * 2}) == len(parts)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_number_is_tagged_only_where_json_would_lose_it(sign):
    assert from_int(sign * (2**53 - 1)) == sign * (2**53 - 1)
    assert from_int(sign * 2**53) == {"$int": str(sign * 2**53)}
    assert from_float(sign * 0.5) == sign * 0.5
    assert from_float(sign * math.inf) == {"$float": "inf" if sign > 0 else "-inf"}


def test_only_text_and_bytes_have_octets():
    values = (from_bytes(b"\xff\0"), "é", "\ud800", [1])
    assert [octets(value) for value in values] == [b"\xff\0", b"\xc3\xa9", b"\xed\xa0\x80", None]


@pytest.mark.parametrize(
    "value",
    [
        {"$int": "1.0"},
        {"$float": "one"},
        {"$bytes": "AA E="},
        {"$quantity": {"value": "3", "unit": "ms"}},
        {"$quantity": {"value": 3, "unit": "ms", "more": 1}},
        {"$entries": [[1, 2, 3]]},
        {"$entries": ["ab"]},
    ],
)
def test_a_typed_value_with_the_wrong_content_is_malformed(value):
    assert unpack(value) == ("malformed", value)
    assert unpack(value | {"other": 1})[0] == "map"
