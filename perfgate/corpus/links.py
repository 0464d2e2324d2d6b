"""Checks that need more than one case: unique IDs, known adapters and the targets of relations."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from perfgate.common.problems import Problem, did_you_mean
from perfgate.corpus.blocks import placed
from perfgate.corpus.model import Case
from perfgate.corpus.shapes import Flaw
from perfgate.corpus.suite import Suite


def targets(case: Case) -> list[str]:
    """The IDs of the cases that `case` is bound to."""
    profiles = case.performance.profiles.values() if case.performance else ()
    return [relation.to for bounds in profiles for relation in bounds.relative]


def check_names(suites: Sequence[Suite], adapters: Collection[str]) -> Iterator[Problem]:
    first: dict[str, Case] = {}
    for suite in suites:
        blamed = set()
        for case, layout in zip(suite.cases, suite.layouts, strict=True):
            if (other := first.setdefault(case.id, case)) is not case:
                message = f'"{case.id}" is also at {other.path}:{other.line}. Rename one.'
                key = "discovered" if case.discovered else "id"
                yield from placed(suite.path, layout.case, [Flaw((key,), "duplicateId", message)])
            if case.adapter not in adapters and case.adapter not in blamed:
                blamed.add(case.adapter)
                message = (
                    f'"{case.adapter}" is not an adapter. {did_you_mean(case.adapter, adapters)} '
                    f"Your own needs [adapters.{case.adapter}] in perfgate.toml."
                )
                front = suite.front_matter
                block = front if front and case.adapter in front.text else layout.case
                yield from placed(suite.path, block, [Flaw(("adapter",), "unknownAdapter", message)])


def check_relations(suites: Sequence[Suite], known: Mapping[str, Case]) -> Iterator[Problem]:
    hints = 20  # Each searches all IDs.
    for suite in suites:
        for case, layout in zip(suite.cases, suite.layouts, strict=True):
            if not case.performance or not layout.expect:
                continue
            for profile, bounds in case.performance.profiles.items():
                for index, relation in enumerate(bounds.relative):
                    target = known.get(relation.to)
                    if not target:
                        hints -= 1
                        hint = did_you_mean(relation.to, known) if hints >= 0 else "Check its ID."
                        message = f'No suite has a case "{relation.to}". {hint}'
                    elif target.id == case.id:
                        message = "A case cannot be bound to itself. Name another."
                    elif target.adapter != case.adapter:
                        message = f'"{target.id}" has the adapter "{target.adapter}". Both need the same one.'
                    else:
                        continue
                    path = ("performance", "profiles", profile, "relative", index, "to")
                    yield from placed(suite.path, layout.expect, [Flaw(path, "badRelation", message)])
