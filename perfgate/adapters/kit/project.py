"""Importing this checkout's code, here and in any Python that a workload starts, and saying where from."""

from __future__ import annotations

import os
import sys

from .bytecode import is_standard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

_ROOT = os.getcwd()
_HOOK = os.path.join(os.path.dirname(os.path.abspath(__file__)), "hook")


def enter_project() -> None:
    """Put the working directory and its `src/` first on the import path."""
    sys.path[:0] = [path for path in (_ROOT, os.path.join(_ROOT, "src")) if os.path.isdir(path)]
    os.environ["PYTHONPATH"] = python_path(_ROOT, os.environ.get("PYTHONPATH"))


def python_path(root: str, inherited: str | None) -> str:
    """`PYTHONPATH` for children, so that an editable install of another checkout cannot stand in.

    The root is on it only if it can be installed: elsewhere it would just shadow the standard library.
    """
    installable = any(os.path.isfile(os.path.join(root, name)) for name in ("pyproject.toml", "setup.py"))
    source = os.path.join(root, "src")
    paths = [_HOOK, root if installable else "", source if os.path.isdir(source) else "", inherited]
    return os.pathsep.join(filter(None, paths))


def origins() -> list[str]:
    """Where the code in this process came from."""
    return traced(_module_files(own=("__main__", "__mp_main__")))


def traced(files: Collection[str]) -> list[str]:
    """The files, and the sources of those that were installed."""
    from .installed import sources

    return sorted({*files, *sources(files, _ROOT)})


def _module_files(own: tuple[str, ...]) -> set[str]:
    """The file of every loaded module, but for the standard library's, perfgate's and those in `own`."""
    files = set()
    for name, module in list(sys.modules.items()):
        try:
            path = object.__getattribute__(module, "__dict__").get("__file__")  # Wakes no lazy module.
        except AttributeError:
            continue
        ours = name in own or name == "sitecustomize" or name.startswith("_perfgate")
        if isinstance(path, str) and not ours and not is_standard(path) and os.path.isfile(path):
            files.add(os.path.abspath(path))
    return files


def list_origins(listing: str) -> None:
    """Add this program's files, each ended by NUL, to a list that the adapter will read."""
    try:
        descriptor = os.open(listing, os.O_WRONLY | os.O_APPEND)
    except FileNotFoundError:
        return  # This program outlived its case.
    with os.fdopen(descriptor, "wb") as file:
        file.write(b"".join(os.fsencode(path) + b"\0" for path in _module_files(own=())))
