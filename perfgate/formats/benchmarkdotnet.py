"""BenchmarkDotNet's JSON: nanoseconds for one operation, for each method, set of parameters and job."""

from msgspec import Struct

from .document import view
from .quantities import beside, quantity
from .results import Number, Results


class _Statistics(Struct, rename="pascal"):
    median: Number = None
    mean: Number = None
    original_values: list[Number] = []


class _Memory(Struct, rename="pascal"):
    bytes_allocated_per_operation: Number = None


class _Benchmark(Struct, rename="pascal"):
    method: str = ""
    namespace: str | None = None
    type: str | None = None
    parameters: str | None = None
    full_name: str | None = None
    display_info: str = ""
    statistics: _Statistics | None = None
    memory: _Memory | None = None


class _Host(Struct, rename="pascal"):
    processor_name: str | None = None
    architecture: str | None = None
    os_version: str | None = None
    runtime_version: str | None = None


class _File(Struct, rename="pascal"):
    benchmarks: list[_Benchmark]
    host_environment_info: _Host | None = None


def recognises(document: object) -> bool:
    return isinstance(document, dict) and "Benchmarks" in document


def read(document: object, results: Results) -> None:
    file = view(document, _File)
    host = file.host_environment_info or _Host()
    results.describe(
        os=(host.os_version or "").partition(" ")[0],
        architecture=host.architecture,
        cpu=host.processor_name,
        runtime=".".join((host.runtime_version or "").partition(" (")[0].split(".")[:3]),
    )
    for index, row in enumerate(file.benchmarks):
        name = row.full_name or ".".join(filter(None, (row.namespace, row.type, row.method)))
        if row.parameters and "(" not in name:
            name += f"({row.parameters})"
        job = row.display_info.partition(": ")[2].partition(" [")[0]
        case = results.case(name, job, index)
        if row.statistics is None:
            case.miss("it failed")
            continue
        figures = row.statistics
        case.add(
            quantity("ns"),
            figures.original_values,
            figures.mean if figures.median is None else figures.median,
        )
        if row.memory:
            case.add(beside("B/op"), [], row.memory.bytes_allocated_per_operation)
