"""The exact metrics, in the interpreter that was started for one of them.

A counter is first tried on no cost and on a known one, through the same loop as the workload.
"""

from __future__ import annotations

import gc
import random
import sys

from ..kit import loop
from ..kit.replies import CaseError
from ..kit.values import encode
from . import calls as calling
from .calls import Calls
from .workload import Workload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    from ..kit.replies import Document


class Counter:
    """A meter whose `total` covers every `start()` to `stop()` since `reset()`."""

    scope = ""

    def __init__(self) -> None:
        self.total = 0
        self.before: list[Callable[[], None]] = []

    def reset(self) -> None:
        self.total = 0

    def start(self) -> None:
        raise NotImplementedError

    def stop(self) -> None:
        raise NotImplementedError

    def controls(self) -> tuple[Document, bool]:
        """The readings, and whether they are right."""
        raise NotImplementedError

    def count(self, calls: Calls, warmup: int, iterations: int) -> Document:
        result = self._run(calls, calls.form, warmup, iterations)
        return {"total": self.total, "value": encode(result)}

    def _run(self, calls: Calls, form: str, warmup: int, iterations: int) -> Any:
        if (form, self.before) != (calls.form, []):
            calls.compile(form, self.before)
        if warmup:
            calls.run(warmup, self)
        gc.collect()  # This also empties the free lists, from which an object comes unseen.
        return calls.run(iterations, self)

    def _reading(self, source: str) -> int:
        control = loop.same_arguments(eval(source, {}), [], {}, before=self.before)
        for _ in range(2):
            self.reset()
            self.start()
            control(1)
            self.stop()
        return self.total


class _CallCounter(Counter):
    scope = "Python and built-in calls on the calling thread"

    def start(self) -> None:
        sys.setprofile(self._see)

    def stop(self) -> None:
        intact = sys.getprofile() == self._see
        sys.setprofile(None)
        if not intact:
            raise CaseError("run.calls cannot be counted, because the workload replaces the profile function")

    def controls(self) -> tuple[Document, bool]:
        empty, read = self._reading("int"), self._reading("lambda: abs(len(''))")
        return {"empty": empty, "known": 3, "knownRead": read}, (empty, read) == (0, 3)

    def _see(self, frame: FrameType, event: str, callee: Any) -> None:
        name = frame.f_globals.get("__name__")
        if name == loop.__name__:
            self.total += event == "c_call" and callee is frame.f_globals["function"]
        elif name not in (__name__, calling.__name__):
            self.total += event in ("call", "c_call")


class _PeakCounter(Counter):
    scope = "Python's allocators, during one call"

    def __init__(self) -> None:
        import _tracemalloc

        super().__init__()
        self._tracer = _tracemalloc
        self.before = [_tracemalloc.clear_traces]

    def start(self) -> None:
        self._tracer.start()

    def stop(self) -> None:
        self.total = max(self.total, self._tracer.get_traced_memory()[1])
        intact = self._tracer.is_tracing()
        self._tracer.stop()
        if not intact:
            raise CaseError("run.peak-allocated cannot be counted, because the workload stops tracemalloc")

    def controls(self) -> tuple[Document, bool]:
        empty, read = self._reading("int"), self._reading("lambda: bytes(65536)")
        return {"empty": empty, "known": 65536, "knownRead": read}, empty == 0 and 0 <= read - 65536 < 1024

    def count(self, calls: Calls, warmup: int, iterations: int) -> Document:
        """A generator's items are dropped as they come: the list of them is not the workload's."""
        form = calls.form
        if form.startswith("list("):
            form = f"deque({form[5:-1]}, 0)"
        elif form.startswith("["):
            form = f"{form[:-1]} if False]"
        result = self._run(calls, form, warmup, 1)
        peak = self.total
        for _ in range(iterations - 1):
            result = calls.run(1, self)
            peak = max(peak, self.total)
        return {"total": peak, "value": encode(result)} if form == calls.form else {"total": peak}


def count_here(job: Document) -> Document:
    """`job` is a case whose ID is the metric's."""
    metric, asked = job["id"], job["measurement"]
    counter = _counter(metric)
    controls, right = counter.controls()
    if not right:
        raise CaseError(f"the counter of {metric} failed its controls: {controls}")
    random.seed(0)  # For data that a module draws as it is imported.
    calls = Calls(Workload(job))
    calls.first()
    counted = counter.count(calls, asked["warmupIterations"], asked["iterations"])
    return {**counted, "evidence": {"scope": counter.scope, "controls": controls, "total": counted["total"]}}


def _counter(metric: str) -> Counter:
    if metric == "run.calls":
        return _CallCounter()
    if metric == "run.peak-allocated":
        return _PeakCounter()
    if metric == "run.instructions":
        from .instructions import InstructionCounter

        return InstructionCounter()
    raise CaseError(f"this adapter does not measure {metric}")
