"""pytest-benchmark's JSON: seconds for one call, by the test's full name with its parameters."""

from msgspec import Struct, field

from .document import view
from .quantities import quantity
from .results import Number, Results


class _Stats(Struct):
    median: Number = None
    data: list[Number] = []


class _Benchmark(Struct):
    fullname: str
    stats: _Stats | None = None


class _Machine(Struct):
    system: str = ""
    machine: str = ""
    python_implementation: str = ""
    python_version: str = ""
    cpu: dict[str, object] = {}


class _Commit(Struct):
    id: str | None = None
    branch: str | None = None
    dirty: bool = False


class _File(Struct):
    benchmarks: list[_Benchmark]
    machine_info: _Machine
    commit_info: _Commit = field(default_factory=_Commit)
    datetime: str | None = None


def recognises(document: object) -> bool:
    return isinstance(document, dict) and "machine_info" in document and "benchmarks" in document


def read(document: object, results: Results) -> None:
    file = view(document, _File)
    machine, commit = file.machine_info, file.commit_info
    results.describe(
        os=machine.system,
        architecture=machine.machine,
        cpu=machine.cpu.get("brand_raw") or machine.cpu.get("brand"),
        runtime=f"{machine.python_implementation} {'.'.join(machine.python_version.split('.')[:2])}".strip(),
    )
    results.time = file.datetime
    if commit.id not in ("unversioned", "unknown"):
        results.commit, results.dirty = commit.id, commit.dirty
        results.branch = (
            None if (commit.branch or "(").startswith("(") else commit.branch
        )  # "(detached head)"
    for index, benchmark in enumerate(file.benchmarks):
        stats = benchmark.stats or _Stats()
        results.case(benchmark.fullname, scope=index).add(quantity("s"), stats.data, stats.median)
