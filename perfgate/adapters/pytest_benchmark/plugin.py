"""The pytest session of one adapter process. pytest starts and ends as usual; the test loop is ours."""

from __future__ import annotations

import gc
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from ..hosted.desk import Desk
from ..hosted.sources import relative
from . import discovery
from .collection import Collection
from .options import Options
from .running import Runner
from .serving import Sampler, check, is_discovered

if TYPE_CHECKING:
    from ..hosted.startup import Worker


def run_pytest(worker: Worker) -> None:
    if int(pytest.__version__.partition(".")[0]) < 7:
        worker.refuse(f"pytest {pytest.__version__} is too old: install pytest 7 or later.")
    with ExitStack() as stack:
        work = os.environ.get("PERFGATE_WORK") or stack.enter_context(tempfile.TemporaryDirectory())
        options, gate = Options(Path(work)), Gate(worker)
        os.dup2(worker.stderr, 2)  # Until the tests start, so that pytest can say what is wrong.
        arguments = [*options.arguments(explain=not worker.mode), *worker.args]
        status = pytest.main(arguments, plugins=[options, gate, gate.collection])
    if not gate.done:
        worker.refuse(f"pytest stopped early (exit status {int(status)}). {gate.trouble}".strip())


class Gate:
    """A pytest plugin."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._desk = Desk(worker)
        self.collection = Collection()
        self.done = False
        self.trouble = ""

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> Iterator[None]:
        os.dup2(1, 2)
        files = None
        if self._worker.mode != "--discover":
            self._desk.next()
            files = [case["input"]["file"] for case in self._desk.waiting.values() if is_discovered(case)]
        self.collection.start(session, files)
        yield
        os.dup2(self._worker.stderr, 2)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        os.dup2(1, 2)
        runner = Runner(timed=self._worker.mode == "--measure")
        session.config.pluginmanager.register(runner)
        if not runner.fixture.providers:
            self._worker.refuse("pytest has not loaded pytest-benchmark: install it beside pytest.")
        if self._worker.mode == "--discover":
            self._discover()
        elif self._worker.mode == "--measure":
            Sampler(self._desk, self.collection, runner).measure()
        else:
            check(self._desk, self.collection, runner)
        self.done = True
        gc.freeze()  # pytest collects garbage several times on its way out.
        return True

    def pytest_internalerror(self, excrepr: object) -> None:
        self.trouble = str(excrepr)

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.trouble = excinfo.exconly()

    def _discover(self) -> None:
        if problems := self.collection.problems:
            places = ", ".join(map(relative, problems))
            self._worker.refuse(
                f"{next(iter(problems.values()))}\npytest could not collect {places}.\n"
                "Fix that, or name only the benchmarks' paths in this adapter's `args`."
            )
        tests = [test for tests in self.collection.tests.values() for test in tests.values()]
        self._worker.discovered(discovery.cases(self.collection), discovery.sources(tests))
