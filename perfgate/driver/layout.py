"""Starting processes without address randomisation, on systems that allow it (Linux `personality`)."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_QUERY = ctypes.c_ulong(0xFFFFFFFF)
_ADDR_NO_RANDOMIZE = 0x0040000


@contextmanager
def fixed_layout(wanted: bool) -> Iterator[bool]:
    """Whether processes that this thread starts inside the block get the same addresses every time."""
    personality = (
        getattr(ctypes.CDLL(None), "personality", None) if wanted and sys.platform == "linux" else None
    )
    before = personality(_QUERY) if personality else -1
    if not personality or before == -1 or personality(ctypes.c_ulong(before | _ADDR_NO_RANDOMIZE)) == -1:
        yield False
        return
    try:
        yield True
    finally:
        personality(ctypes.c_ulong(before))
