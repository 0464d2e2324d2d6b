"""Measurement requests: slices are timed in this process, and exact metrics are counted in another."""

from __future__ import annotations

import os
import sys
from collections.abc import AsyncIterator, Awaitable, Iterator

from ..kit.heap import fill_gaps
from ..kit.replies import CaseError, measured
from ..kit.timer import Timer
from ..kit.values import encode
from .calls import Calls
from .workload import Workload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..kit.replies import Document

_TIMES = ("run.elapsed", "run.cpu")
_RUNTIME = f"{sys.implementation.name} {sys.version.split()[0]}"
_SLOW_NS = 50_000_000
"""A first call this long is a sample too: beside it, what the adapter does around one is nothing."""


class Slices:
    """Only the latest case is kept ready, so that no case's heap weighs on another's collections."""

    def __init__(self) -> None:
        self._timer = Timer()
        self._environment = dict(os.environ)
        self._controls: Document = {}
        self._cases: dict[str, Document] = {}
        self._ready: tuple[str, Calls] | None = None

    def measure(self, case: Document) -> Document:
        asked, full = case["measurement"], "brief" not in case
        if full:
            self._cases[case["id"]] = case
        whole = self._cases[case["id"]]
        totals: dict[str, float] = {}
        details: Document = {"evidence": {"runtime": _RUNTIME}}
        for name in [metric["id"] for metric in asked["metrics"] if metric["id"] not in _TIMES]:
            from .apart import count_apart

            counted = count_apart({**whole, "measurement": asked}, name, self._environment)
            totals[name], details["evidence"][name] = counted.pop("total"), counted.pop("evidence")
            details.update(counted)
        if len(totals) < len(asked["metrics"]):
            calls, result = self._time(whole, asked["warmupIterations"], asked["iterations"], full)
            totals.update(self._timer.totals())
            if full:
                if isinstance(result, (Iterator, AsyncIterator, Awaitable)):
                    raise CaseError("only some calls return a generator or a coroutine, so work went untimed")
                details["value"] = encode(result)
                details["evidence"].update(self._evidence(calls))
        return {**measured(case, totals), **details} if full else measured(case, totals)

    def _time(self, case: Document, warmup: int, iterations: int, full: bool) -> tuple[Calls, object]:
        if self._ready and self._ready[0] != case["id"]:
            self._ready[1].close()
            self._ready = None
        if self._ready:
            calls = self._ready[1]
        else:
            self._controls = self._controls or self._timer.qualify()
            modules = len(sys.modules)
            calls = Calls(Workload(case))
            if len(sys.modules) != modules:
                fill_gaps()
            result = calls.first(self._timer)
            self._ready = case["id"], calls
            if (warmup, iterations) == (0, 1) and self._timer.elapsed > _SLOW_NS and not calls.asynchronous:
                return calls, result
            result, warmup = None, max(warmup - 1, 0)
        if warmup:
            calls.run(warmup, self._timer, thorough=False)
        return calls, calls.run(iterations, self._timer, thorough=full)

    def _evidence(self, calls: Calls) -> Document:
        return {
            "scope": "calls and their garbage collection",
            "controls": self._controls,
            "slice": self._timer.evidence(),
            "arguments": "fresh" if calls.fresh else "reused",
            "cachesEmptied": sorted(getattr(cache, "__qualname__", "") for cache in calls.caches),
        }
