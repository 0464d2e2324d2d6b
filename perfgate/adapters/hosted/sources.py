"""Telling benchmarks from the code under test.

The base takes benchmark sources from the head. If such a file also holds the code that it measures,
both sides would run the head's, and a slowdown would pass. Two checks find those files: the name,
at discovery, and what the timed call runs, in the correctness phase.
"""

from __future__ import annotations

import os
import re
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection
    from types import FrameType
    from typing import Any

ROOT = os.getcwd()

_WORD = r"conftest|tests?|(micro)?bench(es|marks?|marking)?|bm|perf|performance"
_EVENTS = 100_000
"""A call that has made this many calls and returns without reaching the project is watched no longer."""


def relative(path: str | os.PathLike[str]) -> str:
    return os.path.relpath(path, ROOT)


def in_project(path: str) -> bool:
    """Whether a relative path is the project's own, and not a package's that is installed in its tree."""
    return not {os.pardir, "site-packages", "dist-packages"} & set(path.split(os.sep))


def is_benchmark_source(path: str) -> bool:
    """Whether a word of a relative path says so. `src/parser.py` with a benchmark in it is code."""
    words = re.split(r"[^a-z]+", path.lower())
    return in_project(path) and any(re.fullmatch(_WORD, word) for word in words)


def is_benchmark_directory(name: str) -> bool:
    return bool(re.fullmatch(_WORD, name))


def files_that_embed(call: Callable[[], object], sources: Collection[str]) -> list[str]:
    """Make the call. If it runs no project code but that of `sources`, return those that it runs."""
    ran: set[str] = set()
    seen: set[object] = set()
    events = 0
    reached = False

    def watch(frame: FrameType, event: str, callee: Any) -> None:
        nonlocal events, reached
        events += 1
        file = _extension(callee) if event == "c_call" else frame.f_code.co_filename
        if file not in seen and not frame.f_globals.get("__name__", "").startswith("_perfgate."):
            seen.add(file)
            path = relative(file) if file and os.path.isfile(file) else os.pardir
            if path in sources:
                ran.add(path)
            elif in_project(path):
                reached = True
        if reached or events > _EVENTS:
            sys.setprofile(usual)

    usual = sys.getprofile()
    sys.setprofile(watch)
    try:
        call()
    finally:
        if sys.getprofile() is watch:
            sys.setprofile(usual)
    return [] if reached else sorted(ran)


def _extension(function: Any) -> str | None:
    """The file of the module that a compiled function or method belongs to."""
    name = getattr(function, "__module__", None) or type(getattr(function, "__self__", None)).__module__
    return getattr(sys.modules.get(name), "__file__", None)
