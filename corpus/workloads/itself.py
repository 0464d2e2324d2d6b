"""Workloads for perfgate.md: perfgate's own pure core, on inputs of any size."""

import json
import math

from perfgate.corpus.model import Case
from perfgate.corpus.suite import parse_suite
from perfgate.judge.inputs import Base, Machine, Options, Round, RunInputs, Samples, Side
from perfgate.judge.oracle import check
from perfgate.judge.sequential import RULE, Question, Tally
from perfgate.protocol import replies
from perfgate.protocol.messages import (
    Description,
    Implementation,
    MeasurementRequest,
    MetricInfo,
    MetricRequest,
)
from perfgate.protocol.requests import Item, request
from perfgate.report.model import Context, build_report

_IDENTITY = Implementation(id="python", version="1")
_ELAPSED = MetricRequest(id="run.elapsed", unit="ns/iteration")
_ASKED = MeasurementRequest(profile="portable", iterations=100, warmup_iterations=0, metrics=(_ELAPSED,))
_TEST = """
## Test: Case {0}

```yaml case
id: case-{0}
input: {{call: "words:count", args: ["to be or not to be", {0}]}}
performance: {{}}
```

```yaml expect
value: {{to: 2, be: 2, number: {0}}}
```
"""


def suite(cases: int) -> bytes:
    front = "---\nformatVersion: 1\nsuiteId: text\nadapter: python\n---\n"
    return (front + "".join(map(_TEST.format, range(cases)))).encode()


def parse(data: bytes) -> str:
    return parse_suite(data, "text.md").cases[-1].id


def slice_reply() -> tuple[bytes, Item]:
    item = Item("text/case", {"brief": True}, _ASKED)
    metrics = [{"id": _ELAPSED.id, "unit": _ELAPSED.unit, "value": 1870.5}]
    reply = {
        "formatVersion": 1,
        "requestDigest": request([item], "0").digest,
        "implementation": {"id": "python", "version": "1"},
        "observations": {
            item.id: {"status": "ok", "measurement": {"profile": "portable", "metrics": metrics}}
        },
    }
    return json.dumps(reply).encode(), item


def exchange(given: tuple[bytes, Item]) -> dict[str, str]:
    data, item = given
    reply = replies.read_reply(replies.document(data), request([item], "0"), _IDENTITY)
    return replies.read_measurement(item.id, reply.observations[item.id], _ASKED)


def one_wrong_row(rows: int) -> tuple[Case, dict]:
    expected, actual = ([{"id": n, "tags": ["a", "b"]} for n in range(rows)] for _ in range(2))
    actual[-1]["id"] = -1
    return Case(id="text/case", adapter="python", expect={"value": expected}), {
        "status": "ok",
        "value": actual,
    }


def mismatches(given: tuple[Case, dict]) -> list[str]:
    return [mismatch.path for mismatch in check(*given)]


def decide(rounds: int) -> tuple[str, int]:
    """The rounds swing too widely for any decision, so that all of them are taken."""
    tally = Tally(Question(0, math.log(1.05), math.log(1.1)))
    for number in range(rounds):
        tally.add([400.0 if number % 2 else 25.0] * 8, [100.0] * 8)
    return tally.decision, tally.series.rounds


def run_inputs(count: int) -> RunInputs:
    """A comparison with a base, in which the last case is 20% slower."""
    cases = parse_suite(suite(count), "text.md").cases
    description = Description(
        format_version=1,
        implementation=_IDENTITY,
        capabilities=(),
        performance_profiles=("portable",),
        metrics=(MetricInfo(id=_ELAPSED.id, unit=_ELAPSED.unit),),
    )
    observations = {case.id: {"status": "ok", "value": case.expect["value"]} for case in cases}
    side = Side(tree="0", descriptions={"python": description}, observations=observations)

    def samples(level: int) -> dict[str, Samples]:
        rounds = tuple(
            Round(
                subject={_ELAPSED.id: f"{level + n % 2} " * 7 + str(level)},
                other={_ELAPSED.id: "1000 " * 7 + "1000"},
            )
            for n in range(10)
        )
        return {"base": Samples(iterations=(100, 100), warmup_iterations=(1, 1), rounds=rounds)}

    return RunInputs(
        runner="perfgate",
        rule=RULE,
        seed=0,
        options=Options(),
        machine=Machine(os="linux", architecture="x86_64", cpu="any", cores=2, memory_mib=4096),
        cases=cases,
        head=side,
        base=Base(side=side),
        samples={case.id: samples(1200 if case is cases[-1] else 1000) for case in cases},
    )


def summary(inputs: RunInputs) -> dict[str, int]:
    report = build_report(inputs, {}, {}, Context(time="2026-01-01T00:00:00Z"))
    return {status: count for status, count in report.summary.items() if count}
