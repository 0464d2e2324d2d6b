"""The `command` adapter: runs any program, with no shell.

    program       what a case's input names: the file, its arguments and its environment
    runner        one run: what it printed, how it ended and how long it took
    observe       the correctness phase, and the files that it ran
    memory        one run's own peak resident memory
    instructions  one run under Valgrind
    measuring     slices of runs, and the controls

It does not offer `fixed-layout`: one frozen layout would be a lasting bias between two native builds.
"""

from __future__ import annotations

from ..kit.channel import Channel, serve
from ..kit.replies import implementation

IDENTITY = implementation("command")
CAPABILITIES = ("stream", "brief", "level-paths")


def main(argv: list[str]) -> None:
    if argv not in ([], ["--describe"], ["--measure"]):
        raise SystemExit(f"the command adapter takes no args, but was given: {' '.join(argv)}")
    channel = Channel(IDENTITY, CAPABILITIES)
    if argv == ["--describe"]:
        from ..kit.describing import describe

        memory = {"id": "run.peak-rss", "unit": "B"}
        channel.send(describe(IDENTITY, CAPABILITIES, "command", "command", [memory]))
    elif argv == ["--measure"]:
        from .measuring import Slices

        serve(channel, Slices().measure)
    else:
        from ..kit.project import traced
        from .observe import Observer

        observer = Observer()
        serve(channel, observer.observe, lambda: traced(observer.origins))
