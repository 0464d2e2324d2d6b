"""The collected benchmarks as cases, and the files that the base takes from the head."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest
from _pytest.skipping import evaluate_skip_marks, evaluate_xfail_marks

from ..hosted.sources import ROOT, in_project, is_benchmark_directory, is_benchmark_source, relative
from ..kit.replies import scrub

if TYPE_CHECKING:
    from ..kit.replies import Document
    from .collection import Collection, Test


def cases(collection: Collection) -> Iterator[Document]:
    for tests in collection.tests.values():
        for test in tests.values():
            path, line, _ = test.item.reportinfo()
            yield {
                "id": f"{test.file}::{test.name}",
                "input": test.locator(),
                "path": relative(path) if in_project(relative(path)) else test.file,
                "line": (line or 0) + 1,
                "skip": _declared_skip(test.item),
                "embeddedIn": sorted(file for file in _holders(test) if not is_benchmark_source(file)),
            }
    # A file that skips itself as it is imported shows no tests, so it stands for them.
    for place, reason in collection.skips.items():
        files = place.rglob("*.py") if place.is_dir() else [place]
        if any(re.search(rb"\bbenchmark\b", file.read_bytes()) for file in files):
            name = relative(place)
            yield {"id": name, "input": {"file": name, "test": ""}, "path": name, "skip": scrub(reason)}


def sources(tests: Iterable[Test]) -> set[str]:
    """The files that hold these tests, each `conftest.py` above them, and their test packages' markers."""
    files = {file for test in tests for file in _holders(test)}
    for directory in {parent for file in files for parent in Path(file).parents}:
        names = ["conftest.py", "__init__.py"] if is_benchmark_directory(directory.name) else ["conftest.py"]
        files.update(str(directory / name) for name in names if Path(ROOT, directory, name).is_file())
    return set(filter(is_benchmark_source, files))


def _holders(test: Test) -> set[str]:
    """The file that a test was collected from, and the one that defines it, if it is inherited."""
    return set(filter(in_project, (test.file, relative(test.item.reportinfo()[0]))))


def _declared_skip(item: pytest.Item) -> str | None:
    try:
        skip, xfail = evaluate_skip_marks(item), evaluate_xfail_marks(item)
    except (Exception, pytest.fail.Exception):
        return None  # A mark that cannot be evaluated fails its test.
    if skip:
        return scrub(skip.reason) or "skipped"
    if xfail and not xfail.run:
        return scrub(f"expected to fail: {xfail.reason}".rstrip(": "))
    return None
