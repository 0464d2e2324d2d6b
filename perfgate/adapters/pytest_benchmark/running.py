"""One run of a test, through pytest's own protocol, and its outcome as an observation."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import pytest

from ..hosted.desk import rejected, skipped
from ..hosted.startup import seed_random
from ..kit.replies import told
from .fixture import Call, Fixture

if TYPE_CHECKING:
    from ..kit.replies import Document
    from .collection import Test


class Runner:
    """A pytest plugin."""

    def __init__(self, *, timed: bool) -> None:
        self.fixture = Fixture()
        self._timed = timed
        self._runs: Counter[str] = Counter()
        self._observation: Document = {}
        self._error: BaseException | None = None

    def run(self, test: Test, serve: Callable[[Call], None] | None, following: Test | None) -> Document:
        """The fixtures that `following` needs stay alive; in a timed process, all but the test's own do."""
        item = test.item
        self._observation = {"status": "ok"}
        self.fixture.serve = serve
        self._runs[test.name] += 1
        seed_random(f"{os.environ.get('PYTHONHASHSEED')} {test.name} {self._runs[test.name]}")
        kept = item.parent if self._timed else following and following.item
        item.ihook.pytest_runtest_protocol(item=item, nextitem=kept)
        return self._observation

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Iterator[None]:
        self.fixture.call = None
        # What was kept for a next test that was not yet known. The correctness phase has checked this.
        try:
            item.session._setupstate.teardown_exact(item)
        except (Exception, pytest.fail.Exception):
            pass
        yield

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_set_timer(self) -> bool | None:
        """A timed test lasts as long as the driver keeps it, and the driver has a deadline of its own."""
        return True if self._timed else None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[Any]) -> Iterator[None]:
        self._error = call.excinfo.value if call.excinfo else None
        outcome: Any = yield
        report = outcome.get_result()
        if report.failed:
            report.perfgate_message = self._told(report)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed and self._observation["status"] != "rejected":
            message = getattr(report, "perfgate_message", None) or report.longreprtext
            self._observation = rejected(report.when or "call", "pytest.failed", message)
        elif report.skipped and self._observation["status"] == "ok" and not hasattr(report, "context"):
            self._observation = skipped(_reason(report))

    def _told(self, report: pytest.TestReport) -> str:
        if isinstance(self._error, pytest.FixtureLookupError):
            return f"fixture {self._error.argname!r} not found"
        return told(self._error) if self._error else report.longreprtext


def _reason(report: pytest.TestReport) -> str:
    if hasattr(report, "wasxfail"):
        return f"expected to fail: {report.wasxfail}".rstrip(": ")
    reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longreprtext
    return reason.removeprefix("Skipped: ") or "skipped"
