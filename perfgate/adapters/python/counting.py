"""The exact metrics. Each case is counted in a new interpreter, where no other case has left a trace.

A counter is first tried on a known cost and on no cost, through the same loop as the workload.
"""

from __future__ import annotations

import gc
import json
import os
import random
import subprocess
import sys

from ..kit import loop
from ..kit.replies import CaseError
from ..kit.values import encode
from . import calls as calling
from .calls import Calls
from .timing import runtime
from .workload import Workload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    from ..kit.replies import Document

_LAUNCH = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "launch.py")


class _CallCounter:
    scope = "calls of Python and built-in functions on the calling thread; a generator's resumption is one"
    known = 3

    def __init__(self) -> None:
        self.total = 0
        self.before: list[Callable[[], None]] = []

    control = staticmethod(eval("lambda: abs(len(''))", {}))  # Not this module's, whose calls are left out.

    def form(self, form: str) -> str:
        return form

    def reset(self) -> None:
        self.total = 0

    def start(self) -> None:
        sys.setprofile(self._count)

    def stop(self) -> None:
        intact = sys.getprofile() == self._count
        sys.setprofile(None)
        if not intact:
            raise CaseError("run.calls cannot be counted, because the workload replaces the profile function")

    def _count(self, frame: FrameType, event: str, callee: Any) -> None:
        name = frame.f_globals.get("__name__")
        if event == "call" and name not in (__name__, calling.__name__, loop.__name__):
            self.total += 1
        elif event == "c_call" and name not in (__name__, calling.__name__):
            self.total += name != loop.__name__ or callee is frame.f_globals["function"]


class _PeakCounter:
    scope = "the most bytes held at once from Python's allocators, of those allocated during one call"
    known = 1 << 16

    def __init__(self) -> None:
        import _tracemalloc

        self._tracer = _tracemalloc
        self.before: list[Callable[[], None]] = [_tracemalloc.clear_traces]
        self.total = 0

    @staticmethod
    def control() -> None:
        bytes(_PeakCounter.known)

    def form(self, form: str) -> str:
        """A generator's items are dropped as they come: the list of them is not the workload's."""
        if form.startswith("list("):
            return f"deque({form[5:-1]}, 0)"
        return f"{form[:-1]} if False]" if form.startswith("[") else form

    def reset(self) -> None:
        self.total = 0

    def start(self) -> None:
        self._tracer.start()

    def stop(self) -> None:
        self.total = max(self.total, self._tracer.get_traced_memory()[1])
        intact = self._tracer.is_tracing()
        self._tracer.stop()
        if not intact:
            raise CaseError("run.peak-allocated cannot be counted, because the workload stops tracemalloc")


_COUNTERS: dict[str, Callable[[], _CallCounter | _PeakCounter]] = {
    "run.calls": _CallCounter,
    "run.peak-allocated": _PeakCounter,
}


def count_apart(case: Document, metrics: list[str]) -> tuple[dict[str, float], Document]:
    """The totals, and the observation's other fields."""
    for metric in metrics:
        if metric not in _COUNTERS:
            raise CaseError(f"this adapter does not measure {metric}")
    asked = {**case["measurement"], "metrics": metrics}
    request = {"requestDigest": "", "cases": [{**case, "id": "", "nonce": "", "measurement": asked}]}
    done = subprocess.run(
        [sys.executable, _LAUNCH, "python", "--count"],
        input=json.dumps(request).encode(),
        capture_output=True,
        env={"PYTHONHASHSEED": "0", **os.environ},
    )
    if not done.stdout:
        log = done.stderr.decode(errors="replace").replace("perfgate-case: \n", "")
        raise CaseError(f"the counting process ended with status {done.returncode}: {log}")
    observation = json.loads(done.stdout)["observations"][""]
    if observation.pop("status") != "ok":
        raise CaseError(observation["detail"])
    return observation.pop("totals"), observation


def count_here(case: Document) -> Document:
    asked = case["measurement"]
    random.seed(0)  # For data that a module draws as it is imported.
    calls = Calls(Workload(case))
    observation: Document = {"status": "ok", "totals": {}, "evidence": {"runtime": runtime()}}
    for metric in sorted(asked["metrics"]):
        counter = _COUNTERS[metric]()
        controls = _qualify(metric, counter)
        form = counter.form(calls.form)
        calls.compile(form, counter.before)
        if asked["warmupIterations"]:
            calls.run(asked["warmupIterations"], counter)
        samples = []
        for _ in range(asked["iterations"]):
            result = None
            gc.collect()  # This also empties the free lists, from which an object comes unseen.
            result = calls.run(1, counter)
            samples.append(counter.total)
        if form == calls.form:
            observation["value"] = encode(result)
        observation["totals"][metric] = max(samples) if metric == "run.peak-allocated" else sum(samples)
        observation["evidence"][metric] = {
            "scope": counter.scope,
            "controls": controls,
            "samples": samples[:20],
        }
    return observation


def _qualify(metric: str, counter: _CallCounter | _PeakCounter) -> Document:
    readings = {}
    for name, function in (("empty", int), ("known", counter.control)):
        control = loop.same_arguments(function, [], {}, before=counter.before)
        for _ in range(2):
            counter.reset()
            counter.start()
            control(1)
            counter.stop()
        readings[name] = counter.total
    if readings["empty"] or not counter.known <= readings["known"] <= counter.known * 1.01:
        raise CaseError(f"{metric} failed its controls: expected 0 and {counter.known}, read {readings}")
    return {**readings, "expected": counter.known}
