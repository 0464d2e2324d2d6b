"""What a base takes from the head, and what it says about itself."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from perfgate.common.problems import PerfgateError, error
from perfgate.corpus.model import Case
from perfgate.corpus.settings import Profile
from perfgate.driver.catalogue import Catalogue, catalogue
from perfgate.driver.options import RunRequest
from perfgate.driver.project import Corpus, Project, load_corpus, read_project
from perfgate.driver.site import Site
from perfgate.driver.tree import Tree, blob_id
from perfgate.judge.correctness import judge_correctness, obstacle
from perfgate.judge.inputs import Base, Side
from perfgate.judge.selection import matcher
from perfgate.protocol.replies import Breach


def benchmark_sources(project: Project, head: Tree, listing: Catalogue) -> dict[str, str]:
    """The files that both sides take from the head: blob IDs by path from the root."""
    paths = {path for each in listing.discoveries.values() for path in each.benchmark_sources}
    for pattern in project.config.benchmarks:
        matches = [] if Path(pattern).is_absolute() else list(project.root.glob(pattern))
        if not matches:
            raise error(
                "config.noBenchmarks", f'`benchmarks` has "{pattern}", which matches no file. Correct it.'
            )
        files = (file for match in matches for file in (match, *match.rglob("*")))
        paths.update(
            project.name_of(file) for file in files if file.is_file() and "__pycache__" not in file.parts
        )
    corpus = f"{head.prefix}{os.path.normpath(project.config.paths.corpus)}/"
    data = (path for path in head.files if path.startswith(corpus) and not path.lower().endswith(".md"))
    paths.update(path.removeprefix(head.prefix) for path in data)
    inside = (path for path in map(os.path.normpath, paths) if not path.startswith(("../", "/")))
    blobs = {path: head.files.get(head.prefix + path) or blob_id(head.root / path) for path in inside}
    return {path: blob for path, blob in blobs.items() if blob}


def overlay(sources: dict[str, str], base: Tree) -> dict[str, str]:
    """The benchmark sources whose head version the base lacks."""
    return {path: blob for path, blob in sources.items() if base.files.get(base.prefix + path) != blob}


def embedded(paths: Iterable[str], head: Tree, base: Tree) -> str | None:
    """Why a case is not compared, if a file that holds both it and its code has changed."""
    for path in paths:
        if head.files.get(head.prefix + path) != base.files.get(base.prefix + path):
            return f"{path} holds both the benchmark and the code that it times, and has changed."
    return None


class Former(NamedTuple):
    """The base's own cases and profiles."""

    cases: dict[str, Case]
    profiles: dict[str, Profile]
    unreadable: bool = False


def read_former(
    project: Project, corpus: Corpus, listing: Catalogue, request: RunRequest, site: Site
) -> Former:
    """`site` is the base as it was committed. A base that cannot say is taken to be like the head."""
    try:
        own = read_project(site.tree.root)
        if not _same_documents(project, corpus, site):
            paths = [own.root / project.name_of(path) for path in request.corpus]
            present = [path for path in paths if path.exists()]
            corpus = load_corpus(own, present) if present or not paths else Corpus()
        discoveries = {name: site.adapter(name).discover() for name in listing.discoveries}
        found = {case.id for each in discoveries.values() for case in each.cases}
        gone = [case for case in corpus.cases if case.discovered and case.id not in found]
        corpus = corpus._replace(cases=tuple(case for case in corpus.cases if case not in gone))
        cases = catalogue(project.config, corpus, replace(request, cases=()), discoveries).cases
        return Former({case.id: case for case in (*cases, *corpus.related, *gone)}, own.profiles)
    except (PerfgateError, Breach) as cause:
        if isinstance(cause, Breach) and cause.interrupted:
            raise
        return Former({case.id: case for case in listing.cases}, project.profiles, unreadable=True)


def _same_documents(project: Project, corpus: Corpus, site: Site) -> bool:
    """Whether parsing the base's suites would only give the head's again."""
    folder = os.path.normpath(project.config.paths.corpus) + "/"

    def documents(tree: Tree) -> dict[str, str | None]:
        suites = (path for path in tree.files if path.startswith(tree.prefix + folder))
        names = {*corpus.documents, *project.documents, *(path.removeprefix(tree.prefix) for path in suites)}
        return {name: tree.files.get(tree.prefix + name) for name in names}

    mine = documents(site.working)
    return all(mine.values()) and mine == documents(site.tree)


def describe_base(
    side: Side,
    head: Side,
    former: Former,
    listing: Catalogue,
    cases: Sequence[Case],
    patterns: Sequence[str],
) -> Base:
    present = {name for case in (*listing.cases, *listing.related) for name in (case.id, *case.former_ids)}
    wanted = [matcher(pattern) for pattern in patterns or ["*"]]
    removed = (
        name for name in former.cases if name not in present and any(each.fullmatch(name) for each in wanted)
    )
    performance, added, ran = {}, [], []
    for case in cases:
        old = next((former.cases[name] for name in (case.id, *case.former_ids) if name in former.cases), None)
        if old and old.performance and old.performance != case.performance:
            performance[case.id] = old.performance
        elif case.performance and not (old and old.performance):
            added.append(case.id)
        if old and judge_correctness(case, head).declared_skip and obstacle(old, side) is None:
            ran += [case.id] * (side.observations.get(case.id, {}).get("status") != "skipped")
    return Base(
        side=side,
        removed=tuple(removed),
        performance=performance,
        added=tuple(added),
        unreadable=former.unreadable,
        ran=tuple(ran),
    )
