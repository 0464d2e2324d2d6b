"""The protocol's pipes, where no workload can reach them.

A `Channel` keeps private copies of descriptors 0, 1 and 2, which children do not inherit, and points
the public ones at the null device. What a workload prints or reads then cannot corrupt a reply,
imitate a progress line or fill the driver's buffer. A crash is still told on the real stderr.
"""

from __future__ import annotations

import faulthandler
import json
import os
import sys

from .processor import wait_on
from .replies import FORMAT_VERSION, failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from types import TracebackType

    from .replies import Document

_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode
_decode = json.JSONDecoder().decode


class Channel:
    """Make one for each process, before any code under test is imported."""

    def __init__(self, implementation: dict[str, str], capabilities: Sequence[str] = ()) -> None:
        self._envelope = {
            "formatVersion": FORMAT_VERSION,
            "implementation": implementation,
            "capabilities": list(capabilities),
        }
        self._requests = os.fdopen(os.dup(0), "rb")
        self._processor = os.environ.pop("PERFGATE_PROCESSOR", "")
        self._replies = os.dup(1)
        self._log = os.dup(2)
        null = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):
            os.dup2(null, descriptor)
        os.close(null)
        faulthandler.enable(self._log)
        sys.excepthook = self._crashed

    def request(self) -> Document | None:
        """The next request, or None once the driver has closed the pipe."""
        line = wait_on(self._processor, self._requests.readline)
        return _decode(line.decode()) if line else None

    def reply(self, request: Document, observations: Document, origins: Iterable[str] = ()) -> None:
        """Answer a request. `observations` is keyed by case ID."""
        reply = {**self._envelope, "requestDigest": request["requestDigest"], "observations": observations}
        if origins:
            reply["origins"] = sorted(set(origins))
        self.send(reply)

    def send(self, document: Document) -> None:
        """Write any document: a description or a discovery."""
        _write(self._replies, _encode(document) + "\n")

    def progress(self, case_id: str) -> None:
        """Name the case about to run, which also restarts the driver's deadline."""
        _write(self._log, f"perfgate-case: {case_id}\n")

    def log(self, text: str) -> None:
        """Free text for the driver's stderr, whose end is shown if this process fails."""
        _write(self._log, "".join(f"  {line}\n" for line in text.splitlines()))

    def _crashed(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        import traceback

        self.log("".join(traceback.format_exception(kind, error, trace)))


def serve(
    channel: Channel,
    observe: Callable[[Document], Document],
    origins: Callable[[], Iterable[str]] = tuple,
) -> None:
    """Answer every request with `observe(case)` for each case. An exception is that case's `error`."""
    process = os.getpid()
    while (request := channel.request()) is not None:
        observations = {}
        for case in request["cases"]:
            if "brief" not in case:
                channel.progress(case["id"])
            try:
                observations[case["id"]] = observe(case)
            except (Exception, SystemExit) as error:
                observations[case["id"]] = failure(error)
            if os.getpid() != process:
                os._exit(0)  # A workload forked, and its child came back here: only one may answer.
        channel.reply(request, observations, origins())


def _write(descriptor: int, text: str) -> None:
    data = text.encode(errors="backslashreplace")
    while data:
        data = data[os.write(descriptor, data) :]
