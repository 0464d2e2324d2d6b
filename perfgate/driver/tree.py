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
SUBMODULE = "160000"
"""The mode that git lists one with."""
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
        each.name in ("site-packages", "node_modules") or os.path.lexists(each / "pyvenv.cfg")
        for each in (path, *path.parents)
        if top in each.parents
    )


def has_repository(folder: Path) -> bool:
    return os.path.lexists(folder / ".git")


def commit_files(top: Path, commit: str) -> dict[str, str]:
    """A submodule stands for its own files, if it is checked out and has the commit."""
    files: dict[str, str] = {}
    for entry in filter(None, git(top, "ls-tree", "-rz", commit).split("\0")):
        details, path = entry.split("\t", 1)
        mode, _, blob = details.split()
        if mode == SUBMODULE and has_repository(top / path) and has_commit(top / path, blob):
            files |= {f"{path}/{name}": each for name, each in commit_files(top / path, blob).items()}
        else:
            files[path] = blob
    return files


def has_commit(repository: Path, commit: str) -> bool:
    return ask_git(repository, "cat-file", "-e", commit) is not None


def read_tree(root: Path, reports: Path) -> Tree:
    found = ask_git(root, "rev-parse", "--show-toplevel")
    top = Path(found).resolve() if found else root
    files: dict[str, str] = {}
    if found and (top == root or ask_git(root, "check-ignore", "-q", ".") is None):
        listing = git(top, "ls-files", "-zt", "--stage", "--modified", "--others", "--exclude-standard")
        others, edited, submodules = [], set(), set()
        for entry in filter(None, listing.split("\0")):
            if entry[0] == "?":
                others.append(entry[2:])
            else:
                details, path = entry.split("\t", 1)
                _, mode, files[path], _ = details.split()
                if mode == SUBMODULE and has_repository(top / path):
                    submodules.add(path)
                elif entry[0] in "CM":
                    edited.add(path)
        for path in edited:
            if blob := blob_id(top / path):
                files[path] = blob
            else:
                del files[path]
        for path in submodules:
            del files[path]
            files |= {f"{path}/{name}": blob for name, blob in read_tree(top / path, reports).files.items()}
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
        except (FileNotFoundError, PermissionError):
            continue  # another job's passing file, or one that no adapter can read
    return Tree(top, root, files)


def _walk(root: Path, reports: Path) -> Iterator[str]:
    for folder, folders, names in os.walk(root):
        here = Path(folder)
        if here != root and (here == reports or {"pyvenv.cfg", "CACHEDIR.TAG"} & {*names}):
            folders.clear()
            continue
        folders[:] = [name for name in folders if not name.startswith(".") and not _BY_PRODUCTS.search(name)]
        yield from ((here / name).relative_to(root).as_posix() for name in names)
