"""What a change takes out of the gate. It cannot fail a run, so reviewers must see it."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Literal

from perfgate.common.units import convert, decimal_text, dimension
from perfgate.corpus.model import Bound, Bounds, Compared, Performance, Relation
from perfgate.corpus.settings import Profile
from perfgate.judge.bounds import allowed_value, tolerance, within
from perfgate.judge.inputs import RunInputs
from perfgate.judge.profiles import offers
from perfgate.judge.results import Change

_Difference = tuple[str, str | None, str | None]
"""What, before and after; nothing after means that it is gone."""


def weakenings(inputs: RunInputs) -> Iterator[Change]:
    base = inputs.base
    if base is None:
        return
    if base.unreadable:
        yield Change(kind="loosened", subject="the base's suites", what="unreadable, so not compared")
    for name in base.removed:
        yield Change(kind="removed", subject=name, what="case")
    in_force = (each.profile for name in inputs.head.descriptions for each in offers(inputs, name))
    usual = min(
        (tolerance(inputs.options.tolerance, each.sampling.tolerance) for each in in_force),
        default=tolerance(),
    )
    for case in inputs.cases:
        if case.id in base.performance:
            yield from _changes(case.id, _of_case(base.performance[case.id], case.performance, str(usual)))
    for name, old in sorted(base.profiles.items()):
        new = inputs.profiles.get(name, Profile())
        differences = _of_tolerance(
            "tolerance", tolerance(old.sampling.tolerance), tolerance(new.sampling.tolerance)
        )
        yield from _changes(f"profile {name}", differences)


def _changes(subject: str, differences: Iterator[_Difference]) -> Iterator[Change]:
    for what, before, after in differences:
        kind: Literal["removed", "loosened"] = "removed" if after is None else "loosened"
        yield Change(kind=kind, subject=subject, what=what, before=before, after=after)


def _of_case(old: Performance, new: Performance | None, usual: str) -> Iterator[_Difference]:
    """`usual` is the tolerance of a case that gives none."""
    if new is None:
        yield "performance", None, None
        return
    yield from _of_tolerance("tolerance", tolerance(old.tolerance, usual), tolerance(new.tolerance, usual))
    if new.metrics and not old.metrics:
        yield "metrics", "the primary one", ", ".join(sorted(new.metrics))
    for name in sorted({*old.metrics, *new.metrics}):
        before, after = (each.metrics.get(name, Compared()).tolerance for each in (old, new))
        if name not in new.metrics:
            yield f"metrics.{name}", None, None
        elif before is not None or after is not None:
            limits = tolerance(before, old.tolerance, usual), tolerance(after, new.tolerance, usual)
            yield from _of_tolerance(f"metrics.{name}.tolerance", *limits)
    for profile, bounds in sorted(old.profiles.items()):
        kept = new.profiles.get(profile, Bounds())
        for name, bound in sorted(bounds.metrics.items()):
            now = kept.metrics.get(name)
            if now is None or _looser(bound, now):
                yield f"profiles.{profile}.{name}", _limit(bound), _limit(now) if now else None
        for relation in bounds.relative:
            yield from _of_relation(f"profiles.{profile}.{relation.metric} to {relation.to}", relation, kept)


def _of_tolerance(what: str, before: Decimal, after: Decimal) -> Iterator[_Difference]:
    if after > before:
        yield what, f"{decimal_text(before * 100)}%", f"{decimal_text(after * 100)}%"


def _of_relation(what: str, old: Relation, kept: Bounds) -> Iterator[_Difference]:
    upper = old.maximum_ratio is not None
    before = Decimal(old.maximum_ratio or old.minimum_ratio or 0)
    same = (each for each in kept.relative if (each.metric, each.to) == (old.metric, old.to))
    ratios = [Decimal(text) for each in same if (text := each.maximum_ratio if upper else each.minimum_ratio)]
    if not any(within(ratio, before, "lower" if upper else "higher") for ratio in ratios):
        yield what, f"{decimal_text(before)}x", f"{decimal_text(ratios[0])}x" if ratios else None


def _looser(old: Bound, new: Bound) -> bool:
    if old.direction != new.direction or dimension(old.unit) != dimension(new.unit):
        return True
    return not within(convert(allowed_value(new), new.unit, old.unit), allowed_value(old), old.direction)


def _limit(bound: Bound) -> str:
    return f"{decimal_text(allowed_value(bound))} {bound.unit}"
