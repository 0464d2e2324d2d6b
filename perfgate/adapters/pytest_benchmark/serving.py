"""The correctness phase, and slices served from inside the running test.

A timed test waits inside `benchmark(...)` and answers slice after slice. A full request that follows
brief ones ends the case: its reply is held back while the test goes on with the last timed result, so
that a failed assertion can take the measurement's place.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from time import perf_counter_ns
from typing import TYPE_CHECKING

import pytest

from ..hosted.desk import Desk, rejected, skipped
from ..hosted.sources import ROOT, files_that_embed
from ..hosted.startup import own_garbage
from ..kit.replies import CaseError, failure, measured
from ..kit.timer import Timer
from .discovery import sources

if TYPE_CHECKING:
    from ..kit.replies import Document
    from .collection import Collection, Test
    from .fixture import Call
    from .running import Runner

_UNUSED = "the test never calls the benchmark fixture"
_PATIENCE_NS = 3_000_000
"""A slice ends early once untimed work (`setup`, new runs of the test) exceeds this and its timed work."""


def check(desk: Desk, collection: Collection, runner: Runner) -> None:
    """Run each test with one call of its benchmark."""
    while desk.next():
        found = list(_found(desk, collection, list(desk.waiting.values())))
        tests = [test for _, test in found]
        files = sources(tests)
        for (case, test), following in zip(found, [*tests[1:], None]):
            desk.announce(case)
            desk.answer(case, _checked(runner, test, following, files))


def _checked(runner: Runner, test: Test, following: Test | None, files: set[str]) -> Document:
    embedded: list[str] = []

    def once(call: Call) -> None:
        embedded[:] = files_that_embed(lambda: call.run(1, Timer()), files)

    observation = runner.run(test, once, following)
    call = runner.fixture.call
    if observation["status"] == "rejected" and call and not call.is_faithful():
        # It may count on all of its rounds, or on real statistics. The harness itself decides.
        observation = runner.run(test, None, following)
    if observation["status"] == "ok" and (not call or call.raised):
        return skipped("the benchmarked call raises, so there is nothing to time" if call else _UNUSED)
    return {**observation, "embeddedIn": embedded} if embedded else observation


def _found(desk: Desk, collection: Collection, cases: list[Document]) -> Iterator[tuple[Document, Test]]:
    """Each case with its test. One that has none is answered."""
    for case in cases:
        if not is_discovered(case):
            desk.answer(case, failure(CaseError("this adapter runs only the cases that it discovers")))
        elif test := collection.find(case["input"]):
            yield case, test
        else:
            desk.answer(case, _absence(collection, Path(ROOT, case["input"]["file"])))


def is_discovered(case: Document) -> bool:
    locator = case["input"]
    return isinstance(locator, dict) and all(isinstance(locator.get(key), str) for key in ("file", "test"))


def _absence(collection: Collection, file: Path) -> Document:
    for place in (file, *file.parents):
        if place in collection.problems:
            return rejected("collect", "pytest.collectionFailed", collection.problems[place])
        if place in collection.skips:
            return skipped(collection.skips[place])
    message = "pytest collects no such test here; a test's ID must be the same in every run"
    return rejected("collect", "pytest.notCollected", message)


class _Slice:
    """One request's warm-up and timed calls, which may take several runs of the test."""

    def __init__(self, case: Document, timer: Timer) -> None:
        self.case = case
        self.made = 0
        self._timer = timer
        self._warming = case["measurement"].get("warmupIterations", 0) > 0
        self._restart()

    def advance(self, call: Call, spare: Timer) -> bool:
        """Make calls until the slice is complete, which is returned, or the test allows no more."""
        call.warm(spare)
        while call.left > 0:
            wanted = self.case["measurement"]["warmupIterations" if self._warming else "iterations"]
            self.made += call.run(wanted - self.made, self._timer)
            timed = self._timer.elapsed + self._timer.discounted
            if self.made >= wanted or perf_counter_ns() - self._began - timed > max(_PATIENCE_NS, timed):
                if not self._warming:
                    return True
                self._warming = False
                self._restart()
        return False

    def _restart(self) -> None:
        self.made = 0
        self._timer.reset()
        self._began = perf_counter_ns()


class Sampler:
    def __init__(self, desk: Desk, collection: Collection, runner: Runner) -> None:
        self._desk, self._collection, self._runner = desk, collection, runner
        self._timer, self._spare = Timer(), Timer()
        self._controls = self._timer.qualify()
        self._id = ""
        self._slice: _Slice | None = None
        self._briefed = False
        self._held: Document | None = None

    def measure(self) -> None:
        while first := self._desk.next():
            for case, test in _found(self._desk, self._collection, [first]):
                if case["id"] != self._id:
                    self._id, self._briefed = case["id"], False
                    self._desk.announce(case)
                self._run(test)

    def _run(self, test: Test) -> None:
        outcome = self._runner.run(test, self._serve, None)
        call = self._runner.fixture.call
        case = self._desk.waiting.get(self._id)
        held, self._held = self._held, None
        if not case:
            # Slow calls come with no brief slice, so no reply was held back. The run must still not pass.
            if call and outcome["status"] == "rejected" and call.is_faithful():
                pytest.exit(
                    f"{self._id} failed after its timed calls: {outcome['diagnostics'][0]['message']}"
                )
            return
        if not call:
            self._answer(case, skipped(_UNUSED) if outcome["status"] == "ok" else outcome)
        elif call.raised:
            hidden = rejected("call", "pytest.failed", "the timed call raised an exception")
            self._answer(case, hidden if outcome["status"] == "ok" else outcome)
        elif outcome["status"] == "rejected" and call.is_faithful():
            self._answer(case, outcome)
        elif held:
            self._answer(case, held)

    @own_garbage()
    def _serve(self, call: Call) -> None:
        """Inside the test. A plugin that repeats the test may come back here with a reply still held."""
        while not self._held and (case := self._desk.next()) and case["id"] == self._id:
            self._slice = self._slice or _Slice(case, self._timer)
            if not self._slice.advance(call, self._spare):
                return
            observation = self._measured(self._slice)
            if "brief" in case or not self._briefed:
                self._answer(case, observation)
            else:
                self._held = observation
                return
        if not call.seconds and call.left > 0:
            call.run(1, self._spare)  # The test still needs a result.

    def _measured(self, done: _Slice) -> Document:
        try:
            observation = measured(done.case, self._timer.totals(), done.made)
        except CaseError as error:
            return failure(error)
        if "brief" not in done.case:
            observation["evidence"] = {
                **self._timer.evidence(),
                "calls": done.made,
                "controls": self._controls,
            }
        return observation

    def _answer(self, case: Document, observation: Document) -> None:
        self._slice, self._briefed = None, "brief" in case
        self._desk.answer(case, observation)
