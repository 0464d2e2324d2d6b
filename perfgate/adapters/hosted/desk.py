"""The driver's requests as a queue of cases. A reply goes out when its last case has been answered."""

from __future__ import annotations

import os

from ..kit.project import origins
from ..kit.replies import scrub

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..kit.replies import Document
    from .startup import Worker


class Desk:
    def __init__(self, worker: Worker) -> None:
        self._channel = worker.channel
        self._listing = None
        if not worker.mode:
            from tempfile import NamedTemporaryFile

            # The Python processes that a benchmark starts list their files here.
            self._listing = NamedTemporaryFile(buffering=0)  # noqa: SIM115
            os.environ["PERFGATE_ORIGINS"] = self._listing.name
        self._process = os.getpid()
        self._request: Document = {}
        self._answers: Document = {}
        self._inputs: Document = {}
        self.waiting: dict[str, Document] = {}
        """The unanswered cases of the open request, by ID. Each has its `input`, even if it came brief."""
        self.executed: set[str] = set()
        """Files that code was run from, but for this process's modules."""

    def next(self) -> Document | None:
        """The first unanswered case, after waiting for a request if need be. None once the driver is done."""
        while not self.waiting:
            request = self._channel.request()
            if request is None:
                return None
            self._request, self._answers = request, {}
            for case in request["cases"]:
                if "brief" not in case:
                    self._inputs[case["id"]] = case.get("input")
                case["input"] = self._inputs.get(case["id"])
                self.waiting[case["id"]] = case
            if not self.waiting:
                self._channel.reply(request, {})
        return next(iter(self.waiting.values()))

    def announce(self, case: Document) -> None:
        self._channel.progress(case["id"])

    def answer(self, case: Document, observation: Document) -> None:
        if os.getpid() != self._process:
            os._exit(0)  # A workload forked, and its child came back here: only one may answer.
        self._answers[case["id"]] = observation
        del self.waiting[case["id"]]
        if not self.waiting:
            self._channel.reply(self._request, self._answers, self._origins())

    def _origins(self) -> list[str]:
        if not self._listing:
            return []
        self.executed.update(map(os.fsdecode, self._listing.read().split(b"\0")[:-1]))
        return [*origins(), *self.executed]


def rejected(phase: str, code: str, message: str) -> Document:
    """The observation of a benchmark that failed."""
    return {"status": "rejected", "diagnostics": [{"phase": phase, "code": code, "message": scrub(message)}]}


def skipped(reason: str) -> Document:
    return {"status": "skipped", "detail": scrub(reason)}
