"""The readings of a whole archive, cached in one file so that only new reports are parsed.

The reports are the only truth. A cache that is missing, damaged, unwritable or from another version costs
time and nothing else; it is replaced whole, so any number of processes may share it.
"""

import os
import zlib
from array import array
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from perfgate.common.problems import PerfgateError, Problem, error
from perfgate.common.record import sha256
from perfgate.driver import archive, files
from perfgate.history.readings import Label, Run, readings_of, run_of
from perfgate.history.views import ReportView
from perfgate.report.codec import decode_as, malformed
from perfgate.version import VERSION


class Entry(msgspec.Struct, frozen=True):
    stamp: tuple[int, int, int]
    """The file's size and times. If they change, it is read again."""
    run: Run
    labels: memoryview
    """For each reading, the number of its label (unsigned int)."""
    figures: memoryview
    """For each reading, its FIGURES (double)."""


class Index(NamedTuple):
    labels: list[Label]
    entries: list[Entry]
    problems: list[Problem]
    """One for each file that is left out."""


def read_view(path: Path) -> ReportView:
    return decode_as(ReportView, archive.read(path), str(path))


def refreshed(directory: Path) -> Index:
    cache = _cache_of(directory)
    labels, cached = _load(cache) if cache else ([], [])
    numbers = {label: number for number, label in enumerate(labels)}
    known = {entry.run.name: entry for entry in cached}
    problems: list[Problem] = []
    entries, changed = [], False
    for path in archive.archived(directory):
        try:
            entry = _entry(path, known.get(path.stem), numbers)
        except PerfgateError as cause:
            problems += cause.problems
            continue
        changed |= entry is not known.get(path.stem)
        entries.append(entry)
    remedy = "Only files named by their SHA-256 are in the archive. Rename it, or move it elsewhere."
    problems += (
        Problem(code="history.unnamed", message=remedy, path=str(path))
        for path in sorted(directory.glob("*.json"))
        if not archive.NAME.fullmatch(path.name)
    )
    if cache and (changed or len(entries) != len(cached)):
        data = bytearray(4)
        msgspec.msgpack.Encoder().encode_into((list(numbers), entries), data, 4)
        data[:4] = _seal(memoryview(data)[4:])
        with suppress(PerfgateError):
            files.write(cache, data)  # type: ignore[arg-type]
    return Index(list(numbers), entries, problems)


def _cache_of(directory: Path) -> Path | None:
    with suppress(PerfgateError):
        return files.cache_dir() / "history" / sha256(os.fsencode(directory.resolve()))[:32]
    return None


def _seal(body: memoryview) -> bytes:
    return zlib.crc32(body, zlib.crc32(VERSION.encode())).to_bytes(4)


def _load(cache: Path) -> tuple[list[Label], list[Entry]]:
    with suppress(OSError, msgspec.DecodeError):
        data = memoryview(cache.read_bytes())
        if data[:4] == _seal(data[4:]):
            return msgspec.msgpack.decode(data[4:], type=tuple[list[Label], list[Entry]])
    return [], []


def _entry(path: Path, known: Entry | None, numbers: dict[Label, int]) -> Entry:
    stamp = (0, 0, 0)
    with suppress(OSError):  # Reading it names the cause.
        status = path.stat()
        stamp = (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    if known and known.stamp == stamp:
        return known
    report = read_view(path)
    if report.receipt is None:
        raise error("history.interrupted", "The run was interrupted, so it has no receipt.", str(path))
    labels, figures = array("I"), array("d")
    try:
        run = run_of(path.stem, report)
        for label, reading in readings_of(report):
            labels.append(numbers.setdefault(label, len(numbers)))
            figures.extend(reading)
    except ValueError as cause:
        raise malformed(f"It holds a value that no run gives ({cause})", str(path)) from None
    return Entry(stamp, run, memoryview(labels.tobytes()), memoryview(figures.tobytes()))
