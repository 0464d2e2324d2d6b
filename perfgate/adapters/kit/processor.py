"""Starting both sides' slices on one processor.

Left alone, the sides may run on different processors. On a virtual machine that can make rounds several
times noisier, and alternating slices do not cancel it. So a worker waits for its request on the
processor that the driver names, and wakes there. It is free again before any workload runs: pinned for good,
code that stopped using its threads would look no slower.
"""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def wait_on(processor: str, wait: Callable[[], bytes]) -> bytes:
    """With no processor named, or one that this thread may not use, it waits where it is."""
    if not processor or int(processor) not in (allowed := os.sched_getaffinity(0)):
        return wait()
    try:
        os.sched_setaffinity(0, (int(processor),))
    except OSError:  # A sandbox may forbid it.
        return wait()
    try:
        return wait()
    finally:
        os.sched_setaffinity(0, allowed)
