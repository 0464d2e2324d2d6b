"""The correctness phase: one call, with all that it returned, printed, warned and raised."""

from __future__ import annotations

import io
import sys
import warnings

from ..kit.replies import scrub
from ..kit.values import LARGEST, encode, stream
from .workload import Workload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..kit.replies import Document


class _Sink(io.RawIOBase):
    """Keeps the start of what is written. Native code that asks for its descriptor gets the null device."""

    def __init__(self, name: str, descriptor: int) -> None:
        self.data = bytearray()
        self.name = f"<{name}>"
        self._descriptor = descriptor

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def close(self) -> None:
        """Stay open for the next case."""

    def write(self, data: Any) -> int:
        if len(self.data) <= LARGEST:
            self.data += data
        return len(data)


class Observer:
    def __init__(self) -> None:
        """Streams are replaced before any import, so that a logger made at import writes to them too."""
        self._sinks = {"stdout": _Sink("stdout", 1), "stderr": _Sink("stderr", 2)}
        for name, sink in self._sinks.items():
            setattr(sys, name, io.TextIOWrapper(sink, "utf-8", "backslashreplace", write_through=True))

    def observe(self, case: Document) -> Document:
        workload = Workload(case)
        args, kwargs = workload.arguments()
        for sink in self._sinks.values():
            sink.data.clear()
        workload.reseed()
        warned: dict[tuple[str, str], None] = {}
        with warnings.catch_warnings():
            warnings.simplefilter("always")
            warnings.filterwarnings("ignore", category=ResourceWarning)  # These follow the collector.
            warnings.showwarning = lambda message, category, *_, **__: warned.setdefault(
                (category.__name__, str(message))
            )
            try:
                result, _ = workload.call(args, kwargs)
            except MemoryError:
                raise  # An interruption, which must satisfy no expectation.
            except (Exception, SystemExit) as error:
                diagnostics = [_diagnostic(type(error).__name__, str(error))]
                observation = {"status": "rejected", "diagnostics": diagnostics}
            else:
                observation = {"status": "ok", "value": encode(result), "diagnostics": []}
        streams = {name: stream(sink.data) for name, sink in self._sinks.items()}
        return {**observation, **streams, "warnings": [_diagnostic(*warning) for warning in warned]}


def _diagnostic(code: str, message: str) -> Document:
    return {"phase": "call", "code": code, "message": scrub(message)}
