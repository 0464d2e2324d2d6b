"""A different heap for every round, and the same one for both sides of it.

Where CPython's allocator happens to stand can change a workload's time by 10%, and an unrelated edit
can move it there for good: address randomisation does not touch it. Ballast of a random size turns
that lasting bias into noise between rounds, which the statistics account for.
"""

import os
from _random import Random

_POOL, _ARENA, _LARGEST_SMALL = 16 << 10, 1 << 20, 512
_HEADER = b"".__sizeof__()
_HOLE, _HOLES = 2 << 10, 300
_COMMON_SIZES, _GAP_POOLS = range(48, 144, 16), 16
_LARGEST_LEARNED = 31 << 20
_MOST_FILLS = 16
"""Each keeps about 2 MiB, and a suite may import a module for each of a thousand cases."""
_ballast: list[object] = []
_fillers: list[object] = []


def settle_malloc() -> None:
    """Put glibc's malloc where a long-lived process has it, and where no edit can move it further.

    It hands freed memory back to the system until it has seen one large block freed. So one temporary
    buffer in an unrelated import can make `zlib.compress` six times faster, and hide any slowdown.
    """
    bytes(_LARGEST_LEARNED)  # Never touched, so it costs no memory.


def shift_heap() -> None:
    """Move each size class within its pool, the pools within their arena, and malloc's own heap."""
    settle_malloc()
    draw = _dice().random
    spans = [(size, _POOL) for size in range(48, _LARGEST_SMALL, 16)] + [(_LARGEST_SMALL, _ARENA)]
    for size, span in spans:
        _ballast.append([bytes(size - _HEADER) for _ in range(int(draw() * span / size))])
    _ballast.append([bytes(_LARGEST_SMALL + int(draw() * (64 << 10))) for _ in range(4)])
    # Holes, so that the distances between later blocks vary too: at some, `memcpy` is several times slower.
    pairs = [(bytes(int(_HOLE * (1 + 7 * draw()))), bytes(_HOLE)) for _ in range(_HOLES)]
    _ballast.append([wall for _, wall in pairs])


def fill_gaps() -> None:
    """After imports, whose garbage leaves gaps among the small blocks that an edit may fill on one side."""
    if len(_fillers) >= _MOST_FILLS * len(_COMMON_SIZES):
        return
    draw = _dice().random
    for size in _COMMON_SIZES:
        blocks = int((_GAP_POOLS + draw()) * _POOL / size)
        _fillers.append(tuple(bytes(size - _HEADER) for _ in range(blocks)))


def _dice() -> Random:
    seed = os.environ.get("PYTHONHASHSEED", "")
    return Random(int(seed) if seed.isdigit() else 0)
