"""Sharing the archive through a git branch.

A report is named by its content, so two archives merge by union and never conflict. A job adds what
the branch lacks on top of its tip and pushes without force. If another job was quicker the push is
refused, and the job builds on the new tip. Only git's object store and one private ref are written.
"""

import os
import random
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from filelock import FileLock

from perfgate.common.problems import PerfgateError, Problem, error
from perfgate.driver import archive, files
from perfgate.driver.git import ask_git, git
from perfgate.report.codec import decode

_REF = "refs/perfgate/archive"
_MARKER = "PERFGATE-ARCHIVE.md"
_ABOUT = "`perfgate sync` keeps this branch. Each report is named by the SHA-256 of its bytes.\n"
_BATCH_BYTES = 8 << 20
_REFUSALS = 3
"""A push that fails this often on one tip is not losing a race."""


class Synced(NamedTuple):
    sent: int
    received: int
    left_out: tuple[Problem, ...]


class _Blob(NamedTuple):
    id: str
    size: int


class _Branch:
    """One project's reports on a remote branch, as of the last `fetch`."""

    def __init__(self, root: Path, remote: str, name: str) -> None:
        self.root, self.remote, self.name = root, remote, name
        self.ref = f"refs/heads/{name}"
        self.folder = "reports/" + quote(os.fsencode(git(root, "rev-parse", "--show-prefix")))
        self.tip: str | None = None
        self.blobs: dict[str, _Blob] = {}

    def path_of(self, name: str) -> str:
        """Reports are spread over 256 folders, so that a commit rewrites little of the tree."""
        return f"{self.folder}{name[:2]}/{name}"

    def fetch(self) -> None:
        self.tip, self.blobs = None, {}
        if self.ref not in self._reach("ls-remote", "--", self.remote, self.ref).split():
            return
        only_this = ("--refmap=", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
        self._reach(
            "fetch", *only_this, "--no-filter", "--no-auto-gc", "--", self.remote, f"+{self.ref}:{_REF}"
        )
        self.tip = git(self.root, "rev-parse", _REF)
        top = git(self.root, "ls-tree", "--full-tree", "--name-only", self.tip).splitlines()
        if top and _MARKER not in top:
            raise _foreign(self.name)
        listing = git(self.root, "ls-tree", "--full-tree", "-r", "-l", "-z", self.tip, self.folder)
        for entry in filter(None, listing.split("\0")):
            facts, _, path = entry.partition("\t")
            _, kind, blob, size = facts.split()
            name = path.rpartition("/")[2]
            if kind == "blob" and archive.NAME.fullmatch(name) and path == self.path_of(name):
                self.blobs[name] = _Blob(blob, int(size))

    def lacks(self, name: str, blob: str) -> bool:
        return name not in self.blobs or self.blobs[name].id != blob

    def read(self, names: list[str]) -> Iterator[tuple[str, bytes]]:
        """The files' bytes, holding only a batch of them at a time."""
        batches: dict[int, list[str]] = {}
        total = 0
        for name in names:
            total += self.blobs[name].size
            batches.setdefault(total // _BATCH_BYTES, []).append(name)
        for batch in batches.values():
            wanted = "".join(f"{self.blobs[name].id}\n" for name in batch).encode()
            output = os.fsencode(git(self.root, "cat-file", "--batch=", stdin=wanted))
            start = 1  # Each file comes after an empty header line, and before a line end.
            for name in batch:
                yield name, output[start : start + self.blobs[name].size]
                start += self.blobs[name].size + 2

    def push(self, blobs: dict[str, str]) -> None:
        """Add files to the fetched tip. `fast-import` needs no index, and applies no filter."""
        committer = ask_git(self.root, "-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT")
        subject = f"Archive reports: {len(blobs)} new [skip ci]"
        lines = [
            f"commit {_REF}",
            f"committer {committer or f'perfgate <perfgate@perfgate.invalid> {int(time.time())} +0000'}",
            f"data {len(subject)}\n{subject}",
            *([f"from {self.tip}"] if self.tip else []),
            f"M 100644 inline {_MARKER}\ndata {len(_ABOUT)}\n{_ABOUT}",
        ]
        lines[-1] += "".join(f"M 100644 {blob} {self.path_of(name)}\n" for name, blob in blobs.items())
        git(self.root, "fast-import", "--quiet", "--force", stdin=os.fsencode("\n".join(lines)))
        self._reach(
            "push", "--no-follow-tags", "--recurse-submodules=no", "--", self.remote, f"{_REF}:{self.ref}"
        )

    def _reach(self, *args: str) -> str:
        try:
            return git(self.root, *args)
        except PerfgateError as failure:
            remedy = "Check --remote and its permissions; a job that may only read needs --no-push."
            raise error("sync.refused", f"{failure.problems[0].message}\n{remedy}") from None


def sync(root: Path, reports: Path, remote: str, name: str, *, pull: bool, push: bool) -> Synced:
    """Give the branch the reports that it lacks, and the archive those that it lacks."""
    store = root / git(root, "rev-parse", "--git-common-dir")
    if ask_git(root, "check-ref-format", f"refs/heads/{name}") is None:
        raise error("sync.badBranch", f'"{name}" is not a name that git allows. Choose another --branch.')
    if ask_git(root, "symbolic-ref", "HEAD") == f"refs/heads/{name}":
        raise _foreign(name)
    left_out: list[Problem] = []
    with FileLock(store / "perfgate-sync.lock"):
        branch = _Branch(root, remote, name)
        branch.fetch()
        held = _blob_ids(root, [path for path in archive.archived(reports) if _readable(path)])
        received = _receive(branch, reports, held, left_out) if pull else set()
        new = [
            path
            for path in archive.archived(reports)
            if push and path.name not in received and branch.lacks(path.name, held.get(path.name, ""))
        ]
        sent = _send(branch, new, left_out)
    return Synced(sent, len(received), tuple(left_out))


def _foreign(name: str) -> PerfgateError:
    return error("sync.badBranch", f'"{name}" holds other work. Give the archive a --branch of its own.')


def _readable(path: Path) -> bool:
    return path.is_file() and os.access(path, os.R_OK)


def _blob_ids(root: Path, paths: list[Path], *options: str) -> dict[str, str]:
    listed = b"".join(os.fsencode(path.absolute()) + b"\n" for path in paths)
    ids = git(root, "hash-object", *options, "--no-filters", "--stdin-paths", stdin=listed).split()
    return {path.name: blob for path, blob in zip(paths, ids, strict=True)}


def _receive(branch: _Branch, reports: Path, held: dict[str, str], left_out: list[Problem]) -> set[str]:
    """Store the branch's sound reports that are missing here, or damaged here."""
    wanted = []
    for name, blob in branch.blobs.items():
        if blob.size > archive.LIMIT_MIB << 20:
            message = f"It is larger than {archive.LIMIT_MIB} MiB. Remove it from the branch."
            left_out += error("file.tooLarge", message, f"{branch.name}:{branch.path_of(name)}").problems
        elif held.get(name) != blob.id:
            wanted.append(name)
    received = set()
    for name, data in branch.read(wanted):
        place = f"{branch.name}:{branch.path_of(name)}"
        try:
            if archive.name_for(data) != name:
                remedy = "A sync from a clone that has the sound report repairs it."
                raise error(
                    "archive.altered", f"Its bytes do not have the digest in its name. {remedy}", place
                )
            decode(data, place)
        except PerfgateError as damage:
            left_out += damage.problems
            continue
        files.write(reports / name, data)
        received.add(name)
    return received


def _send(branch: _Branch, paths: list[Path], left_out: list[Problem]) -> int:
    """Push the sound reports among `paths`, for as long as refusals come from other jobs' progress."""
    sound = []
    for path in paths:
        try:
            archive.load(path)
            sound.append(path)
        except PerfgateError as damage:
            left_out += damage.problems
    blobs = _blob_ids(branch.root, sound, "-w")
    refusals = 0
    while blobs := {name: blob for name, blob in blobs.items() if branch.lacks(name, blob)}:
        started, tip = time.monotonic(), branch.tip
        try:
            branch.push(blobs)
            return len(blobs)
        except PerfgateError:
            time.sleep(random.uniform(0, min(2 * (time.monotonic() - started), 5)))
            branch.fetch()
            refusals = refusals + 1 if branch.tip == tip else 0
            if refusals == _REFUSALS:
                raise
    return 0
