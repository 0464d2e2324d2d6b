"""Which cases a run takes: patterns, the cases that they are bound to, and shards."""

import re
from collections.abc import Sequence

from perfgate.common.problems import PerfgateError, Problem, did_you_mean
from perfgate.corpus.links import targets
from perfgate.corpus.model import Case


def matcher(pattern: str) -> re.Pattern[str]:
    """Only `*` and `?` are special, because brackets are common in benchmarks' own names."""
    return re.compile(re.escape(pattern).replace(r"\*", ".*").replace(r"\?", "."), re.DOTALL)


def select(cases: Sequence[Case], patterns: Sequence[str], among: Sequence[Case]) -> tuple[Case, ...]:
    """The `cases` that match, and those that they are bound to, in the order of `among`.

    Every pattern must match something: a mistyped one would otherwise shrink the gate unseen.
    """
    names = [case.id for case in cases]
    pending, problems = [] if patterns else list(names), []
    for pattern in patterns:
        matched = list(filter(matcher(pattern).fullmatch, names))
        pending += matched
        if not matched:
            message = f'--case "{pattern}" matches no case. {did_you_mean(pattern, names)}'
            problems.append(Problem(code="selection.noMatch", message=message))
    if problems:
        raise PerfgateError(problems)
    known, chosen = {case.id: case for case in among}, set()
    while pending:
        name = pending.pop()
        if name in known and name not in chosen:
            chosen.add(name)
            pending += targets(known[name])
    return tuple(case for case in among if case.id in chosen)


def shard(cases: Sequence[Case], index: int, count: int) -> tuple[Case, ...]:
    """Shard `index` of `count`, from 1. Measured cases are dealt evenly; bound cases stay together."""
    leaders = {case.id: case.id for case in cases}

    def leader(name: str) -> str:
        while leaders[name] != name:
            leaders[name] = name = leaders[leaders[name]]
        return name

    for case in cases:
        for other in targets(case):
            if other in leaders:
                leaders[leader(other)] = leader(case.id)
    places: dict[str, int] = {}
    for case in sorted(cases, key=lambda case: case.performance is None):
        places.setdefault(leader(case.id), len(places) % count + 1)
    return tuple(case for case in cases if places[leader(case.id)] == index)
