"""Recognising the benchmarks that a project already has, from its sources alone: nothing is run."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

_FOREIGN = re.compile(r"(^|/)(\.[^/]+|vendor|_?third[-_]?party|_deps|testdata|site-packages)/")
_SCANNED_BYTES = 1 << 20
_CMAKE_BUILD = (
    "cmake -S . -B build/perfgate -DCMAKE_BUILD_TYPE=Release && cmake --build build/perfgate --parallel"
)


class _Sign(NamedTuple):
    """A file belongs to a harness if it has one of these endings and all of these patterns."""

    endings: tuple[str, ...]
    patterns: tuple[bytes, ...]


_TEST = rb"(?m)^[ \t]*(async )?def (test|bench)\w*\([^)]{0,2000}"
_SIGNS = {
    "pytest-benchmark": _Sign((".py",), (_TEST + rb"\bbenchmark\s*[,):]",)),
    "pyperf": _Sign((".py",), (rb"(?m)^\s*(import|from) pyperf\b", rb"\bRunner\(")),
    "go": _Sign(("_test.go",), (rb"(?m)^func Benchmark",)),
    "criterion": _Sign(("Cargo.toml",), (rb"\bcriterion\b",)),
    "google-benchmark": _Sign((".cc", ".cpp", ".cxx"), (rb"include\s*[<\"]benchmark/benchmark\.h",)),
}
_PYTEST_NAME = re.compile(r"test_.*|.*_test\.py")


class Harness(NamedTuple):
    adapter: str
    files: list[str]
    """Where it was seen."""
    settings: dict[str, list[str]] | None
    """Its table in the configuration; None if nothing at the project's root builds it."""


def find_harnesses(root: Path, names: Iterable[str]) -> list[Harness]:
    """`names` are the project's files, as paths from `root`."""
    seen: dict[str, list[str]] = {adapter: [] for adapter in _SIGNS}
    for name in sorted(names):
        if not _FOREIGN.search(name):
            for adapter in _harnesses_of(root, name):
                seen[adapter].append(name)
    return [Harness(name, files, _settings(root, name, files)) for name, files in seen.items() if files]


def _harnesses_of(root: Path, name: str) -> Iterator[str]:
    signs = {adapter: sign for adapter, sign in _SIGNS.items() if name.endswith(sign.endings)}
    if signs and (root / name).is_file():
        with (root / name).open("rb") as file:
            source = file.read(_SCANNED_BYTES).removeprefix(b"\xef\xbb\xbf")
        for adapter, sign in signs.items():
            if all(re.search(pattern, source) for pattern in sign.patterns):
                yield adapter


def _settings(root: Path, adapter: str, files: list[str]) -> dict[str, list[str]] | None:
    def has(*names: str) -> bool:
        return any((root / name).is_file() for name in names)

    match adapter:
        case "pytest-benchmark":
            return {"args": _pytest_paths(files)}
        case "pyperf":
            return {"args": files}
        case "go" if has("go.mod", "go.work"):
            return {}
        case "criterion" if has("Cargo.toml"):
            workspace = re.search(rb"(?m)^\W*\[workspace\b", (root / "Cargo.toml").read_bytes())
            return {"args": ["--workspace"]} if workspace else {}
        case "google-benchmark" if has("CMakeLists.txt"):
            return {"build": ["sh", "-c", _CMAKE_BUILD], "args": ["build/perfgate/**"]}
        case "google-benchmark" if has("Makefile", "makefile", "GNUmakefile"):
            return {"build": ["make"], "args": ["**"]}
    return None


def _pytest_paths(files: list[str]) -> list[str]:
    """Directories, so that later benchmarks are found too, and the files that pytest would pass over."""
    paths = [PurePosixPath(name) for name in files]
    folders = {path.parent for path in paths if _PYTEST_NAME.fullmatch(path.name)}
    outermost = (folder for folder in folders if folders.isdisjoint(folder.parents))
    return sorted(map(str, [*outermost, *(path for path in paths if not _PYTEST_NAME.fullmatch(path.name))]))
