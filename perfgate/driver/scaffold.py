"""`init`: the fewest files that let a project be gated, and what to type next.

Benchmarks that the project already has are configured as they are. A project with none gets a first
suite. No file that exists is ever changed: what it lacks is printed for its owner to add.
"""

import json
import os
import shlex
from importlib.resources import files as packaged
from pathlib import Path
from typing import NamedTuple

from perfgate.common.problems import PerfgateError, some
from perfgate.corpus.settings import Config, Paths
from perfgate.driver import archive, files
from perfgate.driver.git import ask_git
from perfgate.driver.project import read_project
from perfgate.driver.scaffold_harnesses import Harness, find_harnesses
from perfgate.driver.tree import read_tree

_PORTABLE = '# Counts and paired ratios, which hold on any machine.\nprofiles = ["portable"]\n'
_IGNORE = f"# Reports stay out of commits; `perfgate sync` shares them.\n/{'?' * 64}.json\n/.partial-*\n"


class Scaffold(NamedTuple):
    written: list[str]
    notes: list[str]
    commands: list[tuple[str, str]]
    """What to type next, each with its purpose."""


def scaffold(root: Path) -> Scaffold:
    root = root.resolve()
    settings_file, config = _configuration(root)
    paths = config.paths if settings_file else _free_paths(root)
    tree = read_tree(root, root / paths.reports)
    names = (name.removeprefix(tree.prefix) for name in tree.files if name.startswith(tree.prefix))
    configured = {settings.use or name for name, settings in config.adapters.items()}
    found = [harness for harness in find_harnesses(root, names) if harness.adapter not in configured]
    usable = [harness for harness in found if harness.settings is not None]
    has_suites = _has_suites(root / paths.corpus)
    starts = not (found or has_suites or config.adapters)

    wanted = {f"{paths.reports}/.gitignore": _IGNORE}
    notes = [_note(harness, settings_file) for harness in found]
    if starts:
        suite = f"{paths.corpus}/first.md"
        wanted[suite] = packaged(__package__).joinpath("scaffold_suite.md").read_text(encoding="utf-8")
        notes.append(f"Found no benchmarks. {suite} measures a library function: point it at one of yours.")
    if not settings_file and (usable or not has_suites):
        sections = [_PORTABLE * starts, _paths_table(paths), *(_table(each, "") for each in usable)]
        wanted["perfgate.toml"] = "\n".join(filter(None, sections))
    written = [name for name in sorted(wanted) if not os.path.lexists(root / name)]
    for name in written:
        files.write(root / name, wanted[name].encode(errors="replace"))

    commands = []
    if starts or has_suites:
        selects = "portable" in config.profiles or not settings_file or not starts
        commands.append(("perfgate run" + " --profile portable" * (not selects), "check and measure"))
    if starts or has_suites or usable or config.adapters:
        commands.append(_comparison(root))
    return Scaffold(written, notes, commands)


def _configuration(root: Path) -> tuple[str | None, Config]:
    """The file that configures the project, if one does. Until then, `profiles/` may be another tool's."""
    try:
        project = read_project(root)
    except PerfgateError as cause:
        pyproject = root / "pyproject.toml"
        configured = (root / "perfgate.toml").exists() or (
            pyproject.is_file() and b"tool.perfgate" in pyproject.read_bytes()
        )
        if configured or not all(each.path.startswith(f"{Paths().profiles}/") for each in cause.problems):
            raise
        return None, Config()
    names = (name for name in ("perfgate.toml", "pyproject.toml") if name in project.documents)
    return next(names, None), project.config


def _has_suites(directory: Path) -> bool:
    return any(path.is_file() and b"suiteId" in path.read_bytes() for path in directory.rglob("*.md"))


def _free_paths(root: Path) -> Paths:
    """The usual directories, but for those that the project uses for something else."""
    usual = Paths()
    if _has_suites(root / usual.corpus):
        return usual

    def free(name: str) -> str:
        path = root / name
        ours = not os.path.lexists(path) or (path.is_dir() and all(map(_is_archived, path.iterdir())))
        return name if ours else f"perfgate-{name}"

    return Paths(corpus=free(usual.corpus), profiles=free(usual.profiles), reports=free(usual.reports))


def _is_archived(path: Path) -> bool:
    return path.name.startswith(".") or bool(archive.NAME.fullmatch(path.name))


def _paths_table(paths: Paths) -> str:
    moved = [key for key in paths.__struct_fields__ if getattr(paths, key) != getattr(Paths(), key)]
    lines = "".join(f'{key} = "{getattr(paths, key)}"\n' for key in moved)
    return lines and f"# The usual directories hold other files here.\n[paths]\n{lines}"


def _table(harness: Harness, prefix: str) -> str:
    """A JSON array of strings is a TOML array too."""
    settings = (harness.settings or {}).items()
    lines = "".join(f"{key} = {json.dumps(words, ensure_ascii=False)}\n" for key, words in settings)
    return f"[{prefix}adapters.{harness.adapter}]\n{lines}"


def _note(harness: Harness, settings_file: str | None) -> str:
    found = f"Found {harness.adapter} benchmarks: {some(harness.files, 3)}."
    if harness.settings is None:
        table = f"[adapters.{harness.adapter}]"
        return (
            f"{found} Nothing here builds them: run `perfgate init` beside their build file, or add {table}."
        )
    if settings_file:
        prefix = "tool.perfgate." * (settings_file == "pyproject.toml")
        return f"{found} To gate them, add this to {settings_file}:\n\n{_table(harness, prefix)}"
    if "build" in harness.settings:
        return f"{found} Check `build` in perfgate.toml, and have git ignore what it makes."
    return found


def _comparison(root: Path) -> tuple[str, str]:
    if not ask_git(root, "rev-parse", "--verify", "HEAD"):
        return "perfgate run --against HEAD", "once you have a git commit: compare your edits with it"
    default = (ask_git(root, "symbolic-ref", "--short", "refs/remotes/origin/HEAD") or "").partition("/")[2]
    names = filter(None, (default, "main", "master"))
    refs = (ref for name in names for ref in (name, f"origin/{name}"))
    base = next(
        (ref for ref in refs if ask_git(root, "rev-parse", "--verify", "--end-of-options", ref)), "HEAD"
    )
    return f"perfgate run --against {shlex.quote(base)}", f"compare the working tree with {base}"
