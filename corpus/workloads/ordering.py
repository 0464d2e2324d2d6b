"""Workloads for sorting.md. Each comparison is a function call, so `run.calls` counts them."""

import heapq
from functools import cmp_to_key

_KEY = cmp_to_key(lambda left, right: left - right)


def ascending(count: int) -> list[int]:
    return list(range(count))


def shuffled(count: int) -> list[int]:
    """The numbers below `count`, in an order that no version of `random` can change."""
    return sorted(range(count), key=lambda number: pow(number + 2, 65537, 1_000_003))


def sort_in_place(numbers: list[int]) -> list[int]:
    numbers.sort(key=_KEY)
    return numbers[:: len(numbers) // 4]


def smallest(numbers: list[int], count: int) -> list[int]:
    return heapq.nsmallest(count, numbers, key=_KEY)


def by_length(words: list[str]) -> list[str]:
    return sorted(words, key=len)
