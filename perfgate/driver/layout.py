"""Where a round's processes lie in memory and which processor they start on, as far as Linux lets us say."""

import ctypes
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_QUERY = ctypes.c_ulong(0xFFFFFFFF)
_ADDR_NO_RANDOMIZE = 0x0040000


def _linux_call(name: str) -> Callable[..., int] | None:
    return getattr(ctypes.CDLL(None), name, None) if sys.platform == "linux" else None


def shared_processor() -> str:
    """The one that the system chose for this thread, so probably not a busy one. Empty if unknown."""
    current = _linux_call("sched_getcpu")
    return str(number) if current and (number := current()) >= 0 else ""


@contextmanager
def fixed_layout(wanted: bool) -> Iterator[bool]:
    """Whether processes that this thread starts inside the block get the same addresses every time."""
    personality = _linux_call("personality") if wanted else None
    before = personality(_QUERY) if personality else -1
    if not personality or before == -1 or personality(ctypes.c_ulong(before | _ADDR_NO_RANDOMIZE)) == -1:
        yield False
        return
    try:
        yield True
    finally:
        personality(ctypes.c_ulong(before))
