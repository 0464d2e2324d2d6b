"""A project on disk: its root, configuration, profiles, suites and fixtures."""

import gc
import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec

from perfgate.common.problems import PerfgateError, Problem, error
from perfgate.common.record import Json, sha256
from perfgate.corpus import links
from perfgate.corpus.config import parse_config, parse_profile
from perfgate.corpus.leaves import PROFILE_ID
from perfgate.corpus.literals import Fixture, with_fixtures
from perfgate.corpus.model import Case
from perfgate.corpus.settings import Config, Paths, Profile
from perfgate.corpus.suite import Suite, no_front_matter, scan_suite
from perfgate.driver import files
from perfgate.driver.builtins import BUILTINS
from perfgate.protocol.values import from_bytes

SUITE_MIB = 16
SETTINGS_MIB = 1
FIXTURE_MIB = 8
ALL_FIXTURES_MIB = 128
"""Each use counts, because each is a copy in a request and in the report."""


class Project(NamedTuple):
    root: Path
    config: Config
    profiles: dict[str, Profile]
    documents: dict[str, str]
    """The configuration and profile files: path from the root -> SHA-256."""

    @property
    def reports(self) -> Path:
        return self.root / self.config.paths.reports

    def name_of(self, path: Path) -> str:
        """A file's logical name: its path from the root, with forward slashes."""
        absolute, inside = os.path.abspath(path), f"{self.root}{os.sep}"  # noqa: PTH100 (it follows no link)
        if absolute.startswith(inside):
            return absolute.removeprefix(inside).replace(os.sep, "/")
        return Path(os.path.relpath(path.parent.resolve() / path.name, self.root)).as_posix()


class Corpus(NamedTuple):
    cases: tuple[Case, ...] = ()
    documents: dict[str, str] = {}
    """The suites and their fixtures: path from the root -> SHA-256."""
    related: tuple[Case, ...] = ()
    """Cases outside the paths asked for that a relation of `cases` leads to."""


def find_project(start: Path) -> Project:
    """The nearest configured project at or above `start`, looking no further than a repository's root.

    Without one, it is the nearest directory that has `corpus/`, or else `start`.
    """
    start = start.resolve()
    directories = []
    for directory in (start, *start.parents):
        if _configuration(directory):
            return read_project(directory)
        directories.append(directory)
        if (directory / ".git").exists():
            break
    return read_project(next((each for each in directories if _has_suites(each / "corpus")), start))


def _has_suites(directory: Path) -> bool:
    """A Python package or a fuzzer's inputs may be called `corpus` too."""
    return directory.is_dir() and any(_markdown_under(directory))


def _configuration(root: Path) -> tuple[Config, dict[str, str]] | None:
    found = []
    for name in ("perfgate.toml", "pyproject.toml"):
        if os.path.lexists(root / name):
            data = files.read(root / name, SETTINGS_MIB)
            # Another tool's pyproject.toml is not ours to judge.
            if (name == "perfgate.toml" or b"perfgate" in data) and (
                config := parse_config(data, name, BUILTINS)
            ):
                found.append((config, {name: sha256(data)}))
    if len(found) > 1:
        raise error("config.conflict", "pyproject.toml has [tool.perfgate] too. Keep one.", "perfgate.toml")
    return found[0] if found else None


def read_project(root: Path) -> Project:
    root = root.resolve()
    config, documents = _configuration(root) or (Config(), {})
    project = Project(root, config, {}, documents)
    problems: list[Problem] = []
    for path in sorted((root / config.paths.profiles).glob("[!.]*.toml")):
        name = project.name_of(path)
        with _collecting(problems):
            if not PROFILE_ID.fullmatch(path.stem):
                rule = "lower-case letters and digits, joined by single `.`, `_` or `-`"
                raise error("profile.badId", f"A profile's name is {rule}. Rename the file.", name)
            data = files.read(path, SETTINGS_MIB)
            project.profiles[path.stem] = parse_profile(data, name)
            documents[name] = sha256(data)
    if problems:
        raise PerfgateError(problems)
    return project


def load_corpus(project: Project, paths: Sequence[Path] = ()) -> Corpus:
    """The cases of `paths` (files or directories), or of the whole corpus. Raises all problems at once."""
    problems: list[Problem] = []
    suites = _scan(project, paths, problems)
    chosen = {case.id: case for suite in suites for case in suite.cases}
    wanted = {target for case in chosen.values() for target in links.targets(case)} - chosen.keys()
    others = []
    if wanted and paths:
        rest = _scan(project, (), problems, skip={suite.path for suite in suites})
        others = [suite for suite in rest if any(case.id in wanted for case in suite.cases)]
    known = {case.id: case for suite in others for case in suite.cases} | chosen
    if not problems:  # A case that failed to parse would look like a missing target.
        problems += links.check_relations(suites, known)
    problems += links.check_names(suites, {*BUILTINS, *project.config.adapters})
    documents = {suite.path: suite.sha256 for suite in (*suites, *others)}
    cases = _complete(project, suites, documents, problems, lambda case: True)
    related = _complete(project, others, documents, problems, lambda case: case.id in wanted)
    if problems:
        raise PerfgateError(sorted(problems, key=lambda each: (each.path, each.line, each.column)))
    return Corpus(cases, documents, related)


@contextmanager
def _collecting(problems: list[Problem]) -> Iterator[None]:
    try:
        yield
    except PerfgateError as cause:
        problems += cause.problems


def _markdown_under(directory: Path) -> Iterator[Path]:
    def refuse(cause: OSError) -> None:
        raise error("file.unreadable", f"{cause.strerror}. Check its permissions.", str(cause.filename))

    seen = set()
    for parent, folders, names in os.walk(directory, onerror=refuse, followlinks=True):
        if (real := Path(parent).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(folder for folder in folders if not folder.startswith("."))
        for name in sorted(names):
            if name.lower().endswith((".md", ".markdown")) and not name.startswith("."):
                yield Path(parent, name)


def _scan(
    project: Project, paths: Sequence[Path], problems: list[Problem], skip: Collection[str] = ()
) -> list[Suite]:
    found: dict[str, Path] = {}
    default = project.root / project.config.paths.corpus
    # Only the default directory may be absent: a mistyped one must not shrink the gate.
    optional = project.config.paths.corpus == Paths().corpus and not default.is_dir()
    for path in paths or ([] if optional else [default]):
        for file in _markdown_under(path) if path.is_dir() else [path]:
            found.setdefault(project.name_of(file), file)
    suites = []
    collecting = gc.isenabled()
    gc.disable()  # Parsing makes millions of objects and no cycles.
    try:
        for name, file in found.items():
            if name in skip:
                continue
            with _collecting(problems):
                suite = scan_suite(files.read(file, SUITE_MIB), name)
                problems += suite.problems
                if not suite.is_prose:
                    if name != name.encode(errors="replace").decode():
                        raise error(
                            "corpus.notUtf8", "Its path is not UTF-8, as a report's must be. Rename it.", name
                        )
                    suites.append(suite)
                elif file in paths:
                    problems.append(no_front_matter(name))
    finally:
        if collecting:
            gc.enable()
    return suites


def _complete(
    project: Project,
    suites: Sequence[Suite],
    documents: dict[str, str],
    problems: list[Problem],
    keep: Callable[[Case], bool],
) -> tuple[Case, ...]:
    """The suites' cases with their fixtures' bytes filled in. Each fixture is added to `documents`."""
    cases = []
    contents: dict[str, Json] = {}
    room = ALL_FIXTURES_MIB << 20
    for suite in suites:
        for case, layout in zip(suite.cases, suite.layouts, strict=True):
            if not keep(case):
                continue
            with _collecting(problems):
                for fixture in layout.fixtures:
                    name = project.name_of(project.root / fixture.path)
                    if documents.get(name) != fixture.sha256 or fixture.sha256 not in contents:
                        contents[fixture.sha256] = from_bytes(_fixture(project.root, fixture, suite.path))
                        documents[name] = fixture.sha256
                    room -= len(contents[fixture.sha256]["$bytes"]) * 3 // 4
                    if room < 0:
                        message = f"All uses of fixtures come to over {ALL_FIXTURES_MIB} MiB. Split the run."
                        problems += error(
                            "corpus.fixtureTooLarge", message, suite.path, fixture.line
                        ).problems
                        return ()
                if layout.fixtures:
                    parts = ("input", "directives", "expect")
                    filled = {part: with_fixtures(getattr(case, part), contents) for part in parts}
                    case = msgspec.structs.replace(case, **filled)
                cases.append(case)
    return tuple(cases)


def _fixture(root: Path, fixture: Fixture, suite: str) -> bytes:
    def refuse(code: str, message: str) -> PerfgateError:
        return error(code, f'"{fixture.path}" {message}', suite, fixture.line, fixture.column)

    path = Path(os.path.realpath(root / fixture.path.replace("\0", "")))
    if Path(fixture.path).is_absolute() or not path.is_relative_to(root):
        raise refuse("corpus.fixtureOutside", "leaves the project. Give a path from its root, within it.")
    if not path.is_file():
        raise refuse("corpus.fixtureMissing", "is not a file. A fixture's path starts at the project root.")
    if path.stat().st_size > FIXTURE_MIB << 20:
        raise refuse("corpus.fixtureTooLarge", f"is larger than {FIXTURE_MIB} MiB. Generate it in a setup.")
    data = files.read(path, FIXTURE_MIB)
    if (actual := sha256(data)) != fixture.sha256:
        remedy = "Restore it, or pin that. If git changed its line ends, mark it -text in .gitattributes."
        raise refuse("corpus.fixtureChanged", f"has the SHA-256 {actual}. {remedy}")
    return data
