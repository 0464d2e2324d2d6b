"""The `pytest-benchmark` adapter: the project's own pytest, with the `benchmark` fixture taken over.

options       the project's pytest options that a gate cannot keep
collection    finding tests, no sooner than they are needed, and naming them alike in every process
discovery     the cases, and the files that the base takes from the head
fixture       `benchmark(...)` and `benchmark.pedantic(...)` as calls that can be made on demand
running       one run of a test, and its outcome as an observation
serving       the correctness phase, and slices from inside the running test
plugin        the pytest session that holds these together
"""

from __future__ import annotations

import gc

from ..hosted.startup import Worker
from ..kit.project import enter_project

_CHECKS = (
    "Each test runs with its fixtures and its own assertions. The assertions are checked again after "
    "the timed calls, unless they may depend on the number of calls or on the time."
)


def main(argv: list[str]) -> None:
    worker = Worker("pytest-benchmark", argv)
    if worker.mode == "--describe":
        worker.describe(("run.elapsed", "run.cpu"), _CHECKS)
        return
    enter_project()
    gc.disable()  # Importing pytest makes many objects and no garbage.
    worker.require("pytest", "pytest and pytest-benchmark")
    from .plugin import run_pytest

    gc.freeze()
    gc.enable()
    run_pytest(worker)
