"""Other versions of the project, laid out in the cache. The user's tree, index and refs are only read."""

import os
import shlex
import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from perfgate.common.problems import error
from perfgate.common.record import sha256
from perfgate.driver.files import cache_dir, write
from perfgate.driver.git import ask_git, git
from perfgate.driver.reaper import guest_mark, hold, locked
from perfgate.driver.tree import (
    SUBMODULE,
    Tree,
    commit_files,
    has_commit,
    has_repository,
    in_environment,
    read_tree,
)
from perfgate.version import VERSION

_KEPT, _KEPT_SECONDS = 12, 6 * 3600
"""A checkout is dropped once it is neither among the latest nor possibly in use."""
_BUILD_TREES = ("CMakeCache.txt", "CACHEDIR.TAG")
"""Folders with these are tied to where they were made: a copy would build the original's sources."""


class Version(NamedTuple):
    """A commit of the user's repository, or a directory."""

    tree: Tree
    commit: str | None = None


def commit_version(head: Tree, commit: str) -> Version:
    return Version(head._replace(files=commit_files(head.top, commit)), commit)


def resolve_commit(where: Path, ref: str) -> str:
    """The commit that `ref` names, or an error with the command that fetches it."""
    if commit := ask_git(where, "rev-parse", "-q", "--verify", "--end-of-options", f"{ref}^{{commit}}"):
        return commit
    git(where, "--version")
    if any(map(has_repository, (where, *where.parents))):
        git(where, "rev-parse")  # git says why it refuses a repository, such as another user's
    if not ask_git(where, "rev-parse", "-q", "--verify", "HEAD"):
        raise error(
            "against.noRepository", f'"{ref}" is no directory, and this is no git repository with a commit.'
        )
    remotes = git(where, "remote").split()
    remote = next((name for name in remotes if ref.startswith(f"{name}/")), remotes[0] if remotes else "")
    branch = ref.removeprefix(f"{remote}/")
    shallow = _is_shallow(where)
    if not remote or (any(sign in ref for sign in "~^") and not shallow):
        remedy = "Check the spelling, and `git log --oneline --all`."
    elif any(sign in ref for sign in "~^") or (shallow and len(ref) == 40):
        remedy = f"This clone is shallow. Run: git fetch --unshallow {shlex.quote(remote)}"
    else:
        spec = f"{branch}:{branch if branch == ref else f'refs/remotes/{ref}'}"
        remedy = f"Run: git fetch {'--unshallow ' * shallow}{shlex.join([remote, spec])}"
    raise error("against.unknownRef", f'"{ref}" is neither a git ref here nor a directory. {remedy}')


def _is_shallow(where: Path) -> bool:
    return git(where, "rev-parse", "--is-shallow-repository") == "true"


def resolve_base(head: Tree, against: str, reports: str) -> Version:
    """The merge base with a ref, or a directory. A name that is both is the ref; write `./name`."""
    directory = Path(against).expanduser()
    if directory.is_dir() and not ask_git(
        head.root, "rev-parse", "-q", "--verify", "--end-of-options", against
    ):
        directory = directory.resolve()
        return Version(read_tree(directory, directory / reports))
    commit = ask_git(head.root, "merge-base", "HEAD", resolve_commit(head.root, against))
    if not commit:
        remedy = (
            "This clone is shallow. Run: git fetch --unshallow"
            if _is_shallow(head.root)
            else "Name another ref."
        )
        raise error("against.noMergeBase", f'HEAD and "{against}" have no common commit here. {remedy}')
    version = commit_version(head, commit)
    if version.tree.files == head.files and against not in ("HEAD", "@"):
        message = f'The working tree equals its merge base with "{against}": there is no change to judge.'
        raise error("against.sameCode", f"{message} Use --against HEAD~1 for the last commit.")
    return version


@dataclass
class Checkout:
    tree: Tree
    home: Path | None
    """Its folder in the cache; None for a directory that is used where it stands."""
    fill: Callable[[], None] = lambda: None
    """Writes its files into an empty tree."""
    _steps: dict[Path, Callable[[], None]] = field(default_factory=dict, init=False)

    def once(self, step: str, work: Callable[[], None]) -> None:
        """Do a step, such as a build, unless this checkout has had it."""
        if self.home is None:
            # Another run's build would replace the programs that this one is measuring.
            hold(cache_dir() / "work" / f"{sha256(os.fsencode(self.tree.root))[:20]}.lock")
            work()
        else:
            self._steps[self.home / f"done-{sha256(step.encode())[:16]}"] = work
            self.complete()

    def complete(self) -> bool:
        """Make good whatever is missing, and say whether anything was.

        There is no stamp while anything writes to the tree. So what a step leaves when it fails or is killed,
        such as half an object file that `make` would take for a whole one, is never built upon.
        """
        home = self.home
        assert home
        if _intact(home, self.tree) and all(done.exists() for done in self._steps):
            return False
        with locked(home.with_suffix(".lock")):
            if not _intact(home, self.tree):
                _empty(home)
                try:
                    self.tree.root.mkdir(parents=True)
                    self.fill()
                except BaseException:
                    _remove(home)  # it may be what fills the disk
                    raise
                write(home / "stamp", _stamp(self.tree))
            for done, work in self._steps.items():
                if not done.exists():
                    (home / "stamp").unlink()
                    work()
                    done.touch()
                    write(home / "stamp", _stamp(self.tree))
        return True


def check_out(version: Version, head: Tree, overlay: Mapping[str, str], recipe: str) -> Checkout:
    """`version`, with the head's copies of `overlay` (blob IDs by path from the root).

    `recipe` is all that a build depends on. Without one or an overlay, a directory is used in place.
    """
    source = version.tree
    if version.commit is None and not overlay and not recipe:
        return Checkout(source, None)
    files = source.files | {source.prefix + path: blob for path, blob in overlay.items()}
    identity = (
        f"{version.commit} {source.digest}"
        if version.commit
        else _stamp(source._replace(files=dict.fromkeys(_copied(source.top), ""))).decode()
    )
    key = sha256(os.fsencode(f"{VERSION} {source.top} {identity} {sorted(overlay.items())} {recipe}"))
    home = cache_dir() / "checkouts" / key[:20]
    tree = Tree(home / "tree", home / "tree" / source.prefix, files)

    def fill() -> None:
        if version.commit:
            _extract(source.top, version.commit, tree.top, home / "index")
        else:
            for path in _copied(source.top):
                _copy(source.top / path, tree.top / path)
        for path in overlay:
            _copy(head.root / path, tree.root / path)
            os.utime(tree.root / path, follow_symlinks=False)  # newer than anything built from it

    checkout = Checkout(tree, home, fill)
    made = checkout.complete()
    os.utime(home)
    if made:
        _evict(home.parent)
    return checkout


def _extract(repository: Path, commit: str, target: Path, index: Path) -> None:
    """Through an index of our own, so that filters apply and `export-ignore` does not."""
    env = {"GIT_INDEX_FILE": str(index), **guest_mark()}
    whole = ("-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "-c", "core.fsmonitor=false")
    git(repository, *whole, "read-tree", "--no-recurse-submodules", commit, env=env)
    git(repository, *whole, "checkout-index", "--all", f"--prefix={target}/", env=env)
    entries = git(repository, "ls-files", "-z", "--stage", env=env).split("\0")
    index.unlink()
    for details, path in (entry.split("\t", 1) for entry in entries if entry.startswith(SUBMODULE)):
        submodule, wanted = repository / path, details.split()[1]
        if not has_repository(submodule):
            continue
        if not has_commit(submodule, wanted):
            fetch = shlex.join(["git", "-C", os.path.relpath(submodule), "fetch", "origin", wanted])
            message = f'Submodule "{path}" lacks the commit that {commit[:12]} uses. Run: {fetch}'
            raise error("against.submodule", message)
        _extract(submodule, wanted, target / path, index)


def _copied(top: Path) -> Iterator[str]:
    """A directory's files, built ones included, without its repository and installed dependencies."""
    for folder, folders, names in os.walk(top):
        here = Path(folder)
        links = [name for name in folders if (here / name).is_symlink() or in_environment(here / name, top)]
        tied = [name for name in folders if any(os.path.lexists(here / name / sign) for sign in _BUILD_TREES)]
        folders[:] = sorted({*folders} - {".git", "__pycache__", *links, *tied})
        yield from ((here / name).relative_to(top).as_posix() for name in (*names, *links) if name != ".git")


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)  # never write through a link
    if source.is_dir() and not source.is_symlink():
        target.symlink_to(source)
    elif source.is_symlink() or source.is_file():
        shutil.copy2(source, target, follow_symlinks=False)


def _stamp(tree: Tree) -> bytes:
    """Changes when anything touches a source file, as a workload or a cache cleaner might."""
    seen = []
    for path in sorted(tree.files):
        with suppress(OSError):
            status = os.lstat(f"{tree.top}/{path}")
            seen.append((path, status.st_size, status.st_mtime_ns))
    return sha256(ascii(seen).encode()).encode()


def _intact(home: Path, tree: Tree) -> bool:
    try:
        return (home / "stamp").read_bytes() == _stamp(tree)
    except OSError:
        return False


def _remove(home: Path) -> None:
    (home / "stamp").unlink(missing_ok=True)
    shutil.rmtree(home, ignore_errors=True)
    for folder, folders, _ in os.walk(home):  # some builds leave folders read-only
        for path in (Path(folder, name) for name in folders):
            if not path.is_symlink():
                with suppress(OSError):
                    path.chmod(0o700)
    shutil.rmtree(home, ignore_errors=True)


def _empty(home: Path) -> None:
    """The adapters' work folders stay, with nothing in them, because their names have been given out."""
    kept = [path for path in home.glob("*") if path.name != "tree" and path.is_dir()]
    _remove(home)
    for path in kept:
        path.mkdir(parents=True, exist_ok=True)


def _evict(folder: Path) -> None:
    with suppress(OSError):
        homes = sorted((path.stat().st_mtime, path) for path in folder.iterdir() if path.is_dir())
        for used, home in homes[:-_KEPT]:
            if time.time() - used > _KEPT_SECONDS:
                _remove(home)
                for suffix in (".lock", ".holder"):
                    home.with_suffix(suffix).unlink(missing_ok=True)
