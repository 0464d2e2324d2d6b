"""Which commit to try next. Pure: commits are names, and what is known of them arrives as values.

The search runs along one line of commits, from a fast one to a slow one. At a merge the line follows
the first parent that it can, so a branch counts as one step, and may then be searched as a line of its own.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Literal

Mark = Literal["good", "bad", "skipped"]
Marks = Mapping[int, Mark]
"""By position on the line. It holds both ends, and no bad position comes before a good one."""


def line_between(good: str, bad: str, parents: Mapping[str, Sequence[str]]) -> list[str]:
    """Oldest first. `parents` has the commits that descend from `good` and lead to `bad`."""
    line = [bad]
    while line[-1] != good:
        line.append(next(parent for parent in parents[line[-1]] if parent == good or parent in parents))
    return line[::-1]


def bracket(marks: Marks) -> tuple[int, int]:
    """The last good position and the first bad one."""
    good = max(position for position, mark in marks.items() if mark == "good")
    return good, min(position for position, mark in marks.items() if mark == "bad")


def next_position(marks: Marks) -> int | None:
    """The middle of the longest untried stretch in the bracket, which also leaps over broken commits."""
    good, bad = bracket(marks)
    tried = sorted(position for position in marks if good <= position <= bad)
    start, end = max(pairwise(tried), key=lambda stretch: stretch[1] - stretch[0])
    return (start + end) // 2 if end - start > 1 else None
