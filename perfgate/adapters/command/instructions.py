"""Instructions of a whole program and its children, counted by Callgrind."""

from __future__ import annotations

from copy import copy
from functools import partial
from tempfile import TemporaryDirectory

from ..kit import valgrind
from ..kit.replies import CaseError
from .program import Program
from .runner import Runner, scratch_directory, spawn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..kit.replies import Document
    from .runner import Run

# A forked child would otherwise begin with a copy of its parent's count.
_OPTIONS = ("--trace-children=yes", "--dump-before=fork")
_CONTROL_STEPS = 1000


class Instructions:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self.controls = self._qualify()

    def run(self, program: Program) -> Run:
        program = copy(program)
        program.env = valgrind.environment(program.env)
        with TemporaryDirectory(dir=scratch_directory()) as directory:
            try:
                run = self._runner.run(
                    program, partial(spawn, wrapper=valgrind.command(directory, *_OPTIONS))
                )
                run.reading = valgrind.total(directory)
                if not run.reading:
                    raise CaseError(f"Valgrind counted nothing{run.last_words()}")
            except CaseError as error:
                raise CaseError(f"{error}{valgrind.messages(directory)}") from None
        return run

    def _qualify(self) -> Document:
        """A shell that does nothing shows little beside one that counts."""
        script = 'i=0; while [ "$i" -lt "$0" ]; do i=$((i + 1)); done'
        programs = (Program(["/bin/sh", "-c", script, str(steps)], {}) for steps in (0, _CONTROL_STEPS))
        empty, known = (self.run(program).reading for program in programs)
        if known - empty < max(100 * _CONTROL_STEPS, empty):
            raise CaseError(
                f"run.instructions failed its controls: {empty} for no loop, {known} for a long one"
            )
        return {"empty": empty, "knownSteps": _CONTROL_STEPS, "knownRead": known}
