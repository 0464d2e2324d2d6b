"""Finding tests no sooner than they are needed, and naming them alike in every process.

pytest's walk stops at each directory and file that holds no wanted test, and goes on from there when
one is wanted. A late round with one undecided case therefore imports one test file.

A node ID does not always name one workload: `data0` may be any member of a set, depending on the
hash seed. So a case also carries a digest of its parameters, which is believed before the ID.
"""

from __future__ import annotations

import os
import re
import reprlib
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Union
from zlib import crc32

import pytest

from ..hosted.sources import ROOT, relative
from ..hosted.startup import seed_random
from ..kit.replies import scrub

if TYPE_CHECKING:
    from ..kit.replies import Document

Node = Union[pytest.Item, pytest.Collector]


class Test(NamedTuple):
    item: pytest.Item
    file: str
    name: str
    """The node ID after the file, without memory addresses."""

    def locator(self) -> Document:
        """The case's `input`."""
        digest = _parameters(self.item)
        return {"file": self.file, "test": self.name, **({"parameters": digest} if digest else {})}


class Collection:
    """A pytest plugin."""

    def __init__(self) -> None:
        self.tests: dict[str, dict[str, Test]] = {}
        """The selected tests that ask for the fixture, by file and name, in the order of their definition."""
        self.problems: dict[Path, str] = {}
        """Why a file or directory could not be collected."""
        self.skips: dict[Path, str] = {}
        """Why one skipped itself."""
        self._wanted: set[Path] | None = None
        self._deferred: list[Node] = []
        self._collected: list[pytest.Item] = []

    def start(self, session: pytest.Session, files: Iterable[str] | None) -> None:
        """Before pytest's own collection, which will then reach only `files` (None: everything)."""
        self._session = session
        self._expand = session.genitems
        session.genitems = self._items  # type: ignore[method-assign]
        if files is not None:
            self._wanted = set()
            self._want(files)

    def find(self, locator: Document) -> Test | None:
        if self._want([locator["file"]]):
            nodes, self._deferred = self._deferred, []
            items = [item for node in nodes for item in self._items(node)]
            config = self._session.config
            config.hook.pytest_collection_modifyitems(session=self._session, config=config, items=items)
            self._register(items)
        tests = self.tests.get(locator["file"], {})
        named, digest = tests.get(locator["test"]), locator.get("parameters")
        if not digest or (named and _parameters(named.item) == digest):
            return named
        prefix = locator["test"].partition("[")[0] + "["
        siblings = (test for name, test in tests.items() if name.startswith(prefix))
        alike = [test for test in siblings if _parameters(test.item) == digest]
        return alike[0] if len(alike) == 1 else named

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Iterator[None]:
        seed_random(relative(collector.path))
        outcome: Any = yield
        report = outcome.get_result()
        if report.failed:
            self.problems[_extent(collector)] = _cause(report.longreprtext)
        elif report.skipped:
            self.skips[_extent(collector)] = report.longrepr[2].removeprefix("Skipped: ")

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self._collected.append(item)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._register(session.items)

    def _want(self, files: Iterable[str]) -> bool:
        """Whether any of the files is new."""
        if self._wanted is None:
            return False
        new = {Path(os.path.abspath(os.path.join(ROOT, file))) for file in set(files)} - self._wanted
        self._wanted.update(new, *(path.parents for path in new))
        return bool(new)

    def _items(self, node: Node) -> Iterator[pytest.Item]:
        if self._wanted is None or _extent(node) in self._wanted:
            yield from self._expand(node)
        else:
            self._deferred.append(node)

    def _register(self, selected: Iterable[pytest.Item]) -> None:
        """The order is that of collection, since plugins may have shuffled the selection."""
        order = {id(item): index for index, item in enumerate(self._collected)}
        self._collected = []
        repeats: Counter[tuple[str, str]] = Counter()
        for item in sorted(selected, key=lambda item: order.get(id(item), len(order))):
            if _is_benchmark(item):
                file, name = relative(item.path), scrub(item.nodeid.partition("::")[2])
                repeats[file, name] += 1
                name += f"#{repeats[file, name]}" if repeats[file, name] > 1 else ""
                self.tests.setdefault(file, {})[name] = Test(item, file, name)


def _cause(traceback: str) -> str:
    """The exception and the project's own frames, without those of the import machinery."""
    lines = re.findall(r"(?m)^(?:E .*|(?!.*site-packages)\w[^:\n]*:\d+: in .*)$", traceback)
    return "\n".join(lines) or traceback


def _is_benchmark(item: pytest.Item) -> bool:
    return "benchmark" in getattr(item, "fixturenames", ()) or bool(item.get_closest_marker("benchmark"))


def _extent(node: Node) -> Path:
    """The file or directory that a node covers. In pytest 7, a package's path is its `__init__.py`."""
    return node.path.parent if isinstance(node, pytest.Package) and node.path.is_file() else node.path


class _Summary(reprlib.Repr):
    """A bounded text for a value, with sets sorted and plain objects shown by their attributes."""

    def __init__(self) -> None:
        super().__init__()
        self.maxlevel = 3
        self.maxstring = self.maxother = 400

    def repr_instance(self, x: Any, level: int) -> str:
        kind: Any = type(x)
        if kind.__repr__ is object.__repr__:
            return type(x).__name__ + self.repr1(getattr(x, "__dict__", None), level)
        return re.sub("0x[0-9a-f]+", "", super().repr_instance(x, level))

    def repr_list(self, x: list[Any], level: int) -> str:
        return f"{len(x)}{super().repr_list(x, level)}"


@cache
def _parameters(item: pytest.Item) -> str:
    """Empty where pytest spells every parameter out in the ID."""
    values = item.callspec.params if hasattr(item, "callspec") else {}
    if all(value is None or isinstance(value, (str, int, float)) for value in values.values()):
        return ""
    text = "".join(scrub(_Summary().repr(value)) for value in values.values())
    return f"{crc32(text.encode()):08x}"
