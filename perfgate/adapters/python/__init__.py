"""The `python` adapter: calls a function in the project's interpreter.

workload   what a case's input names, ready to call
state      whether a call changed its arguments, and which caches it filled
observe    one call, with all that it returned, printed, warned and raised
calls      repeated calls, each of which does the whole work
timing     `run.elapsed` and `run.cpu`, slice after slice
counting   the exact metrics, each case in an interpreter of its own
"""

from __future__ import annotations

from ..kit.channel import Channel, serve
from ..kit.project import enter_project, origins
from ..kit.replies import description, exact_metric, implementation, time_metric

IDENTITY = implementation("python")
CAPABILITIES = ("stream", "brief", "fixed-layout")


def main(argv: list[str]) -> None:
    """Each mode imports what it needs before the project's modules can shadow any of it."""
    if argv not in ([], ["--describe"], ["--measure"], ["--count"]):
        raise SystemExit(f"the python adapter takes no args, but was given: {' '.join(argv)}")
    channel = Channel(IDENTITY, CAPABILITIES)
    if argv == ["--describe"]:
        _describe(channel)
    elif argv == ["--measure"]:
        from .timing import Slices

        enter_project()
        serve(channel, Slices().measure)
    elif argv == ["--count"]:
        from .counting import count_here

        enter_project()
        serve(channel, count_here)
    else:
        from .observe import Observer

        enter_project()
        serve(channel, Observer().observe, origins)


def _describe(channel: Channel) -> None:
    from ..kit.machine import machine_profile, python_runtime

    metrics = [
        time_metric("run.elapsed", primary=True),
        time_metric("run.cpu"),
        exact_metric("run.peak-allocated", "B"),
        exact_metric("run.calls", "count/iteration"),
    ]
    profiles = [machine_profile(python_runtime())]
    channel.send(description(IDENTITY, CAPABILITIES, profiles, metrics, seedVariables=["PYTHONHASHSEED"]))
