"""Which C++ files are benchmarks, and which of them also hold code under test.

A binary does not say what it was built from, so this reads the project. If the base took a file that
holds code under test from the head, a slowdown in it would pass. So a file is a benchmark source only
if its path says so and it includes other code of the project. Any other file that uses the library
holds both.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .native import line_of, source_text

if TYPE_CHECKING:
    from .kit.replies import Document

_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".cu", ".h", ".hh", ".hpp", ".hxx")
_INCLUDE = re.compile(r'(?m)^[ \t]*#[ \t]*include[ \t]*[<"]([^>"\n]+)')
_REGISTERS = re.compile(r"\bBENCHMARK(?:_[A-Z_]+)?\s*\(|\bRegisterBenchmark\b|\bbenchmark::State\b")
_NAMED = re.compile(r"(?i)bench|(?<![a-z])(?:bm|perf|performance)(?![a-z])")


class Sources:
    def __init__(self) -> None:
        paths = list(_project_files())
        self._texts = {path: text for path in paths if _REGISTERS.search(text := source_text(path))}
        code = {os.path.basename(path) for path in paths if path not in self._texts}
        self.separable = [
            path
            for path, text in self._texts.items()
            if _NAMED.search(path) and code & set(map(os.path.basename, _INCLUDE.findall(text)))
        ]
        self._places: dict[str, Document] = {}

    def place(self, name: str) -> Document:
        """Where a case is, and the files that it cannot be separated from."""
        function = re.split(r"[/<]", name)[0]
        if function not in self._places:
            word = re.compile(rf"(?<!\w){re.escape(function)}(?!\w)")
            found = {path: match for path, text in self._texts.items() if (match := word.search(text))}
            place: Document = {"embeddedIn": sorted(set(found or self._texts) - set(self.separable))}
            if len(found) == 1:
                [(path, match)] = found.items()
                place |= {"path": path, "line": line_of(self._texts[path], match.start())}
            self._places[function] = place
        return self._places[function]


def _project_files() -> Iterator[str]:
    """Leaves out hidden directories, CMake's build trees and a copy of the library itself."""
    for directory, below, names in os.walk("."):
        foreign = "CMakeCache.txt" in names or os.path.exists(f"{directory}/include/benchmark/benchmark.h")
        if foreign and directory != ".":
            below.clear()
            continue
        below[:] = sorted(name for name in below if not name.startswith("."))
        paths = (os.path.relpath(os.path.join(directory, name)) for name in sorted(names))
        yield from (path for path in paths if path.endswith(_SUFFIXES) and os.path.isfile(path))
