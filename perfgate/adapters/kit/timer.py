"""A stopwatch that leaves out the time lost to other programs.

Linux counts how long each thread has been ready to run but waiting for a processor. A slice's
`elapsed` is its wall time less that wait, so a busy neighbour does not show, while sleep and I/O
do. If another thread or a child of this process may have run, the wait may be the workload's own
doing, and nothing is taken off. On other systems `elapsed` is the wall time.
"""

from __future__ import annotations

import os
from _thread import get_ident
from resource import RUSAGE_CHILDREN, getrusage
from time import perf_counter_ns, process_time_ns, sleep, thread_time_ns

from .replies import CaseError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .replies import Document

_UNDISTURBED_NS = 15_000
"""Reading the counters takes less than this unless the thread lost its processor meanwhile."""
_CONTROL_NS = 100_000
_CONTROL_ATTEMPTS = 200


class RunQueue:
    """How long the thread that made this has waited for a processor."""

    def __init__(self) -> None:
        self.thread = get_ident()
        try:
            self._descriptor = os.open("/proc/thread-self/schedstat", os.O_RDONLY)
        except OSError:
            self._descriptor = -1
        self.known = self._descriptor >= 0

    def __del__(self, close: Callable[[int], None] = os.close) -> None:
        if self.known:
            close(self._descriptor)

    def waited(self) -> int:
        return int(os.pread(self._descriptor, 96, 0).split()[1]) if self.known else 0


class Timer:
    """`start()`, the work, `stop()`, all on one thread. The totals add up until `reset()`."""

    def __init__(self) -> None:
        self._queue = RunQueue()
        self._wall = self._cpu = self._own_cpu = self._children_cpu = self._wait = 0
        self.reset()

    def reset(self) -> None:
        self.elapsed = 0
        self.cpu = 0
        """Of all threads, and of the children that ended."""
        self.discounted = 0
        self.shared = False
        """A wait was left in, because other threads or children ran."""

    def start(self) -> None:
        if self._queue.thread != get_ident():
            self._queue = RunQueue()
        self._children_cpu = _children_cpu()
        self._own_cpu = thread_time_ns()
        # A wait between reading the counter and the clock would be taken off without having been timed.
        for _ in range(5):
            before = perf_counter_ns()
            self._wait = self._queue.waited()
            self._cpu = process_time_ns()
            self._wall = perf_counter_ns()
            if self._wall - before < _UNDISTURBED_NS:
                return

    def stop(self) -> None:
        wall = perf_counter_ns()
        cpu = process_time_ns() - self._cpu
        wait = self._queue.waited()
        children_cpu = _children_cpu() - self._children_cpu
        if wait != self._wait:
            if children_cpu or cpu > thread_time_ns() - self._own_cpu or _has_children():
                self.shared = True
                wait = self._wait
            else:
                wall, wait = self._clock_and_wait(wait)
        self.discounted += wait - self._wait
        self.elapsed += max(wall - self._wall - (wait - self._wait), 0)
        self.cpu += cpu + children_cpu

    def totals(self) -> dict[str, float]:
        """For `replies.measured`."""
        return {"run.elapsed": self.elapsed, "run.cpu": self.cpu}

    def evidence(self) -> Document:
        how = "unavailable" if not self._queue.known else "kept: not alone" if self.shared else "subtracted"
        return {
            "wallNs": self.elapsed + self.discounted,
            "cpuNs": self.cpu,
            "runQueueWaitNs": self.discounted,
            "runQueueWait": how,
        }

    def qualify(self) -> Document:
        """Show that both clocks see a known cost and none in an empty region, or raise `CaseError`."""
        controls = {
            "empty": self._control(int, lambda: max(self.elapsed, self.cpu) < _CONTROL_NS / 4),
            "busy": self._control(_spin, lambda: _about(self.elapsed) and _about(self.cpu)),
            "asleep": self._control(_nap, lambda: self.elapsed > max(_CONTROL_NS * 0.9, self.cpu)),
        }
        self.reset()
        return {"knownNs": _CONTROL_NS, **controls}

    def _control(self, work: Callable[[], object], holds: Callable[[], bool]) -> Document:
        """Load can spoil an attempt, but only a broken clock spoils them all."""
        for _ in range(_CONTROL_ATTEMPTS):
            self.reset()
            self.start()
            work()
            self.stop()
            if holds():
                return {"elapsedNs": self.elapsed, "cpuNs": self.cpu}
        raise CaseError(
            f"this machine's clocks failed a control ({work.__name__.strip('_')}): "
            f"they read {self.elapsed} ns elapsed and {self.cpu} ns of CPU"
        )

    def _clock_and_wait(self, wait: int) -> tuple[int, int]:
        """The clock and the counter at one instant: no wait came between them."""
        while True:
            wall, before, wait = perf_counter_ns(), wait, self._queue.waited()
            if wait == before:
                return wall, wait


def _children_cpu() -> int:
    usage = getrusage(RUSAGE_CHILDREN)
    return round((usage.ru_utime + usage.ru_stime) * 1e9)


def _has_children() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def _spin() -> None:
    end = perf_counter_ns() + _CONTROL_NS
    while perf_counter_ns() < end:
        pass


def _nap() -> None:
    sleep(_CONTROL_NS / 1e9)


def _about(nanoseconds: int) -> bool:
    return _CONTROL_NS * 0.8 < nanoseconds < _CONTROL_NS * 1.5
