"""Room on the interpreter's stack, so that a workload's time does not depend on how deep it was called.

CPython 3.11 and later keep frames in 16 KiB chunks, and map and unmap one whenever a call crosses a
chunk's end. A hot call at that depth can make a workload several times slower, and any harmless edit
that resizes a frame moves the spot. One oversized frame makes the interpreter take a 1 MiB chunk
instead, of which half stays free: enough for a few thousand frames.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def with_stack_room(work: Callable[[], None]) -> None:
    work()


with_stack_room.__code__ = with_stack_room.__code__.replace(co_stacksize=1 << 16)
