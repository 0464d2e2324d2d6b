"""Go's `testing.B`: one test binary for each package, started for each slice with `-test.benchtime=Nx`.

Go's own cache is keyed by content, so a binary is never stale. A package whose tests do not compile
fails its own cases only: the base may lack what a new test in a benchmark's file calls.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from ..formats import go as go_format
from ..formats.results import Case, FormatError, Results
from ..formats.text import lines_of
from . import native
from .kit.replies import CaseError, time_metric

if TYPE_CHECKING:
    from .kit.replies import Document

_BUILT = "packages.json"
_BENCHMARK = re.compile(r"(?m)^func\s+(Benchmark(?![a-z])\w*)\s*\(")
_TEST = re.compile(r"(?m)^func\s+(?!TestMain\b)(?:Test|Example|Fuzz)(?![a-z])")
_PROCESSORS = re.compile(r"-\d+$")
_NOISE = re.compile(r"(?m)^(?:goos|goarch|pkg|cpu): .*\n|^(?:PASS|FAIL)\n|(?s:^goroutine \d+ .*)")


class Go(native.Harness):
    name = "go"
    checks = "Each benchmark runs once, with no b.Fatal, b.Error or panic. Test functions are not run."
    # Go counts every goroutine's allocations and rounds the average down, so they are not exact.
    metrics = (
        time_metric("run.elapsed", primary=True),
        {"id": "run.allocated", "unit": "B/iteration"},
        {"id": "run.allocations", "unit": "count/iteration"},
    )

    def runtime(self) -> str:
        return ".".join(native.ask("go", "env", "GOVERSION").split(".")[:2])

    def build(self) -> None:
        from concurrent.futures import ThreadPoolExecutor

        flags = [arg for arg in self.args if arg.startswith("-")]
        patterns = [arg for arg in self.args if not arg.startswith("-")] or ["./..."]
        listed = list(
            _documents(native.ask("go", "list", "-e", "-json", "-deps", "-test", *flags, *patterns))
        )
        own = [item for item in listed if _is_local(item) and not item["ImportPath"].endswith(".test")]
        standard = {item["ImportPath"] for item in listed if item.get("Standard")}
        chosen = [item for item in listed if "Match" in item and "ForTest" not in item]
        for item in chosen:
            if "Error" in item and not item.get("Name"):
                raise CaseError(f"{item['ImportPath']}: {item['Error']['Err']}. Check `args`.")
        packages = {item["ImportPath"]: _package(item, standard) for item in chosen}
        packages = {path: package for path, package in packages.items() if package["benchmarks"]}

        def compile_tests(path: str) -> None:
            done = native.execute(["go", "test", "-c", "-vet=off", "-o", _binary(path), *flags, path])
            packages[path]["broken"] = f"{path} does not build:\n{done.stdout}" if done.returncode else None

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(compile_tests, packages))
        files = {
            os.path.join(item["Dir"], name) for item in own for name in _files(item, "Go", "Cgo", "S", "C")
        }
        native.remember(_BUILT, {"packages": packages, "origins": sorted(files)})
        if packages and all(package["broken"] for package in packages.values()):
            raise CaseError("\n".join(package["broken"] for package in packages.values()))

    @cached_property
    def _built(self) -> Document:
        built: Document = native.recall(_BUILT)
        return built

    def origins(self) -> Iterable[str]:
        return list(self._built["origins"])

    def discover(self) -> tuple[list[Document], Iterable[str]]:
        cases, sources = [], []
        for path, package in self._built["packages"].items():
            sources += package["sources"]
            for function, place in package["benchmarks"].items():
                leaves = {function: None} if package["broken"] else self._leaves(path, function)
                for name, skip in leaves.items():
                    case = {"id": f"{path}.{name}", "input": {"package": path, "benchmark": name}}
                    cases.append({**case, **place, "skip": skip, "embeddedIn": package["embeddedIn"]})
        return cases, sources

    def _leaves(self, path: str, function: str) -> dict[str, str | None]:
        """A function's innermost benchmarks, which only running it reveals, each with why it is skipped."""
        status, lines, found = self._execute(path, function, "-test.benchtime=1x", "-test.v")
        announced = [line for line in lines if line.split("/")[0] == function and len(line.split()) == 1]
        names = set(announced)
        # A result has the number of processors after its name, unless that is 1. An announcement never has.
        suffix = next(
            (match[0] for name in found if name not in names and (match := _PROCESSORS.search(name))), ""
        )
        leaves: dict[str, str | None] = {}
        for name, case in found.items():
            bare = name.removesuffix(suffix) if case.metrics and name.removesuffix(suffix) in names else name
            leaves[bare if bare in names else name.removesuffix(suffix)] = (
                case.missing if case.skipped else None
            )
        if status and not any(case.missing and not case.skipped for case in found.values()):
            leaves[announced[-1] if announced else function] = None
        # A parent fails with its child, and its own failure shows in each child's run.
        parents = {name[: match.start()] for name in leaves for match in re.finditer("/", name)}
        measured = {name.removesuffix(suffix) for name, case in found.items() if case.metrics}
        return {name: skip for name, skip in leaves.items() if name in measured or name not in parents}

    def run(self, case: Document, iterations: int, warmup: int) -> native.Slice:
        path, name = case["package"], case["benchmark"]
        if path not in self._built["packages"]:
            raise native.absent(name)
        if broken := self._built["packages"][path]["broken"]:
            raise CaseError(broken)
        # Go itself runs one iteration first, unless one is all that is asked for. A longer warm-up
        # adds noise: the runtime gives its garbage back to the system while the next run is timed.
        repetitions = 2 if warmup and iterations == 1 else 1
        flags = [f"-test.benchtime={iterations}x", f"-test.count={repetitions}", "-test.benchmem", "-test.v"]
        status, lines, found = self._execute(path, name, *flags)
        if status:
            raise native.ended(status, _NOISE.sub("", "".join(f"{line}\n" for line in lines if line != name)))
        for printed, result in found.items():
            skipped_above = result.skipped and name.startswith(printed + "/")
            if skipped_above or name in (printed, _PROCESSORS.sub("", printed)):
                return native.Slice(native.last_readings(result), {"benchmark": printed, "flags": flags})
        raise native.absent(name)

    def _execute(self, path: str, name: str, *flags: str) -> tuple[int, list[str], dict[str, Case]]:
        pattern = "/".join(map(native.exactly, name.split("/")))
        argv = [_binary(path), "-test.run=^$", f"-test.bench={pattern}", *flags]
        done = native.execute(argv, self._built["packages"][path]["directory"])
        lines, results = lines_of(done.stdout), Results()
        try:
            go_format.read(lines, results)
        except FormatError:
            raise CaseError(f"what {name} prints cannot be told from its result") from None
        return (
            done.returncode,
            lines,
            {key.removeprefix(path + "."): case for key, case in results.cases().items()},
        )


def _documents(text: str) -> Iterator[Document]:
    decoder, end = json.JSONDecoder(), 0
    while (start := text.find("{", end)) >= 0:
        document, end = decoder.raw_decode(text, start)
        yield document


def _is_local(item: Document) -> bool:
    """Neither the standard library nor a versioned module."""
    module = item.get("Module", {})
    return "Dir" in item and not item.get("Standard") and "Version" not in module.get("Replace", module)


def _files(item: Document, *kinds: str) -> list[str]:
    return [name for kind in kinds for name in item.get(f"{kind}Files", ())]


def _package(item: Document, standard: set[str]) -> Document:
    """A package's benchmark functions, and the files that hold them or only help them."""
    benchmarks, sources = {}, []
    for name in _files(item, "TestGo", "XTestGo"):
        path = os.path.join(item["Dir"], name)
        text, relative = native.source_text(path), native.inside(path)
        functions = list(_BENCHMARK.finditer(text))
        for function in functions:
            benchmarks[function[1]] = {"path": relative or "", "line": native.line_of(text, function.start())}
        # By custom, export_test.go opens a package's private names, so it follows the code.
        if relative and (functions or not (_TEST.search(text) or name == "export_test.go")):
            sources.append(relative)
    imports = {*item.get("TestImports", ()), *item.get("XTestImports", ())} - standard
    separable = bool(imports or _files(item, "Go", "Cgo"))
    return {
        "directory": item.get("Dir"),
        "benchmarks": benchmarks,
        "sources": sources if separable else [],
        "embeddedIn": [] if separable else sources,
    }


def _binary(path: str) -> str:
    return str(native.work(f"{hashlib.sha256(path.encode()).hexdigest()[:16]}.test"))


def main(argv: list[str]) -> None:
    native.serve_harness(Go, argv)
