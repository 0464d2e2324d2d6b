"""One child process group, under a deadline, an output cap and a memory limit."""

import math
import os
import re
import resource
import select
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from perfgate.driver.reaper import watch
from perfgate.protocol.messages import PROGRESS
from perfgate.protocol.replies import Breach

_TAIL_BYTES, _TAIL_LINES = 4000, 15
_MEMORY_EVERY = 0.1
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024
_PROGRESS_LINE = re.compile(b"(?m)^" + re.escape(PROGRESS) + b"(.*?)\r?\n")


class Guard(NamedTuple):
    seconds: float = math.inf
    memory_mib: float = math.inf
    output_mib: float = math.inf


class Process:
    """Use it as a context manager: leaving the block ends the whole group."""

    def __init__(
        self, argv: Sequence[str], cwd: Path, env: Mapping[str, str], *, merged: bool = False
    ) -> None:
        """With `merged`, stdout is a log like stderr."""
        (stdin, self._stdin), (self._stdout, stdout), (self._stderr, stderr) = os.pipe(), os.pipe(), os.pipe()
        self._open = {self._stdin, self._stdout, self._stderr}
        try:
            self._child = subprocess.Popen(
                argv,
                cwd=cwd,
                env=env,
                stdin=stdin,
                stdout=stderr if merged else stdout,
                stderr=stderr,
                start_new_session=True,
            )
        except (OSError, ValueError) as cause:
            self._close(*self._open)
            reason = cause.strerror if isinstance(cause, OSError) else cause
            raise Breach(
                "adapter.notStarted", f"{argv[0]} does not start: {reason}. Check its path."
            ) from None
        finally:
            for end in (stdin, stdout, stderr):
                os.close(end)
        self.pid = self._child.pid
        watch(self.pid, live=True)
        self._poll = select.poll()
        for end in self._open:
            os.set_blocking(end, False)
        self._poll.register(self._stdout, select.POLLIN)
        self._poll.register(self._stderr, select.POLLIN)
        self._output, self._log = bytearray(), b""
        self._peak_bytes = self._logged = 0
        self._memory_due = time.monotonic() + _MEMORY_EVERY / 2
        self._waiting: set[str] = set()
        self.running: Sequence[str] = ()
        """The case that the adapter last announced, or else all that it was sent."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._child.returncode is None:
            self.signal(signal.SIGKILL)
            watch(self.pid, live=False)
            self._child.wait()
        self._close(*self._open)

    def signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, number)

    def ask(self, line: bytes, cases: Sequence[str], guard: Guard) -> bytes:
        """Send one line, and return the line that answers it."""
        self._pump(line, cases, guard, last=False)
        if b"\n" not in self._output:
            self._check_exit(guard)
        answer = bytes(self._output)
        self._output.clear()
        return answer

    def hang_up(self) -> None:
        self._close(self._stdin)

    def finish(self, data: bytes, cases: Sequence[str], guard: Guard) -> bytes:
        """Send `data`, close stdin, wait for a clean exit and return stdout."""
        self._pump(data, cases, guard, last=True)
        self._check_exit(guard)
        return bytes(self._output)

    def log_tail(self) -> str:
        lines = _PROGRESS_LINE.sub(b"", self._log).decode(errors="replace").strip().splitlines()
        cut = len(self._log) == _TAIL_BYTES and len(lines) > 1  # the first line may be a part of one
        return "\n".join(lines[cut:][-_TAIL_LINES:])

    def _pump(self, data: bytes, cases: Sequence[str], guard: Guard, *, last: bool) -> None:
        self.running, self._waiting, self._logged = cases, set(cases), 0
        unsent = self._send(memoryview(data), last)
        deadline, nap = time.monotonic() + guard.seconds, 0.0001
        while True:
            ready = self._poll.poll(20 if len(self._open - {self._stdin}) else 0)
            for end, _ in ready:
                if end == self._stdin:
                    unsent = self._send(unsent, last)
                elif not (chunk := os.read(end, 1 << 16)):
                    self._close(end)
                elif end == self._stdout:
                    self._output += chunk
                    if not last and b"\n" in chunk:
                        return
                elif self._note(chunk):
                    deadline = time.monotonic() + guard.seconds
            if max(len(self._output), self._logged) > guard.output_mib * (1 << 20):
                stream = "stderr" if self._logged > len(self._output) else "stdout"
                message = (
                    f"It wrote over {guard.output_mib:g} MiB to {stream}. Write less, or raise outputMib."
                )
                raise Breach("limit.output", message, self.running, interrupted=True)
            if self._stdout not in self._open or len(ready) < 2:
                exited = self._child.returncode is not None
                if exited and not ready:  # all that it wrote has been read
                    return
                if not exited and not self._reap() and not self._open - {self._stdin}:
                    time.sleep(nap := min(nap * 1.5, 0.02))
            self._check_limits(deadline, guard)

    def _send(self, unsent: memoryview, last: bool) -> memoryview:
        if self._stdin not in self._open:
            return unsent
        try:
            unsent = unsent[os.write(self._stdin, unsent) :]
        except BlockingIOError:
            pass
        except BrokenPipeError:  # its exit status or its reply will say why
            unsent, last = unsent[:0], True
        if unsent:
            self._poll.register(self._stdin, select.POLLOUT)
        elif last:
            self._close(self._stdin)
        else:
            with suppress(KeyError):
                self._poll.unregister(self._stdin)
        return unsent

    def _note(self, chunk: bytes) -> bool:
        """Keep the end of stderr, and say whether the adapter announced a further case."""
        self._logged += len(chunk)
        fresh = self._log[self._log.rfind(b"\n") + 1 :] + chunk
        self._log = (self._log + chunk)[-_TAIL_BYTES:]
        names = (name.decode(errors="replace") for name in _PROGRESS_LINE.findall(fresh))
        announced = [name for name in names if name in self._waiting]
        if announced:
            self._waiting.difference_update(announced)
            self.running = announced[-1:]
        return bool(announced)

    def _reap(self) -> bool:
        pid, status, usage = os.wait4(self.pid, os.WNOHANG)
        if pid:
            self._child.returncode = os.waitstatus_to_exitcode(status)
            self.signal(signal.SIGKILL)  # whatever it left behind
            watch(self.pid, live=False)
            # A child starts with its parent's peak, so only a higher one is its own.
            if usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss:
                self._peak_bytes = usage.ru_maxrss * _RSS_UNIT
        return bool(pid)

    def _check_limits(self, deadline: float, guard: Guard) -> None:
        now = time.monotonic()
        if now > deadline:
            message = f"It did not finish within {guard.seconds:g} s. If it is only slow, raise --timeout."
            raise Breach("limit.timeout", message, self.running, interrupted=True)
        if now > self._memory_due and self._child.returncode is None and math.isfinite(guard.memory_mib):
            self._memory_due = now + _MEMORY_EVERY
            self._check_memory(_tree_bytes(self.pid), guard)

    def _check_memory(self, used: int, guard: Guard) -> None:
        if used > guard.memory_mib * (1 << 20):
            message = f"It used more than {guard.memory_mib:g} MiB of memory. Use less, or raise memoryMib."
            raise Breach("limit.memory", message, self.running, interrupted=True)

    def _check_exit(self, guard: Guard) -> None:
        self._check_memory(self._peak_bytes, guard)
        status = self._child.returncode
        if status < 0:
            message = f"It was killed by signal {-status} ({signal.strsignal(-status)})."
            raise Breach("adapter.killed", message, self.running, interrupted=True)
        if status:
            raise Breach("adapter.exitStatus", f"It exited with status {status}.", self.running)

    def _close(self, *ends: int) -> None:
        for end in self._open.intersection(ends):
            self._open.remove(end)
            with suppress(KeyError, AttributeError):
                self._poll.unregister(end)
            os.close(end)


def _tree_bytes(pid: int) -> int:
    import psutil

    total = 0
    with suppress(psutil.Error):
        leader = psutil.Process(pid)
        for process in (leader, *leader.children(recursive=True)):
            with suppress(psutil.Error):
                total += process.memory_info().rss
    return total
