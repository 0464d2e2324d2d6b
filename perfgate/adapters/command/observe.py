"""The correctness phase: one run of each case, and the files that were run."""

from __future__ import annotations

import os

from .program import Program, read_program
from .runner import Runner, scratch_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..kit.replies import Document


class Observer:
    def __init__(self) -> None:
        self._runner = Runner()
        self.origins: set[str] = set()

    def observe(self, case: Document) -> Document:
        program = read_program(case)
        listing = program.env["PERFGATE_ORIGINS"] = scratch_path("origins")
        with open(listing, "x+b") as modules:
            try:
                run = self._runner.run(program)
            finally:
                os.unlink(listing)
            self.origins.update(map(os.fsdecode, modules.read().split(b"\0")[:-1]))
        self.origins.update(_named_files(program))
        return {"status": "ok", **run.channels()}


def _named_files(program: Program) -> list[str]:
    """The program, and its first argument that is not an option if that is a file: a script."""
    operands = [word for word in program.argv[1:] if not word.startswith("-")][:1]
    paths = [program.file, *(os.path.join(program.cwd, word) for word in operands)]
    return [os.path.abspath(path) for path in paths if os.path.isfile(path)]
