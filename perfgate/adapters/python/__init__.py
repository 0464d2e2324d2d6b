"""The `python` adapter: calls a function in the project's interpreter.

workload      what a case's input names, ready to call
state         whether a call changed its arguments, and which caches it filled
observe       one call, with all that it returned, printed, warned and raised
calls         repeated calls, each of which does the whole work
timing        `run.elapsed` and `run.cpu`, slice after slice
apart         starts an interpreter (`--count`) for one exact metric of one case
counting      `run.calls` and `run.peak-allocated`, in that interpreter
instructions  `run.instructions`, in that interpreter under Valgrind
"""

from __future__ import annotations

import atexit
import os
import sys

from ..kit.channel import Channel, serve
from ..kit.project import enter_project, origins
from ..kit.replies import exact_metric, implementation

IDENTITY = implementation("python")
CAPABILITIES = ("stream", "brief", "fixed-layout", "level-paths", "randomness")


def main(argv: list[str]) -> None:
    """Each mode imports what it needs before the project's modules can shadow any of it."""
    if argv not in ([], ["--describe"], ["--measure"], ["--count"]):
        raise SystemExit(f"the python adapter takes no args, but was given: {' '.join(argv)}")
    channel = Channel(IDENTITY, CAPABILITIES)
    if argv == ["--describe"]:
        _describe(channel)
    elif argv == ["--measure"]:
        from .timing import Slices

        slices = Slices()
        enter_project()
        serve(channel, slices.measure)
    elif argv == ["--count"]:
        from .counting import count_here

        enter_project()
        serve(channel, count_here)
    else:
        from .observe import Observer

        enter_project()
        serve(channel, Observer().observe, origins)
    # A usual exit would wait for any thread that a workload left running, and free each object in turn.
    atexit._run_exitfuncs()
    os._exit(0)


def _describe(channel: Channel) -> None:
    from ..kit.describing import describe
    from ..kit.machine import python_runtime
    from ..kit.valgrind import checksum

    counts = [exact_metric("run.peak-allocated", "B"), exact_metric("run.calls", "count/iteration")]
    build = f"{python_runtime()}.{sys.version_info.micro} {checksum(sys.version)}"
    channel.send(describe(IDENTITY, CAPABILITIES, python_runtime(), build, counts))
