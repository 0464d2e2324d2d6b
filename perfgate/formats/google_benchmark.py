"""Google Benchmark's JSON: one row for each repetition, then rows of aggregates, which are no samples.

Counters are left out, because the file does not say which are rates and which way is better.
"""

from collections import Counter

from msgspec import Struct

from .document import time_unit, view
from .quantities import beside
from .results import Number, Results

_AGGREGATES = ("mean", "median", "stddev", "cv", "BigO", "RMS")


class _Row(Struct):
    name: str
    run_name: str = ""
    run_type: str = ""
    aggregate_name: str = ""
    family_index: int = 0
    per_family_instance_index: int = 0
    real_time: Number = None
    cpu_time: Number = None
    time_unit: str = "ns"
    bytes_per_second: Number = None
    items_per_second: Number = None
    error_occurred: bool = False
    error_message: str = ""
    skipped: bool = False
    skip_message: str = ""


class _Context(Struct):
    date: str | None = None
    num_cpus: int = 0


class _File(Struct):
    benchmarks: list[_Row]
    context: _Context


def recognises(document: object) -> bool:
    return isinstance(document, dict) and "context" in document and "benchmarks" in document


def read(document: object, results: Results) -> None:
    file = view(document, _File)
    results.time = file.context.date
    results.describe(cores=file.context.num_cpus)
    repetitions = Counter(row.name for row in file.benchmarks)
    rows = [(row, *_split(row, repetitions)) for row in file.benchmarks]
    # Where only aggregates were reported, the median stands for the case, or else the mean.
    for wanted in ("", "median", "mean"):
        for row, name, aggregate in rows:
            case = results.case(name, scope=(row.family_index, row.per_family_instance_index))
            if aggregate != wanted or (aggregate and case.metrics):
                continue
            if row.error_occurred:
                case.miss(f"it failed: {row.error_message}")
            elif row.skipped:
                case.miss(f"it was skipped: {row.skip_message}", skipped=True)
            for found, figure in (
                (time_unit(row.time_unit), row.real_time),
                (beside(row.time_unit, "run.cpu"), row.cpu_time),
                (beside("B/s"), row.bytes_per_second),
                (beside("items/s"), row.items_per_second),
            ):
                case.add(found, [] if aggregate else [figure], figure if aggregate else None)


def _split(row: _Row, repetitions: Counter[str]) -> tuple[str, str]:
    """The benchmark's name, and the aggregate that the row is. Old versions mark one by its name alone."""
    name, _, suffix = row.name.rpartition("_")
    if row.run_type == "aggregate":
        return row.run_name or name, row.aggregate_name or suffix
    if (
        not row.run_type
        and suffix in _AGGREGATES
        and (repetitions[f"{name}_stddev"] or suffix in ("BigO", "RMS"))
    ):
        return name, suffix
    return row.name, ""
