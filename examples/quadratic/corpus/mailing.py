"""Workloads for contacts.md."""

from contacts import unique


def addresses(people: int) -> list[str]:
    """Everyone signed up twice."""
    return [f"user{number:04}@example.org" for number in range(people)] * 2


def count_unique(listed: list[str]) -> int:
    return len(unique(listed))
