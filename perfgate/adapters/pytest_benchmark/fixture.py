"""`benchmark(...)` and `benchmark.pedantic(...)` as calls that can be made on demand.

The fixture stays the harness's own object, so `extra_info`, `group`, `weave` and wrappers around it
work. Only its two measuring methods are replaced: they hand a `Call` to the adapter and return its
last result.

`benchmark(f)` allows any number of calls. `pedantic` allows the number that it names, because the
work may not be repeatable: a cache fills, an iterator runs dry. Further calls take a new run of the test.
"""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable, Mapping, Sequence
from math import inf
from typing import Any

from ..kit.loop import same_arguments
from ..kit.timer import Timer

Function = Callable[..., Any]

_PROVIDERS = ("pytest_benchmark.fixture", "pytest_codspeed.plugin")


class Call:
    """The work that one run of a test offers."""

    def __init__(self, target: Function, args: Sequence[Any], kwargs: Mapping[str, Any]) -> None:
        self._loop = same_arguments(target, args, kwargs)
        self.left = inf
        """How many more calls the test allows."""
        self.cold = 0
        """How many calls the test wants made before any is timed."""
        self.without_gc = False
        self.result: Any = None
        self.seconds = 0.0
        """For each call, when last timed."""
        self.raised = False
        self.stats_read = False

    def run(self, count: int, timer: Timer) -> int:
        """Make up to `count` calls under the timer, or one indivisible round. Return how many were made."""
        before = timer.elapsed
        collecting = gc.isenabled()
        if self.without_gc:
            gc.disable()
        try:
            made = self._timed(int(min(count, self.left)), timer)
        except BaseException:
            self.raised = True
            raise
        finally:
            if self.without_gc and collecting:
                gc.enable()
        self.left -= made
        self.seconds = (timer.elapsed - before) / made / 1e9
        return made

    def warm(self, timer: Timer) -> None:
        while self.cold > 0:
            self.cold -= self.run(self.cold, timer)

    def is_faithful(self) -> bool:
        """Whether the test saw what it might have seen under the harness, so that its assertions count."""
        return self.raised or (not self.stats_read and not 0 < self.left < inf)

    def _timed(self, count: int, timer: Timer) -> int:
        timer.start()
        self.result = self._loop(count)
        timer.stop()
        return count


class Pedantic(Call):
    def __init__(
        self,
        target: Function,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
        setup: Function | None = None,
        teardown: Function | None = None,
        rounds: int = 1,
        warmup_rounds: int = 0,
        iterations: int = 1,
    ) -> None:
        counts = ((rounds, 1), (iterations, 1), (warmup_rounds, 0))
        if not all(isinstance(count, int) and count >= least for count, least in counts):
            raise ValueError("`rounds` and `iterations` must be positive integers, `warmup_rounds` 0 or more")
        if setup and iterations > 1:
            raise ValueError("`setup` allows only one of `iterations`")
        self._target, self._arguments = target, (tuple(args), kwargs or {})
        super().__init__(target, *self._arguments)
        self._setup, self._teardown, self._iterations = setup, teardown, iterations
        # With several iterations to a round, the harness makes one more call to get a result.
        self.left = (warmup_rounds + rounds) * iterations + (iterations > 1)
        self.cold = iterations if warmup_rounds else 0

    def _timed(self, count: int, timer: Timer) -> int:
        if not self._setup and not self._teardown:
            return super()._timed(count, timer)
        prepared = self._setup() if self._setup else None
        if prepared and any(self._arguments):
            raise TypeError("`args` and `kwargs` cannot be given if `setup` returns the arguments")
        args, kwargs = prepared or self._arguments
        target, calls = self._target, range(int(min(self._iterations, self.left)))
        timer.start()
        for _ in calls:
            result = target(*args, **kwargs)
        timer.stop()
        self.result = result
        if self._teardown:
            self._teardown(*args, **kwargs)
        return len(calls)


def _plain(function_to_benchmark: Function, *args: Any, **kwargs: Any) -> Call:
    return Call(function_to_benchmark, args, kwargs)


class Fixture:
    """Takes over every provider's fixture. While `serve` is None, the harness works as it does alone."""

    def __init__(self) -> None:
        self.serve: Callable[[Call], None] | None = None
        self.call: Call | None = None
        """What the running test has offered."""
        self.providers = [sys.modules[name].BenchmarkFixture for name in _PROVIDERS if name in sys.modules]
        for provider in self.providers:
            self._replace(provider, "__call__", _plain)
            self._replace(provider, "pedantic", Pedantic)
            if hasattr(provider, "_make_stats"):
                provider.stats = property(self._stats, lambda fixture, new: vars(fixture).update(stats=new))

    def _replace(self, provider: type, name: str, describe: Callable[..., Call]) -> None:
        usual = getattr(provider, name, None)

        def method(fixture: Any, /, *args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            if not self.serve and usual:
                return usual(fixture, *args, **kwargs)
            if self.call or not self.serve:
                raise RuntimeError("a test can use the benchmark fixture only once")
            call = self.call = describe(*args, **kwargs)
            call.without_gc = getattr(fixture, "_disable_gc", False)
            fixture._mode = name  # Or pytest-benchmark warns that the fixture was not used.
            self.serve(call)
            return call.result

        setattr(provider, name, method)

    def _stats(self, fixture: Any) -> Any:
        """`benchmark.stats`, made only for a test that looks at it."""
        if self.serve and self.call and vars(fixture).get("stats") is None:
            self.call.stats_read = True
            fixture._add_stats = id  # The harness is to print and save nothing.
            fixture._make_stats(1).update(self.call.seconds)
        return vars(fixture).get("stats")
