"""The archive: a directory of immutable reports, each named by the SHA-256 of all its bytes.

A name is a claim about content, so writers never collide and any edit shows.
"""

import re
from pathlib import Path

from perfgate.common.problems import error
from perfgate.common.record import sha256
from perfgate.driver import files
from perfgate.report.codec import decode, encode
from perfgate.report.model import Report

LIMIT_MIB = 512
NAME = re.compile(r"[0-9a-f]{64}\.json")


def name_for(data: bytes) -> str:
    return f"{sha256(data)}.json"


def store(directory: Path, report: Report) -> Path:
    data = encode(report)
    path = directory / name_for(data)
    files.write(path, data)
    return path


def archived(directory: Path) -> list[Path]:
    """The archive's reports, by name. A directory that does not exist is an empty archive."""
    if not directory.exists():
        return []
    return [directory / name for name in sorted(p.name for p in directory.iterdir()) if NAME.fullmatch(name)]


def read(path: Path) -> bytes:
    """A report's bytes. If the file is named by a digest, they must have that digest."""
    data = files.read(path, LIMIT_MIB)
    if NAME.fullmatch(path.name) and path.name != name_for(data):
        message = "Its bytes do not have the digest in its name: it was edited or damaged. Restore it."
        raise error("archive.altered", message, str(path))
    return data


def load(path: Path) -> Report:
    """A report as it stands, for people to look at."""
    return decode(read(path), str(path))
