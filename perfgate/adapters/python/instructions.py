"""Instructions of the calls alone, counted from inside Callgrind.

Callgrind is told to write out its count whenever a little-used C function is entered. Calling that
function on either side of the workload leaves start-up, imports and setup out.
"""

from __future__ import annotations

import os
from resource import RUSAGE_CHILDREN, getrusage

from ..kit.replies import CaseError
from ..kit.valgrind import own_dump
from .counting import Counter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..kit.replies import Document
    from .calls import Calls

MARK = "sched_get_priority_max"
ALLOCATOR = {"PYTHONMALLOC": "malloc"}
"""What Python's own allocator costs can move by more than 1% with a longer path or an unused function."""
FREE_LISTS = "glibc.malloc.tcache_count=65535"
"""With this, malloc too keeps small blocks on lists, where each costs the same wherever it lies."""
OPTIONS = f"--dump-before={MARK}", "--toggle-collect=_int_malloc", "--collect-atstart=yes"
"""A search for a block that is on no list is left out: its length depends on all that start-up freed."""

_ENOUGH = 5_000_000
_MOST_REPEATS, _MOST_FRESH_REPEATS = 2000, 20


class InstructionCounter(Counter):
    scope = "all threads in user space, during the calls"

    def __init__(self) -> None:
        super().__init__()
        self._mark = getattr(os, MARK)
        self._directory = os.environ["PERFGATE_COUNTS"]
        self._children = self._dumps = 0
        self._overhead = 0
        for _ in range(10):  # Until the interpreter has specialised the marks' own code.
            self._empty()
        self._overhead = self._empty()

    def start(self) -> None:
        self._new_counts()
        # A large request makes malloc merge its small free blocks, and so forget their order.
        bytearray(1 << 15)
        self._children = getrusage(RUSAGE_CHILDREN).ru_minflt
        self._mark(0)

    def stop(self) -> None:
        self._mark(0)
        if getrusage(RUSAGE_CHILDREN).ru_minflt != self._children:
            raise CaseError(
                "run.instructions would miss this workload's child processes; use the command adapter"
            )
        self.total += max(sum(self._new_counts()[1:]) - self._overhead, 0)

    def count(self, calls: Calls, warmup: int, iterations: int) -> Document:
        """A short call is repeated, so that the interpreter has settled and the marks' own cost vanishes."""
        calls.run(1, self)
        repeats = min(_ENOUGH // max(self.total, 1), _MOST_FRESH_REPEATS if calls.fresh else _MOST_REPEATS)
        made = max(iterations, repeats)
        counted = super().count(calls, max(warmup - 1, repeats), made)
        return {**counted, "total": counted["total"] * iterations / made}

    def controls(self) -> tuple[Document, bool]:
        """Nothing costs next to nothing, and each further thousand items of a sum cost the same."""
        empty = self._empty()
        sums = [self._reading(f"lambda: sum(range({thousands}000))") for thousands in (1, 2, 3)]
        first, second = sums[1] - sums[0], sums[2] - sums[1]
        right = empty < first / 50 and first > 10_000 and abs(second - first) < first / 20
        return {"empty": empty, "marks": self._overhead, "sumsOf1000To3000Items": sums}, right

    def _new_counts(self) -> list[int]:
        """By number, because the order of a directory listing would leave its mark on the heap."""
        counts = []
        while (count := own_dump(self._directory, self._dumps + 1)) is not None:
            counts.append(count)
            self._dumps += 1
        return counts

    def _empty(self) -> int:
        self.reset()
        self.start()
        self.stop()
        return self.total
