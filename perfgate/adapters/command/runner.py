"""One run of a program: what it printed, how it ended and how long it took.

Output goes to pipes, because some programs skip their work when it goes to the null device. On Linux,
`elapsed` leaves out two waits for a processor: the program's, if it had one thread and no child, and
this adapter's before it saw the end. It is never less than the CPU time that the run needed.
"""

from __future__ import annotations

import os
import select
import signal
from time import perf_counter_ns, thread_time_ns

from ..kit.replies import CaseError
from ..kit.timer import RunQueue
from ..kit.values import LARGEST, stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from resource import struct_rusage

    from ..kit.replies import Document
    from .program import Program

    Redirections = Sequence[tuple[int, int, int]]

_QUIET_BYTES = 4096
_QUIET_POLL_MS = 20
_ALONE_SLACK_NS = 100_000
_PYTHON_IGNORES = (signal.SIGPIPE, signal.SIGXFSZ)


class Run:
    def __init__(self) -> None:
        self.stdout = bytearray()
        self.stderr = bytearray()
        self.status = self.wall = self.elapsed = self.cpu = self.peak_rss = 0
        self.reading = 0
        """Of the counter that it ran under, if any."""
        self.alone = False
        """The program had one thread and no child, so its own wait was taken off."""

    def channels(self) -> Document:
        return {"stdout": stream(self.stdout), "stderr": stream(self.stderr), "exitStatus": self.status}

    def last_words(self) -> str:
        return "".join(f": {text}" for text in [self.stderr[-500:].decode(errors="replace").strip()] if text)


def spawn(program: Program, redirections: Redirections, wrapper: Sequence[str] = ()) -> int:
    """Start the program, or `wrapper` with the program as its last arguments."""
    # Its own name is as typed, like a shell's: programs print it, and the path differs between checkouts.
    file, argv = (
        (wrapper[0], [*wrapper, program.file, *program.argv[1:]]) if wrapper else (program.file, program.argv)
    )
    try:
        return os.posix_spawn(file, argv, program.env, file_actions=redirections, setsigdef=_PYTHON_IGNORES)
    except OSError as error:
        raise CaseError(f'cannot start "{program.argv[0]}": {error.strerror}') from None


def scratch_directory() -> str:
    return os.environ.get("PERFGATE_WORK") or os.environ.get("TMPDIR") or "/tmp"


def scratch_path(purpose: str) -> str:
    return os.path.join(scratch_directory(), f"{purpose}-{os.urandom(8).hex()}")


class Runner:
    def __init__(self) -> None:
        self._queue = RunQueue()
        self._stdin = b"", os.open(os.devnull, os.O_RDONLY)
        self._ended, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)

    def run(self, program: Program, start: Callable[[Program, Redirections], int] = spawn) -> Run:
        """Prepare, then run. An end by a signal is a crash, which no expectation can accept."""
        if program.prepare:
            prepared = self.run(program.prepare)
            if prepared.status:
                raise CaseError(f"prepare ended with status {prepared.status}{prepared.last_words()}")
        run = Run()
        os.chdir(program.cwd)
        (out, out_end), (err, err_end) = os.pipe(), os.pipe()
        try:
            pipes = {out: run.stdout, err: run.stderr}
            for pipe in pipes:
                os.set_blocking(pipe, False)
            ends = (self._input(program.stdin), out_end, err_end)
            redirections = [(os.POSIX_SPAWN_DUP2, end, number) for number, end in enumerate(ends)]
            self._time(run, program, lambda: start(program, redirections), pipes)
            _drain(pipes)
        finally:
            for descriptor in (out, out_end, err, err_end):
                os.close(descriptor)
        program.quiet = len(run.stdout) + len(run.stderr) <= _QUIET_BYTES
        if run.status < 0:
            cause = signal.strsignal(-run.status)
            raise CaseError(
                f'"{program.argv[0]}" was ended by signal {-run.status} ({cause}){run.last_words()}'
            )
        return run

    def _time(
        self, run: Run, program: Program, start: Callable[[], int], pipes: dict[int, bytearray]
    ) -> None:
        # Waking for each line that a quiet program prints would slow it down.
        events = select.poll()
        for descriptor in [self._ended] if program.quiet else [self._ended, *pipes]:
            events.register(descriptor, select.POLLIN)
        _ = program.file
        waited, own_cpu = self._queue.waited(), thread_time_ns()
        began = perf_counter_ns()
        pid = start()
        while True:
            latest = self._queue.waited()
            if reap := _ending(pid):
                break
            waited = latest
            ready = [descriptor for descriptor, _ in events.poll(_QUIET_POLL_MS)]
            if self._ended in ready:
                os.read(self._ended, 4096)
            else:
                _drain(pipes)
        run.wall = perf_counter_ns() - began
        own_cpu = thread_time_ns() - own_cpu
        lost = self._queue.waited() - waited
        ran, queued = _scheduled(pid)
        _, status, usage = reap()
        run.status = os.waitstatus_to_exitcode(status)
        run.cpu, run.peak_rss = _cpu(usage), usage.ru_maxrss
        run.alone = ran > 0 and run.cpu - ran < _ALONE_SLACK_NS
        lost += queued if run.alone else 0
        run.elapsed = min(run.wall, max(run.wall - lost, run.cpu + own_cpu))

    def _input(self, data: bytes) -> int:
        """A file with no name, so that no writer has to run beside the program."""
        if data != self._stdin[0]:
            path = scratch_path("stdin")
            with open(path, "xb") as file:
                descriptor = os.open(path, os.O_RDONLY)
                os.unlink(path)
                file.write(data)
            os.close(self._stdin[1])
            self._stdin = data, descriptor
        os.lseek(self._stdin[1], 0, os.SEEK_SET)
        return self._stdin[1]


def _ending(pid: int) -> Callable[[], tuple[int, int, struct_rusage]] | None:
    """Once a process has ended, the way to reap it. Until then, Linux still shows its counters."""
    if not hasattr(os, "waitid"):
        reaped = os.wait4(pid, os.WNOHANG)
        return (lambda: reaped) if reaped[0] else None
    ended = os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    return (lambda: os.wait4(pid, 0)) if ended else None


def _scheduled(pid: int) -> tuple[int, int]:
    """How long a process's first thread ran, and waited to run."""
    try:
        with open(f"/proc/{pid}/schedstat", "rb", buffering=0) as file:
            ran, queued = file.read(96).split()[:2]
    except OSError:
        return 0, 0
    return int(ran), int(queued)


def _cpu(usage: struct_rusage) -> int:
    return round((usage.ru_utime + usage.ru_stime) * 1e9)


def _drain(pipes: dict[int, bytearray]) -> None:
    for pipe, kept in pipes.items():
        try:
            data = os.read(pipe, 1 << 20)
        except BlockingIOError:
            continue
        if len(kept) <= LARGEST:
            kept += data
