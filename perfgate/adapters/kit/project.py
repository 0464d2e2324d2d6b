"""Importing the code under test, and saying where it came from.

Python trusts a `.pyc` file whose source has the same size and second of modification, which a quick
edit or a checkout can leave unchanged. So whatever is not installed is loaded through bytecode that
is cached by the source's content, outside the user's tree. Both sides of a comparison then start alike.
"""

from __future__ import annotations

import _imp
import marshal
import os
import sys
from _frozen_importlib_external import SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

_LIBRARY = os.path.dirname(os.__file__) + os.sep
_usual_code = SourceFileLoader.get_code


def enter_project() -> None:
    """Put the working directory and its `src/` first on the import path, and load by content."""
    root = os.getcwd()
    sys.path[:0] = [path for path in (root, os.path.join(root, "src")) if os.path.isdir(path)]
    load_by_content()


def load_by_content() -> None:
    """Patch the class itself, because editable installs and test runners make loaders of their own."""
    SourceFileLoader.get_code = _code  # type: ignore[method-assign, assignment]
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"  # For the interpreters that a workload starts.


def origins(own: tuple[str, ...] = ("__main__", "__mp_main__")) -> list[str]:
    """The file of every loaded module, but for the standard library's, perfgate's and those in `own`."""
    files = set()
    for name, module in list(sys.modules.items()):
        try:
            path = object.__getattribute__(module, "__dict__").get("__file__")  # Wakes no lazy module.
        except AttributeError:
            continue
        ours = name in own or name.startswith("_perfgate.")
        if isinstance(path, str) and not ours and not _is_standard(path) and os.path.isfile(path):
            files.add(os.path.abspath(path))
    return sorted(files)


def list_origins(listing: str) -> None:
    """Add this program's files, each ended by NUL, to a list that its parent will read."""
    files = origins(own=("sitecustomize",))
    try:
        with open(
            listing, "r+b", buffering=0, opener=lambda path, how: os.open(path, how | os.O_APPEND)
        ) as file:
            file.write(b"".join(os.fsencode(path) + b"\0" for path in files))
    except FileNotFoundError:
        pass  # This program outlived its case.


def is_library(path: str) -> bool:
    """Whether a file belongs to Python or to an installed package, and so not to the project."""
    return path.startswith(_LIBRARY) or _is_installed(path)


def _is_installed(path: str) -> bool:
    return f"{os.sep}site-packages{os.sep}" in path or f"{os.sep}dist-packages{os.sep}" in path


def _is_standard(path: str) -> bool:
    return path.startswith(_LIBRARY) and not _is_installed(path)


def _code(self: SourceFileLoader, fullname: str) -> CodeType | None:
    path = self.get_filename(fullname)
    if is_library(path) or fullname.startswith("_perfgate."):
        return _usual_code(self, fullname)
    source = self.get_data(path)
    cache = os.environ.get("PERFGATE_CACHE")
    # A subclass may compile the same source differently, as run-time type checkers do.
    if not cache or type(self) is not SourceFileLoader:
        return self.source_to_code(source, path)
    content = (_imp.source_hash(0, source) + _imp.source_hash(1, source)).hex()
    runtime = f"{sys.implementation.cache_tag}-{sys.hexversion:x}-{sys.flags.optimize}"
    cached = os.path.join(cache, "bytecode", runtime, content)
    try:
        code: CodeType = marshal.loads(self.get_data(cached))
    except (OSError, EOFError, ValueError):
        data = marshal.dumps(self.source_to_code(source, path))
        _keep(cached, data)
        code = marshal.loads(data)
    _imp._fix_co_filename(code, path)  # type: ignore[attr-defined]
    return code


def _keep(path: str, data: bytes) -> None:
    """Whole or not at all. A cache that cannot be written only costs time."""
    partial = f"{path}.{os.getpid()}"
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(partial, "wb") as file:
            file.write(data)
        os.replace(partial, path)
    except OSError:
        pass
