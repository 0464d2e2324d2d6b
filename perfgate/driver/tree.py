"""A source tree's identity: each file's path and git blob ID, whether or not git is there.

In a repository the files are those that git tracks or would add. What runs leave behind (reports,
requests, logs) is no part of it, so running twice gives one identity.
"""

import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from perfgate.common.record import sha256
from perfgate.driver.git import ask_git, git

_BY_PRODUCTS = re.compile(
    r"(^|/)(__pycache__|node_modules|\.git|\.\w+_cache|\.benchmarks|\.partial-\w+)(/|$)|\.(log|pyc)$"
)
_OWN_MESSAGE = re.compile(rb'"(requestDigest|performanceProfiles|schemaVersion)"\s*:')


class Tree(NamedTuple):
    top: Path
    """The repository, or the project where there is none."""
    root: Path
    """The project."""
    files: dict[str, str]
    """By path from `top`."""

    @property
    def prefix(self) -> str:
        """What turns a path from the root into one from the top."""
        return "" if self.root == self.top else self.root.relative_to(self.top).as_posix() + "/"

    @property
    def digest(self) -> str:
        return sha256(b"".join(os.fsencode(f"{path}\0{blob}\0") for path, blob in sorted(self.files.items())))


def blob_id(path: Path) -> str | None:
    """None if there is no such file."""
    if path.is_symlink():
        target = os.fsencode(path.readlink())
        return hashlib.sha1(b"blob %d\0%s" % (len(target), target)).hexdigest()
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.sha1(b"blob %d\0" % path.stat().st_size)).hexdigest()


def is_own_message(path: Path) -> bool:
    """Whether a file is a request, a reply or a report."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(1 << 16).lstrip(b"\xef\xbb\xbf \t\r\n")
    return start.startswith(b"{") and (start.startswith(b'{"cases":') or bool(_OWN_MESSAGE.search(start)))


def in_environment(path: Path, top: Path) -> bool:
    """Whether a path under `top` belongs to installed dependencies, not to the project."""
    return any(
        each.name in ("site-packages", "node_modules") or (each / "pyvenv.cfg").exists()
        for each in (path, *path.parents)
        if top in each.parents
    )


def commit_files(top: Path, commit: str) -> dict[str, str]:
    entries = (entry.split("\t", 1) for entry in git(top, "ls-tree", "-rz", commit).split("\0") if entry)
    return {path: details.split()[2] for details, path in entries}


def read_tree(root: Path, reports: Path) -> Tree:
    found = ask_git(root, "rev-parse", "--show-toplevel")
    top = Path(found).resolve() if found else root
    files: dict[str, str] = {}
    if found and (top == root or ask_git(root, "check-ignore", "-q", ".") is None):
        listing = git(top, "ls-files", "-zt", "--stage", "--modified", "--others", "--exclude-standard")
        others, edited = [], []
        for entry in filter(None, listing.split("\0")):
            if entry[0] == "?":
                others.append(entry[2:])
            else:
                details, path = entry.split("\t", 1)
                files[path] = details.split()[2]
                edited += [path] * (entry[0] in "CM")
        for path in edited:
            if (top / path).is_dir() and not (top / path).is_symlink():  # a submodule
                files[path] = read_tree(top / path, reports).digest
            elif blob := blob_id(top / path):
                files[path] = blob
            else:
                files.pop(path, None)
    else:
        top, others = root, list(_walk(root, reports))
    environments = tuple(path.removesuffix("pyvenv.cfg") for path in others if path.endswith("/pyvenv.cfg"))
    for name in others:
        if (
            _BY_PRODUCTS.search(name)
            or name.startswith(environments)
            or (file := top / name).is_relative_to(reports)
        ):
            continue
        try:
            if not is_own_message(file) and file.lstat().st_size and (blob := blob_id(file)):
                files[name] = blob
        except (
            FileNotFoundError,
            PermissionError,
        ):  # another job's passing file, or one that no adapter can read
            continue
    return Tree(top, root, files)


def _walk(root: Path, reports: Path) -> Iterator[str]:
    for folder, folders, names in os.walk(root):
        here = Path(folder)
        if here != root and (here == reports or {"pyvenv.cfg", "CACHEDIR.TAG"} & {*names}):
            folders.clear()
            continue
        folders[:] = [name for name in folders if not name.startswith(".") and not _BY_PRODUCTS.search(name)]
        yield from ((here / name).relative_to(root).as_posix() for name in names)
