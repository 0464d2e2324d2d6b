"""What a person sees while a run goes on: a bar on a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from perfgate.common.problems import printable

_QUIET_SECONDS = 5


@contextmanager
def shown_progress() -> Iterator[Callable[[str, int, int], None]]:
    if not sys.stderr.isatty():
        due = time.monotonic() + _QUIET_SECONDS

        def log(phase: str, done: int, total: int) -> None:
            nonlocal due
            if time.monotonic() > due:
                due = time.monotonic() + _QUIET_SECONDS
                print(
                    printable(phase) + f": {done} of {total} done" * (total > 1), file=sys.stderr, flush=True
                )

        yield log
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    # Redrawn only when told, because a thread that redraws would disturb the slices.
    with Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
        task = bar.add_task("Reading the suites", total=1)
        yield lambda phase, done, total: bar.update(
            task, description=printable(phase), completed=done, total=total, refresh=True
        )
