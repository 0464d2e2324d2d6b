"""Which scripts the configuration names, and running one as `python SCRIPT ARGUMENTS` would."""

from __future__ import annotations

import gc
import glob
import os
import sys
from collections.abc import Iterator, Sequence
from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import NamedTuple

from ..hosted.sources import ROOT, in_project, relative
from ..hosted.startup import seed_random
from ..kit.replies import CaseError


class Script(NamedTuple):
    path: str
    """From the project root."""
    arguments: tuple[str, ...]


def configured(args: Sequence[str]) -> Iterator[tuple[str, list[Script]]]:
    """Each item that ends in `.py`, with the scripts it matches. The items after it are their arguments."""
    starts = [index for index, item in enumerate(args) if item.endswith(".py") and not item.startswith("-")]
    if starts[:1] != [0]:
        raise CaseError('`args` must start with a script or a glob that ends in .py: args = ["bench/*.py"]')
    for start, end in zip(starts, [*starts[1:], len(args)]):
        pattern = args[start]
        paths = [pattern] if os.path.isfile(pattern) else sorted(glob.glob(pattern, recursive=True))
        if not paths:
            raise CaseError(f"no script matches {pattern}")
        yield pattern, [Script(relative(path), tuple(args[start + 1 : end])) for path in paths]


class Interpreter:
    """Runs scripts one after another, undoing what one would leave for the next."""

    def __init__(self) -> None:
        self._path = list(sys.path)
        self._directory = ""

    def run(self, script: Script) -> None:
        file = os.path.join(ROOT, script.path)
        self._enter(os.path.dirname(file))
        module = ModuleType("__main__")
        module.__file__, module.__package__ = file, _package(os.path.dirname(script.path))
        sys.argv = [script.path, *script.arguments]
        seed_random(script.path)
        gc.enable()
        main, sys.modules["__main__"] = sys.modules["__main__"], module
        try:
            exec(SourceFileLoader("__main__", file).get_code("__main__") or "", vars(module))
        except SystemExit as stop:
            if stop.code:
                raise
        finally:
            sys.modules["__main__"] = main
            os.chdir(ROOT)

    def _enter(self, directory: str) -> None:
        """Scripts in two directories may each have a `helpers.py` beside them."""
        if directory != self._directory:
            beside = {name.removesuffix(".py") for name in os.listdir(directory)}
            for name, module in list(sys.modules.items()):
                top = name.partition(".")[0]
                file = getattr(module, "__file__", None) if top in beside else None
                if file and in_project(relative(file)) and not file.startswith(os.path.join(directory, top)):
                    del sys.modules[name]
            self._directory = directory
        sys.path[:] = [directory, *self._path]


def _package(directory: str) -> str | None:
    """The package that a script lies in, for one that is meant for `python -m`."""
    parts: list[str] = []
    while directory and os.path.isfile(os.path.join(ROOT, directory, "__init__.py")):
        directory, name = os.path.split(directory)
        parts.insert(0, name)
    return ".".join(parts) or None
