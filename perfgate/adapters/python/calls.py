"""Repeated calls of a workload, each of which does the whole work.

The first call shows what the next would find different, and that is then undone before every
call: arguments that it changed are made anew, `functools` caches that it filled are emptied, and the
`random` module is seeded again if it drew from it. Arguments that seem constant are still watched,
because a workload may change them only sometimes.
"""

from __future__ import annotations

import sys

from ..kit.loop import fresh_arguments, same_arguments
from ..kit.replies import CaseError
from .state import fingerprint, mutable, project_caches
from .workload import wait

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, Protocol

    from .workload import Workload

    class Meter(Protocol):
        def start(self) -> None: ...
        def stop(self) -> None: ...
        def reset(self) -> None: ...


_SMALL_BYTES = 256 << 10
"""Arguments up to this size are checked after every slice, and made in batches that add up to it."""
_BATCH = 256


class Calls:
    def __init__(self, workload: Workload) -> None:
        self._workload = workload
        self._args, self._kwargs = workload.arguments()
        self._watched = mutable([*self._args, *self._kwargs.values()])
        self._pristine = fingerprint(self._watched)
        self._small = self._pristine is not None and len(self._pristine) <= _SMALL_BYTES
        self._unchecked = False
        self.fresh = self.asynchronous = self._draws = False
        self.form = "{}"
        self.caches: list[Any] = []

    def first(self, meter: Meter | None = None) -> Any:
        """The first call, which shows how to make the others."""
        workload, modules = self._workload, len(sys.modules)
        function: Any = workload.function
        caches = project_caches(function)
        if any(cache is function for cache in caches):
            function.cache_clear()
        misses = {cache: cache.cache_info().misses for cache in caches}
        workload.reseed()
        seeded = _random_state()
        if meter:
            meter.reset()
            meter.start()
        result, self.form = workload.call(self._args, self._kwargs)
        if meter:
            meter.stop()
        self._draws = seeded is not None and _random_state() != seeded
        if len(sys.modules) != modules:
            caches = project_caches(function)
        self.caches = [cache for cache in caches if cache.cache_info().misses != misses.get(cache, 0)]
        self.fresh = workload.always_fresh or self._draws
        if self._pristine is None or self._changed():
            self._stop_reusing()
        self.compile(self.form)
        return result

    def compile(self, form: str, before: Sequence[Callable[[], None]] = ()) -> None:
        function = self._workload.function
        self._shape = form, before
        self.asynchronous = "await " in form or "async " in form
        hooks = [*(cache.cache_clear for cache in self.caches), *before]
        self._loop: Callable[[Any], Any] = (
            fresh_arguments(function, len(self._args), self._kwargs, form, hooks)
            if self.fresh
            else same_arguments(function, self._args, self._kwargs, form, hooks)
        )

    def run(self, count: int, meter: Meter, *, thorough: bool = True) -> Any:
        """Make `count` calls under `meter`, and return the last result. `thorough` checks large arguments."""
        meter.reset()
        if self.fresh:
            return self._run_fresh(count, meter)
        try:
            result = self._metered(count, meter)
        except Exception:
            if not self._changed():
                raise
        else:
            if not (self._small or thorough):
                self._unchecked = True
                return result
            if not self._changed():
                self._unchecked = False
                return result
        if self._unchecked:
            raise CaseError(
                "the workload changed its large arguments only after many calls, so some calls "
                "were timed on changed ones; add `fresh: true` to the case's input"
            )
        self._stop_reusing()
        self.compile(*self._shape)
        return self.run(count, meter)

    def close(self) -> None:
        """Leave no cache filled, or the next case's first call would not show that it uses it."""
        for cache in self.caches:
            cache.cache_clear()

    def _changed(self) -> bool:
        return fingerprint(self._watched) != self._pristine

    def _stop_reusing(self) -> None:
        self.fresh = True
        if self._workload.always_fresh:
            return
        used = fingerprint(self._watched)
        renewed = mutable(self._row())
        same = any(new is old for new, old in zip(renewed, self._watched))
        if same and (used is None or fingerprint(renewed) != self._pristine) and self._pristine is not None:
            raise CaseError("the workload changes what its setup returns, so the setup must make a new one")

    def _row(self) -> list[Any]:
        args, kwargs = self._workload.arguments()
        return [*args, *kwargs.values()]

    def _run_fresh(self, count: int, meter: Meter) -> Any:
        singly = self._workload.always_fresh or self._draws or not self._small
        batch = 1 if singly else min(_BATCH, _SMALL_BYTES // len(self._pristine or b" "))
        for done in range(0, count, batch):
            result = rows = None  # Freed here, off the meter.
            rows = [self._row() for _ in range(min(batch, count - done))]
            if self._draws:
                self._workload.reseed()
            result = self._metered(rows, meter)
        return result

    def _metered(self, work: object, meter: Meter) -> Any:
        if self.asynchronous:
            return wait(self._metered_later(work, meter))
        loop, stop = self._loop, meter.stop
        meter.start()
        try:
            return loop(work)
        finally:
            stop()

    async def _metered_later(self, work: object, meter: Meter) -> Any:
        """Inside the event loop, whose start is not the workload's cost."""
        meter.start()
        try:
            return await self._loop(work)
        finally:
            meter.stop()


def _random_state() -> object:
    getstate = getattr(sys.modules.get("random"), "getstate", None)
    return getstate() if getstate else None
