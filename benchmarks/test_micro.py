"""perfgate's own hot paths. Run: pytest benchmarks/test_micro.py"""

import json
import math
import random

import pytest

from benchmarks.suites import suites
from benchmarks.width import fake_project
from perfgate import api
from perfgate.corpus.suite import parse_suite
from perfgate.judge.oracle import check
from perfgate.judge.sequential import Question, Tally
from perfgate.protocol import replies
from perfgate.protocol.messages import Implementation
from perfgate.protocol.requests import Item, request
from perfgate.report.replay import replay
from tests.support import Workspace

(SUITE,) = (text.encode() for text in suites(100, 1).values())


def test_parsing_a_hundred_cases(benchmark):
    assert len(benchmark(parse_suite, SUITE, "s.md").cases) == 100


def test_checking_a_reply_of_a_hundred_observations(benchmark):
    sent = request([Item(f"s/c{number}", {"input": {}}) for number in range(100)], "nonce")
    reply = {
        "formatVersion": 1,
        "requestDigest": sent.digest,
        "implementation": {"id": "fake", "version": "1"},
        "capabilities": [],
        "observations": {item.id: {"status": "ok", "value": [1, 2.5, "three"]} for item in sent.items},
    }
    data, identity = json.dumps(reply).encode(), Implementation(id="fake", version="1")
    assert (
        len(benchmark(lambda: replies.read_reply(replies.document(data), sent, identity)).observations) == 100
    )


@pytest.mark.parametrize("mismatches", [0, 1])
def test_the_oracle(benchmark, mismatches):
    case = parse_suite(SUITE, "s.md").cases[0]
    observation = {"status": "ok", "value": {"to": 2, "be": 2, "or": 1, "not": 1 + mismatches, "0": 1}}
    assert len(benchmark(check, case, observation)) == mismatches


def test_the_rule_on_a_regression(benchmark):
    rng = random.Random(0)
    rounds = [[[rng.gauss(level, 3) for _ in range(12)] for level in (110, 100)] for _ in range(50)]

    def decide():
        tally = Tally(Question(*map(math.log, (1, 1.05, 1.1)), sign=1))
        for subject, other in rounds:
            tally.add(subject, other)
        return tally.decision

    assert benchmark(decide) == "failed"


def test_replaying_twenty_sampled_cases(benchmark, tmp_path, monkeypatch):
    monkeypatch.setenv("PERFGATE_CACHE", str(tmp_path / "cache"))
    project = Workspace(tmp_path / "project")
    fake_project(project, 20, {})
    _, path = api.run(api.find_project(project.root), api.RunRequest(against="HEAD"))
    assert benchmark(replay, path.read_bytes(), "report").status == "passed"
