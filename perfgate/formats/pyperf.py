"""pyperf's JSON: runs of values for one loop, under metadata that each level inherits from the one above.

Warm-ups, and the runs that only calibrate, are no samples.
"""

from msgspec import Struct

from .document import view
from .quantities import Quantity, quantity
from .results import FormatError, Number, Results

_UNITS = {
    "second": quantity("s"),
    "byte": Quantity("run.peak-memory", "B"),
    "integer": Quantity("run.value", "count"),
}


class _Run(Struct):
    values: list[Number] = []
    metadata: dict[str, object] = {}


class _Benchmark(Struct):
    runs: list[_Run]
    metadata: dict[str, object] = {}


class _File(Struct):
    benchmarks: list[_Benchmark]
    version: str | int
    metadata: dict[str, object] = {}


class _Metadata(Struct):
    name: str
    unit: str = "second"
    date: str | None = None
    commit_id: str | None = None
    commit_branch: str | None = None
    cpu_model_name: str = ""
    python_implementation: str = ""
    python_version: str = ""


def recognises(document: object) -> bool:
    return isinstance(document, dict) and "version" in document and "benchmarks" in document


def read(document: object, results: Results) -> None:
    file = view(document, _File)
    if file.version not in ("1.0", 6):
        remedy = "Rewrite it with `pyperf convert`."
        raise FormatError("import.shape", f"Version {file.version} of pyperf's format is not read. {remedy}")
    for index, benchmark in enumerate(file.benchmarks):
        first = benchmark.runs[0].metadata if benchmark.runs else {}
        facts = view(file.metadata | benchmark.metadata | first, _Metadata)
        if facts.unit not in _UNITS:
            raise FormatError("import.shape", f'pyperf has no unit "{facts.unit}". Use {", ".join(_UNITS)}.')
        case = results.case(facts.name, scope=index)
        if values := [value for run in benchmark.runs for value in run.values]:
            case.add(_UNITS[facts.unit], values)
        else:
            case.miss("it has warm-ups only")
        if index == 0:
            results.time, results.commit, results.branch = facts.date, facts.commit_id, facts.commit_branch
            runtime = f"{facts.python_implementation} {'.'.join(facts.python_version.split('.')[:2])}"
            results.describe(cpu=facts.cpu_model_name, runtime=runtime.strip())
