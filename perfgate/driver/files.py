"""Reading and writing whole files, with errors that people can act on."""

import os
import tempfile
from pathlib import Path

from perfgate.common.problems import error


def read(path: Path, limit_mib: int) -> bytes:
    """A file's bytes. One past the limit is refused without being read whole."""
    try:
        with path.open("rb") as file:
            data = b""
            # In pieces, because `read(n)` reserves all n bytes first.
            while piece := file.read(max(len(data), 1 << 20)):
                data += piece
                if len(data) > limit_mib << 20:
                    raise error("file.tooLarge", f"It is larger than {limit_mib} MiB. Split it.", str(path))
    except OSError as cause:
        raise error("file.unreadable", f"{cause.strerror}. Check the path.", str(path)) from None
    return data


def write(path: Path, data: bytes) -> None:
    """Write all of `data` or nothing: no reader ever sees a part, and a crash loses no earlier file."""
    try:
        if path.exists() and not path.is_file():  # a pipe or a device, such as /dev/stdout
            path.write_bytes(data)
            return
        target = Path(os.path.realpath(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as scratch:
            partial = Path(scratch, "data")
            with partial.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
    except OSError as cause:
        remedy = "Free some space, or choose a place that you may write to."
        raise error("file.unwritable", f"{cause.strerror}. {remedy}", str(path)) from None


def cache_dir() -> Path:
    """Where checkouts, builds and indexes live. Deleting it loses nothing but time."""
    import platformdirs

    return Path(os.environ.get("PERFGATE_CACHE") or platformdirs.user_cache_dir("perfgate")).resolve()
