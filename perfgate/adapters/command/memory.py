"""One run's own peak resident memory.

Linux starts a new process's peak at the size of the one that it was copied from, which here is a Python
interpreter. So a small shell forks the program and exits, and this process adopts the orphan. The shell
is given the arguments as a list, and interprets none of them.
"""

from __future__ import annotations

import os
import sys

from ..kit.replies import CaseError
from .program import Program
from .runner import Runner, spawn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..kit.replies import Document
    from .runner import Redirections, Run

_LINUX = sys.platform == "linux"
_PR_SET_CHILD_SUBREAPER = 36
# The program waits on descriptor 3 until the shell has gone, so that the shell cannot reap it.
_SHELL = ("/bin/sh", "-c", 'exec 5<&0; { read _ <&3; exec "$@" <&5 3<&- 4>&- 5<&-; } & echo $! >&4', "sh")
_CONTROL_BYTES = 8 << 20


class PeakMemory:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        if _LINUX:
            import ctypes

            if ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0))):
                raise CaseError("run.peak-rss cannot be measured: this system refuses to adopt orphans")
        self.controls = self._qualify()

    def run(self, program: Program) -> Run:
        run = self._runner.run(program, _orphan if _LINUX else spawn)
        run.reading = run.peak_rss * (1 if sys.platform == "darwin" else 1024)
        return run

    def _qualify(self) -> Document:
        fill = ["dd", "if=/dev/zero", "of=/dev/null", f"bs={_CONTROL_BYTES}", "count=1"]
        empty, known = (self.run(Program(argv, {})).reading for argv in (["true"], fill))
        if not empty < _CONTROL_BYTES * 0.75 < known - empty < _CONTROL_BYTES * 1.5:
            raise CaseError(
                f"run.peak-rss failed its controls: it read {empty} B for an empty program, "
                f"and {known} B for one that holds {_CONTROL_BYTES} B"
            )
        return {"emptyBytes": empty, "knownBytes": _CONTROL_BYTES, "knownReadBytes": known}


def _orphan(program: Program, redirections: Redirections) -> int:
    (gate, release), (answer, tell) = os.pipe(), os.pipe()
    try:
        extra = [(os.POSIX_SPAWN_DUP2, gate, 3), (os.POSIX_SPAWN_DUP2, tell, 4)]
        _, status = os.waitpid(spawn(program, [*redirections, *extra], _SHELL), 0)
        if status:
            raise CaseError("run.peak-rss cannot be measured: /bin/sh could not start the program")
        return int(os.read(answer, 32))
    finally:
        for descriptor in (gate, release, answer, tell):
            os.close(descriptor)
