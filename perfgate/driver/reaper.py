"""Ends every process that a run started, even one that left its group, and even if the driver is killed.

Each carries the run's mark in its environment. A watcher holds one end of a pipe, on which it is told the
live process groups. When the driver dies the pipe closes: the watcher kills those, and runs this file.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

_WATCHER = (
    'while read -r line; do live=$line; done; for id in $live; do kill -s KILL -- -$id; done; exec "$@"'
)
_MARKS = "PERFGATE_RUNS"
"""One name for all runs, because a name's hash shows in the instructions of a shell that looks up others."""
_GUEST = "-guest"
"""Ends the mark of a process that shares the driver's group, which is the user's own pipeline."""


class _Run(NamedTuple):
    mark: str
    pipe: int
    groups: set[int]
    locks: set[Path]
    held: ExitStack


_RUN: ContextVar[_Run] = ContextVar("run")


def sweep(mark: str) -> None:
    import psutil

    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            marks = process.environ().get(_MARKS, "").split()
            if mark in marks or mark + _GUEST in marks:
                for child in process.children(recursive=True):
                    with suppress(psutil.Error):
                        child.kill()
                if mark in marks:
                    os.killpg(os.getpgid(process.pid), signal.SIGKILL)
                else:
                    process.kill()


@contextmanager
def reaping() -> Iterator[str]:
    """A run. It yields a mark: no process that is `marked` with it outlives this block."""
    mark = os.urandom(6).hex()
    with (
        ExitStack() as held,
        subprocess.Popen(
            ["/bin/sh", "-c", _WATCHER, "sh", sys.executable, "-P", __file__, mark],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as watcher,
    ):
        assert watcher.stdin
        held.callback(_RUN.reset, _RUN.set(_Run(mark, watcher.stdin.fileno(), set(), set(), held)))
        try:
            yield mark
        finally:
            sweep(mark)
            watcher.kill()


def watch(group: int, *, live: bool) -> None:
    """Tell the watcher of a process group, since a program may clear the mark from its environment."""
    if run := _RUN.get(None):
        (run.groups.add if live else run.groups.discard)(group)
        with suppress(BrokenPipeError):
            os.write(run.pipe, " ".join(map(str, run.groups)).encode() + b"\n")


def marked(mark: str) -> dict[str, str]:
    """The variable that carries a mark, after those of any runs that started this one."""
    return {_MARKS: " ".join([*os.environ.get(_MARKS, "").split(), mark])}


def guest_mark() -> dict[str, str]:
    """The variable that ends a process with the run, but spares its group."""
    return marked(_RUN.get().mark + _GUEST)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """One run at a time. A killed holder's processes end first: its watcher may not have got to them yet."""
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    holder = path.with_suffix(".holder")
    with FileLock(path):
        if holder.exists():
            sweep(holder.read_text())
        try:
            holder.write_text(_RUN.get().mark)
            yield
        finally:
            holder.unlink(missing_ok=True)


def hold(path: Path) -> None:
    """Take a lock, and keep it until the run's processes have ended."""
    run = _RUN.get()
    if path not in run.locks:
        run.held.enter_context(locked(path))
        run.locks.add(path)


if __name__ == "__main__":
    sweep(sys.argv[1])
