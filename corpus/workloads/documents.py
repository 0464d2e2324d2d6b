"""Workloads for json.md."""

import json
from collections.abc import Iterable


def order(number: int) -> dict:
    return {"id": number, "customer": f"Zoë {number % 7}", "lines": [{"sku": "A-1", "cents": number}] * 2}


def orders(count: int) -> str:
    return json.dumps([order(number) for number in range(1, count + 1)])


def order_lines(count: int) -> tuple[str, ...]:
    return tuple(json.dumps(order(number)) for number in range(1, count + 1))


def last_order(document: str) -> dict:
    return json.loads(document)[-1]


def total_cents(lines: Iterable[str]) -> int:
    return sum(item["cents"] for line in lines for item in json.loads(line)["lines"])
