"""Which runs tell the story of one branch, and in which order. Pure.

The story is the branch's first-parent line. Side branches fork from older code, so their runs would
show every step again. Runs whose commit git does not have (a shallow clone, an import) go by their time,
unless they name another branch than the runs of this one do.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import accumulate
from typing import NamedTuple

from perfgate.history.readings import Run
from perfgate.report.numbers import counted


class Commit(NamedTuple):
    position: int
    """On the first-parent line, from the oldest."""
    parents: list[str]
    subject: str


class Ancestry(NamedTuple):
    """What git knows. It is all empty without git."""

    line: dict[str, Commit]
    known: set[str]
    """The commits of every branch."""
    branch: str | None


class Timeline(NamedTuple):
    runs: list[Run]
    commits: dict[str, Commit]
    notes: list[str]
    """What was left out, and why."""

    def place(self, number: int) -> str:
        """A run, as people refer to it."""
        run = self.runs[number]
        return f"#{number + 1}" if run.commit is None else run.commit[:7] + "+" * run.dirty

    def span(self, old: str | None, after: int) -> tuple[str, str]:
        """Where to look for what changed between a commit and a later run, and a remark."""
        run = self.runs[after]
        if run.commit is None or old is None:
            return self.place(after), f"{datetime.fromtimestamp(run.time, UTC):%Y-%m-%d %H:%M} UTC"
        if _is_experiment(run):
            start = "" if old == run.commit else f"{old[:7]}.."
            return start + self.place(after), "with uncommitted changes"
        if old == run.commit:
            return run.commit[:7], "between runs of one commit"
        first, last = self.commits.get(old), self.commits.get(run.commit)
        if last and (old in last.parents[:1] or (first and last.position - first.position == 1)):
            return run.commit[:7], last.subject
        count = last.position - first.position if first and last else 0
        return f"{old[:7]}..{run.commit[:7]}", counted(count, "commit") if count > 0 else ""


def timeline(runs: Sequence[Run], ancestry: Ancestry) -> Timeline:
    runs = _once_each(sorted(runs, key=lambda run: (run.time, run.name)))
    commits = _with_merged_tips(ancestry.line, {run.commit for run in runs})
    placed = [(commits[run.commit].position, run) for run in runs if run.commit in commits]
    branches = {ancestry.branch, *(run.branch for _, run in placed)} & {run.branch for run in runs} - {None}
    times, reached = [run.time for _, run in placed], [-1, *accumulate((at for at, _ in placed), max)]
    elsewhere: Counter[str] = Counter()
    for run in runs:
        if run.commit in commits:
            continue
        foreign = bool(branches and run.commit and run.branch and run.branch not in branches)
        if run.commit in ancestry.known or foreign:
            elsewhere[run.branch or "no branch"] += 1
        else:
            placed.append((reached[bisect_right(times, run.time)], run))
    clean = {run.commit for _, run in placed if not run.dirty}
    newest = max((at for at, _ in placed), default=0)
    kept = [
        (at, run)
        for at, run in placed
        if not (_is_experiment(run) and run.commit in clean and run.commit in commits and at < newest)
    ]
    kept.sort(key=lambda pair: (pair[0], pair[1].commit not in commits, pair[1].time, pair[1].name))
    notes = []
    if elsewhere:
        names = ", ".join(name for name, _ in elsewhere.most_common(3)) + ", …" * (len(elsewhere) > 3)
        count = counted(elsewhere.total(), "run")
        notes.append(f"Left out {count} of commits that are not on this branch ({names}). See --branch.")
    if dropped := len(placed) - len(kept):
        notes.append(f"Left out {counted(dropped, 'run')} of uncommitted changes to earlier commits.")
    return Timeline([run for _, run in kept], commits, notes)


def _is_experiment(run: Run) -> bool:
    return run.dirty and run.kind != "imported"


def _once_each(runs: list[Run]) -> list[Run]:
    """Without the reports whose shards another report holds too. Merged ones are preferred."""
    seen: set[tuple[str | None, str]] = set()
    repeated = set()
    for run in sorted(runs, key=lambda run: run.kind != "merged"):
        shards = {(run.commit, shard) for shard in run.shards}
        if shards and shards <= seen:
            repeated.add(run.name)
        seen |= shards
    return [run for run in runs if run.name not in repeated]


def _with_merged_tips(line: dict[str, Commit], measured: set[str | None]) -> dict[str, Commit]:
    """A merge that has no run of its own is stood in for by the tip that it merged."""
    tips = {
        commit.parents[1]: commit
        for name, commit in line.items()
        if len(commit.parents) > 1 and name not in measured
    }
    return tips | line
