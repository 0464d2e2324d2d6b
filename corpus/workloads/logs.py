"""Workloads for regex.md and compression.md."""

import gzip
import io
import re
import zlib
from collections import Counter

_REQUEST = re.compile(r'(?m)^\S+ - - \[[^]]+\] "[A-Z]+ \S+ HTTP/[\d.]+" (\d{3}) \d+$')


def access_log(lines: int) -> str:
    """Every tenth request is a 404, and every hundredth, from the first, a 500."""
    return "".join(
        f"192.0.2.{n % 251} - - [10/Oct/2025:13:{n // 60 % 60:02}:{n % 60:02} +0000] "
        f'"GET /items/{n * 7919 % 10007} HTTP/1.1" {_status(n)} {n * 31 % 5000}\n'
        for n in range(1, lines + 1)
    )


def _status(number: int) -> int:
    return 404 if number % 10 == 0 else 500 if number % 100 == 1 else 200


def count_statuses(log: str) -> dict[str, int]:
    return dict(Counter(_REQUEST.findall(log)))


def matches(pattern: str, text: str) -> bool:
    return re.fullmatch(pattern, text) is not None


def log_bytes(lines: int) -> bytes:
    return access_log(lines).encode()


def gzipped_log(lines: int) -> bytes:
    return gzip.compress(log_bytes(lines), mtime=0)


def shrinks_to_a_third(data: bytes) -> bool:
    return len(zlib.compress(data, 9)) * 3 < len(data)


def count_lines_whole(packed: bytes) -> int:
    return gzip.decompress(packed).count(b"\n")


def count_lines_streaming(packed: bytes) -> int:
    with gzip.open(io.BytesIO(packed)) as file:
        return sum(piece.count(b"\n") for piece in iter(lambda: file.read(1 << 15), b""))
