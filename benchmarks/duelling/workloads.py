"""Eleven workloads, from microseconds to milliseconds a call. Each does its work REPEATS times.

The duel copies this file into a scratch project. 21 repeats in place of 20 are exactly 5% more work.
"""

import hashlib
import heapq
import json
import random
import re
import sqlite3
import zlib
from collections import Counter
from fractions import Fraction

REPEATS = 20

_RANDOM = random.Random(1)
NUMBERS = [_RANDOM.randrange(10**6) for _ in range(400)]
WORDS = ["".join(_RANDOM.choices("etaoinshr", k=_RANDOM.randint(2, 7))) for _ in range(150)]
TEXT = " ".join(WORDS)
DOCUMENT = json.dumps([{"id": n, "name": w, "tags": [w, n / 7]} for n, w in enumerate(WORDS[:40])])
PATTERN = re.compile(r"\b(\w)\w*\1\b")
DATABASE = sqlite3.connect(":memory:")
DATABASE.execute("create table t(n, w)")
DATABASE.executemany("insert into t values (?, ?)", zip(NUMBERS, WORDS, strict=False))


class Point:
    def __init__(self, x, y):
        self.x, self.y = x, y

    def plus(self, other):
        return Point(self.x + other.x, self.y + other.y)


def parse_json():
    for _ in range(REPEATS):
        size = len(json.loads(DOCUMENT))
    return size


def match_regex():
    for _ in range(REPEATS):
        found = PATTERN.findall(TEXT)
    return len(found)


def tokenize():
    for _ in range(REPEATS):
        tokens = len(re.findall(r"[a-z]+", TEXT.lower()))
    return tokens


def sort_numbers():
    for _ in range(REPEATS):
        least = sorted(NUMBERS)[0]
    return least


def count_words():
    for _ in range(REPEATS):
        distinct = len(Counter(TEXT.split()))
    return distinct


def query_sqlite():
    for _ in range(REPEATS):
        rows = DATABASE.execute("select count(*) from t where n % 3 = 0 and w > 'h'").fetchone()
    return rows[0]


def compress():
    for _ in range(REPEATS):
        size = len(zlib.compress(TEXT.encode(), 6))
    return size


def make_objects():
    for _ in range(REPEATS):
        total = Point(0, 0)
        for number in NUMBERS[:60]:
            total = total.plus(Point(number, 1))
    return total.y


def add_fractions():
    for _ in range(REPEATS):
        total = sum(Fraction(1, n) for n in range(1, 90))
    return float(total)


def hash_bytes():
    for _ in range(REPEATS):
        digest = hashlib.sha256(DOCUMENT.encode()).hexdigest()
    return digest


def use_heap():
    for _ in range(REPEATS):
        largest = heapq.nlargest(10, NUMBERS, key=lambda number: number % 1000)
    return largest[0]


ALL = (
    *(parse_json, match_regex, tokenize, sort_numbers, count_words, query_sqlite),
    *(compress, make_objects, add_fractions, hash_bytes, use_heap),
)
