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
from perfgate.report.replay import replay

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


def check_name(path: Path, data: bytes) -> None:
    """A file that is named by a digest must have that digest."""
    if NAME.fullmatch(path.name) and path.name != name_for(data):
        message = "Its bytes do not have the digest in its name: it was edited or damaged. Restore it."
        raise error("archive.altered", message, str(path))


def read(path: Path) -> bytes:
    data = files.read(path, LIMIT_MIB)
    check_name(path, data)
    return data


def load(path: Path) -> Report:
    """A report as it stands, for people to look at."""
    return decode(read(path), str(path))


def load_evidence(path: Path) -> Report:
    """A report that something will rest on: it has a receipt, and it replays."""
    return replay(read(path), str(path))
