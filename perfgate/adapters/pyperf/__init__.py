"""The `pyperf` adapter: each script runs in this process, with its `Runner` taken over.

scripts    which scripts the configuration names, and running one
tasks      a `Runner` that hands each benchmark to the adapter
serving    discovery, the correctness phase, and slices from inside the script's own call
"""

from __future__ import annotations

from ..hosted.startup import Worker
from ..kit.project import enter_project

_CHECKS = (
    "There are no expected results. Each benchmark runs once, and fails only if it or its script "
    "raises an exception, or its command exits with an error."
)


def main(argv: list[str]) -> None:
    worker = Worker("pyperf", argv)
    if worker.mode == "--describe":
        worker.describe(("run.elapsed",), _CHECKS)
        return
    enter_project()
    worker.require("pyperf", "pyperf")
    from .serving import Server, discover

    if worker.mode == "--discover":
        discover(worker)
    else:
        Server(worker).serve()
