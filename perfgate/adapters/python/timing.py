"""Measurement requests: slices are timed in this process, and exact metrics are counted in another."""

from __future__ import annotations

import sys
from collections.abc import AsyncIterator, Awaitable, Iterator

from ..kit.replies import CaseError, measured
from ..kit.timer import Timer
from ..kit.values import encode
from .calls import Calls
from .workload import Workload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..kit.replies import Document

_TIMES = ("run.elapsed", "run.cpu")


class Slices:
    """Only the latest case is kept ready, so that no case's heap weighs on another's collections."""

    def __init__(self) -> None:
        self._timer = Timer()
        self._controls: Document = {}
        self._cases: dict[str, Document] = {}
        self._ready: tuple[str, Calls] | None = None

    def measure(self, case: Document) -> Document:
        asked, full = case["measurement"], "brief" not in case
        if full:
            self._cases[case["id"]] = case
        whole = self._cases[case["id"]]
        counted = [metric["id"] for metric in asked["metrics"] if metric["id"] not in _TIMES]
        totals: dict[str, float] = {}
        details: Document = {"evidence": {}}
        if counted:
            from .counting import count_apart

            totals, details = count_apart({**whole, "measurement": asked}, counted)
        if len(counted) < len(asked["metrics"]):
            calls = self._calls(whole)
            if asked["warmupIterations"]:
                calls.run(asked["warmupIterations"], self._timer, thorough=False)
            result = calls.run(asked["iterations"], self._timer, thorough=full)
            totals.update(self._timer.totals())
            if full:
                if isinstance(result, (Iterator, AsyncIterator, Awaitable)):
                    raise CaseError("only some calls return a generator or a coroutine, so work went untimed")
                details["value"] = encode(result)
                details["evidence"].update(self._evidence(calls))
        return {**measured(case, totals), **details} if full else measured(case, totals)

    def _calls(self, case: Document) -> Calls:
        if self._ready and self._ready[0] != case["id"]:
            self._ready[1].close()
            self._ready = None
        if not self._ready:
            self._controls = self._controls or self._timer.qualify()
            self._ready = case["id"], Calls(Workload(case))
        return self._ready[1]

    def _evidence(self, calls: Calls) -> Document:
        return {
            "runtime": runtime(),
            "scope": "the calls, with garbage collection; not import or setup",
            "controls": self._controls,
            "slice": self._timer.evidence(),
            "arguments": "fresh" if calls.fresh else "reused",
            "cachesEmptied": sorted(getattr(cache, "__qualname__", "") for cache in calls.caches),
        }


def runtime() -> str:
    return f"{sys.implementation.name} {sys.version.split()[0]}"
