"""A project's history: the archive's readings in git's order, as one story for each series."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from perfgate.common.problems import Problem, did_you_mean, error
from perfgate.driver.git import ask_git
from perfgate.history.findings import Story, story
from perfgate.history.index import refreshed
from perfgate.history.readings import FIGURES
from perfgate.history.series import Table, all_series
from perfgate.history.timeline import Ancestry, Commit, Timeline, timeline
from perfgate.judge.selection import matcher


class History(NamedTuple):
    timeline: Timeline
    stories: list[Story]
    branch: str | None
    problems: list[Problem]
    """One for each file that is left out."""


def load_history(
    root: Path, reports: Path, branch: str | None = None, cases: Sequence[str] = (), last: int | None = None
) -> History:
    """`cases` are IDs or globs, and none means all. `last` keeps only that many runs."""
    ancestry = _ancestry(root, branch)
    index = refreshed(reports)
    ordered = timeline([entry.run for entry in index.entries], ancestry)
    ordered = ordered._replace(runs=ordered.runs[-last:]) if last else ordered
    by_name = {entry.run.name: entry for entry in index.entries}
    entries = [by_name[run.name] for run in ordered.runs]
    table = Table(
        index.labels,
        np.frombuffer(b"".join(entry.labels for entry in entries), np.uintc).astype(np.intp),
        np.repeat(np.arange(len(entries)), [len(entry.labels) // 4 for entry in entries]),
        np.frombuffer(b"".join(entry.figures for entry in entries)).reshape(-1, len(FIGURES)),
    )
    problems = index.problems
    del index, by_name, entries  # They hold the whole cache in memory.
    series = all_series(table, ordered.runs)
    names = {each.case for each in series}
    chosen = set() if cases else names
    for pattern in cases:
        if not (matched := set(filter(matcher(pattern).fullmatch, names))):
            message = f'No case in the history matches "{pattern}". {did_you_mean(pattern, names)}'
            raise error("selection.noMatch", message)
        chosen |= matched
    stories = [story(each, ordered) for each in series if each.case in chosen]
    return History(ordered, stories, ancestry.branch, problems)


def _ancestry(root: Path, branch: str | None) -> Ancestry:
    name = branch or ask_git(root, "symbolic-ref", "--short", "-q", "HEAD")
    tip = branch or "HEAD"
    if name is None:  # At an old commit, as after measuring it: follow a branch that goes on from there.
        later = ask_git(root, "for-each-ref", "--contains=HEAD", "--format=%(refname:short)", "refs/heads")
        if later:
            name = tip = min(later.split("\n"), key=lambda each: each not in ("main", "master"))
    listing = ("rev-list", "--first-parent", "--reverse", "--no-commit-header", "--format=%H %P%x00%s")
    log = ask_git(root, *listing, "--end-of-options", tip, "--")
    if log is None and branch:
        raise error("history.unknownBranch", f'Git knows no "{branch}" here. Fetch it, or check the name.')
    line = {}
    for position, row in enumerate(log.split("\n") if log else ()):
        commits, _, subject = row.partition("\0")
        commit, *parents = commits.split()
        line[commit] = Commit(position, parents, subject.encode(errors="replace").decode())
    return Ancestry(line, set((ask_git(root, "rev-list", "--all") or "").split()) if line else set(), name)
