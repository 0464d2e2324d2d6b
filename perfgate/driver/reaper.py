"""Ends every process that a run started, even one that left its group, and even if the driver is killed.

Each carries the run's mark in its environment. A watcher holds one end of a pipe; when the driver
dies the pipe closes, and the watcher runs this file.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress


def sweep(mark: str) -> None:
    import psutil

    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if mark in process.environ():
                for child in process.children(recursive=True):
                    with suppress(psutil.Error):
                        child.kill()
                os.killpg(os.getpgid(process.pid), signal.SIGKILL)


@contextmanager
def reaping() -> Iterator[str]:
    """The name of an environment variable. No process that has it outlives this block."""
    mark = f"PERFGATE_RUN_{os.urandom(6).hex()}"
    with subprocess.Popen(
        ["/bin/sh", "-c", 'read -r _; exec "$@"', "sh", sys.executable, "-P", __file__, mark],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as watcher:
        try:
            yield mark
        finally:
            sweep(mark)
            watcher.kill()


if __name__ == "__main__":
    sweep(sys.argv[1])
