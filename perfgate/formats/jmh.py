"""JMH's JSON: a score for each method, mode, set of parameters and number of threads."""

from msgspec import Struct

from .document import view
from .quantities import beside, quantity
from .results import Number, Results


class _Score(Struct, rename="camel"):
    score_unit: str
    score: Number = None
    raw_data: list[list[Number]] = []


class _Benchmark(Struct, rename="camel"):
    benchmark: str
    mode: str
    primary_metric: _Score
    secondary_metrics: dict[str, _Score] = {}
    params: dict[str, str | int | float] = {}
    threads: int = 1
    vm_name: str = ""
    jdk_version: str = ""


def recognises(document: object) -> bool:
    return isinstance(document, list) and any(
        isinstance(row, dict) and "primaryMetric" in row for row in document
    )


def read(document: object, results: Results) -> None:
    for index, row in enumerate(view(document, list[_Benchmark])):
        variant = [f"{key}={value}" for key, value in sorted(row.params.items())]
        variant += [f"threads={row.threads}"] * (row.threads != 1)
        # Throughput and average time are different metrics. The other modes give times of other kinds.
        variant += [f"mode={row.mode}"] * (row.mode not in ("thrpt", "avgt"))
        name = f"{row.benchmark} [{', '.join(variant)}]" if variant else row.benchmark
        case = results.case(name, f"mode={row.mode}", index)
        main = row.primary_metric
        samples = [value for fork in main.raw_data for value in fork] if main.score is not None else []
        case.add(quantity(main.score_unit), samples, main.score)
        for key, score in row.secondary_metrics.items():
            if key.lstrip("·") == "gc.alloc.rate.norm":
                case.add(beside(score.score_unit), [], score.score)
        results.describe(runtime=f"{row.vm_name} {row.jdk_version.partition('.')[0]}".strip())
