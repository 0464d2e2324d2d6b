"""Workloads for sqlite.md."""

import sqlite3


def shop(orders: int, indexed: bool = False) -> sqlite3.Connection:
    database = sqlite3.connect(":memory:")
    database.execute("create table orders (id integer primary key, customer integer, cents integer)")
    load(database, orders)
    if indexed:
        database.execute("create index by_customer on orders (customer)")
    return database


def load(database: sqlite3.Connection, count: int) -> int:
    """Order N belongs to customer N modulo 5,000, and costs N cents."""
    numbers = range(1, count + 1)
    with database:
        return database.executemany(
            "insert into orders values (?, ? % 5000, ?)", zip(numbers, numbers, numbers, strict=True)
        ).rowcount


def spent(database: sqlite3.Connection, customer: int) -> list[int]:
    query = "select count(*), sum(cents) from orders where customer = ?"
    return list(database.execute(query, (customer,)).fetchone())
