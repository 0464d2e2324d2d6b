"""Finding the commit that made a case slower, by paired measurements alone.

The two ends are compared first, which gives the size of the slowdown. Each later step compares a
commit with the good end, and asks whether it has more than half of that. The answer must then be
slower than its own parent. If it is not, the steps that led there are taken again, so that one
unlucky step does not convict an innocent commit.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from perfgate.common.problems import error
from perfgate.driver.checkout import resolve_commit
from perfgate.driver.git import ask_git, git
from perfgate.driver.options import RunRequest
from perfgate.driver.project import Project
from perfgate.history.bisect_search import Mark, bracket, line_between, next_position
from perfgate.history.bisect_steps import Step, Stepper, only_case

_HALF, _QUARTER = 0.5, 0.25


class Finding(NamedTuple):
    kind: Literal["commit", "range", "gradual"]
    """One commit; one of several that cannot be told apart; or no single commit, but many small steps."""
    commits: Sequence[str]
    """Oldest first. If gradual, the one at which half of the slowdown is reached."""
    whole: Step
    """The two ends, compared."""
    own: Step | None = None
    """The commit, compared with its parent."""
    merges: tuple[str, ...] = ()
    """The merges that brought it in, innermost first."""


def bisect(
    project: Project,
    request: RunRequest,
    good: str,
    bad: str,
    metric: str | None,
    told: Callable[[Step], None],
) -> Finding:
    """`request` names one case. Each step is archived and then `told`."""
    line = _line(project.root, resolve_commit(project.root, good), resolve_commit(project.root, bad))
    if len(line) < 2:
        shallow = git(project.root, "rev-parse", "--is-shallow-repository") == "true"
        remedy = (
            "This clone is shallow. Run: git fetch --unshallow" if shallow else "Give the older as --good."
        )
        raise error("bisect.notAncestor", f'"{good}" is not an ancestor of "{bad}". {remedy}')
    stepper = Stepper(project, request, only_case(project, request), told)
    whole = stepper.step(line[-1], line[0], metric)
    if whole.mark == "skipped":
        raise error("bisect.notCompared", f'"{bad}" could not be compared with "{good}". {whole.cause}')
    if whole.mark == "good":
        message = (
            f'"{bad}" is not slower than "{good}" by more than the tolerance, so there is nothing to find.'
        )
        raise error("bisect.noSlowdown", f"{message} Check the commits, --metric and --tolerance.")
    return _search(stepper, line, whole)


def _line(root: Path, good: str, bad: str) -> list[str]:
    """Empty unless `bad` descends from `good`."""
    rows = map(
        str.split, git(root, "rev-list", "--ancestry-path", "--parents", f"{good}..{bad}").splitlines()
    )
    parents = {commit: others for commit, *others in rows}
    return line_between(good, bad, parents) if bad in parents else []


def _search(stepper: Stepper, line: Sequence[str], whole: Step) -> Finding:
    marks: dict[int, Mark] = {0: "good", len(line) - 1: "bad"}
    settled = set(marks)

    def mark(position: int) -> None:
        marks[position] = stepper.step(line[position], line[0], *whole.share(_HALF)).mark

    while True:
        while (position := next_position(marks)) is not None:
            mark(position)
        good, bad = bracket(marks)
        own = whole
        if (good, bad) != (0, len(line) - 1):
            own = stepper.step(line[bad], line[good], *whole.share(_QUARTER))
        if own.mark == "bad":
            break
        for position in sorted({good, bad} - settled):
            if bracket(marks) == (good, bad):
                settled.add(position)
                mark(position)
        if bracket(marks) == (good, bad):
            break
    if own.mark == "good":
        return Finding("gradual", [line[bad]], whole)
    if bad - good > 1 or own.mark == "skipped":
        return Finding("range", line[good + 1 : bad + 1], whole)
    return _inside(stepper, line[good], Finding("commit", [line[bad]], whole, own))


def _inside(stepper: Stepper, before: str, found: Finding) -> Finding:
    """If the commit is a merge, search the branch that it brought in, from where that branch forked."""
    root, (commit,) = stepper.project.root, found.commits
    assert found.own
    for tip in git(root, "rev-parse", f"{commit}^@").split():
        fork = ask_git(root, "merge-base", before, tip)
        if tip == before or not fork or not (line := _line(root, fork, tip)):
            continue
        branch = stepper.step(tip, fork, *found.own.share(_HALF))
        if branch.mark == "bad":
            inner = _search(stepper, line, branch)
            return inner._replace(whole=found.whole, merges=(*inner.merges, commit))
    return found
