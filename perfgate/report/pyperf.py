"""A report's raw readings as a pyperf suite: a benchmark for each metric of a case, a run for each round.

pyperf knows three units, takes lower for better and admits only positive values. A rate therefore goes
in as the time for one item, and a metric that cannot be told in those terms is left out, by name.
"""

import io
import json
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

import pyperf

from perfgate.common import units
from perfgate.common.problems import error
from perfgate.judge.inputs import ImportedInputs
from perfgate.judge.plan import plan
from perfgate.report.model import Report, runs
from perfgate.report.text import one_line

_UNITS = {"time": "second", "size": "byte", "count": "integer"}


class _Readings(NamedTuple):
    case: str
    metric: str
    unit: str
    direction: units.Direction
    rounds: list[str]
    iterations: int = 1


def render_pyperf(report: Report, *, base: bool = False) -> tuple[str, list[str]]:
    """The suite's JSON, and the names of the metrics that it leaves out."""
    found: dict[str, pyperf.Benchmark | None] = {}
    for readings in _readings(report, base):
        metric = "" if readings.metric == "run.elapsed" else f" {readings.metric}"
        if (name := one_line(readings.case + metric).strip()) not in found:
            found[name] = _benchmark(name, readings)
    benchmarks = [benchmark for benchmark in found.values() if benchmark]
    if not benchmarks:
        what = "reading of a base. Run with --against" if base else "reading. Run with --profile or --against"
        raise error("show.nothingMeasured", f"The report has no positive {what}.")
    return _suite(benchmarks), [name for name, benchmark in found.items() if not benchmark]


def _suite(benchmarks: list[pyperf.Benchmark]) -> str:
    """Each is written alone and then joined, because building a `BenchmarkSuite` takes quadratic time."""
    entries = []
    for benchmark in benchmarks:
        benchmark.dump(text := io.StringIO())
        alone = json.loads(text.getvalue())
        entries.append(alone["benchmarks"][0] | {"metadata": alone["metadata"]})
    return json.dumps({"version": alone["version"], "benchmarks": entries}, separators=(",", ":")) + "\n"


def _readings(report: Report, base: bool) -> Iterator[_Readings]:
    if isinstance(report.inputs, ImportedInputs) and not base:
        for case in report.inputs.cases:
            for name, it in case.metrics.items():
                yield _Readings(case.id, name, it.unit, it.direction, [it.samples or it.value])
    for run in runs(report.inputs):
        # A case's own trials come before those in which it is only another's yardstick.
        for other in (True,) if base else (False, True):
            for trial in plan(run).trials:
                samples = run.samples.get(trial.case.id, {}).get(trial.key)
                measured = trial.other if other else trial.case
                if not samples or not samples.rounds or samples.wrong or samples.other_wrong or not measured:
                    continue
                if other and base != (trial.kind == "base"):
                    continue
                for check in trial.checks:
                    metric = check.metric
                    rounds = [(each.other if other else each.subject)[metric.id] for each in samples.rounds]
                    direction = "lower" if check.kind == "relative" else check.direction
                    count = samples.iterations[-1 if other else 0]
                    yield _Readings(measured.id, metric.id, metric.unit, direction, rounds, count)


def _benchmark(name: str, readings: _Readings) -> pyperf.Benchmark | None:
    dimension, size = units.parse(readings.unit) or ("count", Decimal(1))
    quantity, _, per = dimension.partition("/")
    rate = per == "time"
    rounds = [[Decimal(value) * size for value in each.split()] for each in readings.rounds]
    if not all(map(all, rounds)) or (readings.direction == "higher" and not rate):
        return None
    metadata = {"name": name, "unit": "second" if rate else _UNITS[quantity], "loops": readings.iterations}
    return pyperf.Benchmark(
        [
            pyperf.Run(
                [float(1 / v if rate else v) for v in values], metadata=metadata, collect_metadata=False
            )
            for values in rounds
        ]
    )
