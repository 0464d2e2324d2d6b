"""Reading and writing whole files, with errors that people can act on."""

import os
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from perfgate.common.problems import error

_PARTIAL, _ABANDONED_SECONDS = ".partial-perfgate_", 600
_CACHE_TAGS = {".gitignore": b"*\n", "CACHEDIR.TAG": b"Signature: 8a477f597d28d172789f06886806bc55\n"}
"""With these, a cache inside a project, as some CI services want it, is no part of its sources."""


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
        _clear_abandoned(target.parent)
        partial = target.with_name(_PARTIAL + os.urandom(8).hex())
        try:
            with partial.open("xb") as file:
                with suppress(OSError):  # a private file stays private
                    partial.chmod(target.stat().st_mode & 0o777)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        except BaseException:
            partial.unlink(missing_ok=True)
            raise
    except OSError as cause:
        remedy = "Free some space, or choose a place that you may write to."
        raise error("file.unwritable", f"{cause.strerror}. {remedy}", str(path)) from None


@cache
def _clear_abandoned(folder: Path) -> None:
    """Delete what writers left when they were killed. Once is enough, and keeps many writes linear."""
    for partial in folder.glob(f"{_PARTIAL}*"):
        with suppress(OSError):
            if time.time() - partial.lstat().st_mtime > _ABANDONED_SECONDS:
                partial.unlink()


def cache_dir() -> Path:
    """Where checkouts, builds and indexes live. Deleting it loses nothing but time."""
    folder = Path(os.environ.get("PERFGATE_CACHE") or _default_cache()).resolve()
    if not _usable(folder):
        remedy = "Free some space, or set PERFGATE_CACHE to a folder that you may write to."
        raise error("cache.unwritable", f"The cache cannot be written. {remedy}", str(folder))
    if all(path.name in _CACHE_TAGS for path in folder.iterdir()):  # new, and not a folder of the user's
        for name, content in _CACHE_TAGS.items():
            (folder / name).write_bytes(content)
    return folder


def _usable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        return os.access(folder, os.R_OK | os.W_OK | os.X_OK)
    return False


def _default_cache() -> Path:
    """The user's cache folder or, for a user with no home to write to (as in containers), a temporary one."""
    import platformdirs

    if (usual := Path(platformdirs.user_cache_dir("perfgate"))).is_absolute() and _usable(usual):
        return usual
    import tempfile

    spare = Path(tempfile.gettempdir(), f"perfgate-{os.getuid()}")
    spare.mkdir(mode=0o700, exist_ok=True)
    if (status := spare.lstat()).st_uid != os.getuid() or status.st_mode & 0o022:  # code is run from it
        message = "Another user could change this cache. Set PERFGATE_CACHE to a folder of your own."
        raise error("cache.foreign", message, str(spare))
    return spare
