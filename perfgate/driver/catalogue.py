"""The cases of one version of a project: those in its suites, and those that its adapters discover."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from perfgate.common.problems import PerfgateError, Problem, did_you_mean, error
from perfgate.corpus.model import Case, Performance
from perfgate.corpus.settings import Config
from perfgate.driver.options import RunRequest
from perfgate.driver.project import Corpus
from perfgate.driver.site import adapter_config, discovers
from perfgate.judge.selection import select
from perfgate.protocol.messages import Discovery


class Catalogue(NamedTuple):
    cases: tuple[Case, ...]
    """All that `--corpus` and `--adapter` leave, before `--case`."""
    related: tuple[Case, ...]
    discoveries: dict[str, Discovery]

    def selected(self, patterns: Sequence[str]) -> tuple[Case, ...]:
        if not self.cases:
            message = "There are no cases. Write a suite in corpus/, or run `perfgate init`."
            raise error("selection.empty", message)
        return select(self.cases, patterns, (*self.cases, *self.related))


def discovering(config: Config, corpus: Corpus, request: RunRequest) -> list[str]:
    """The adapters to ask for their cases."""
    if request.adapter:
        return [request.adapter] if discovers(config, request.adapter) else []
    named = [case.adapter for case in (*corpus.cases, *corpus.related) if case.discovered]
    configured = [] if request.corpus else [name for name in config.adapters if discovers(config, name)]
    return list(dict.fromkeys(configured + named))


def catalogue(
    config: Config, corpus: Corpus, request: RunRequest, discoveries: dict[str, Discovery]
) -> Catalogue:
    found = _discovered(discoveries, [case for case in corpus.cases if not case.discovered])
    problems = []

    def completed(cases: Iterable[Case]) -> Iterable[Case]:
        for case in cases:
            if not case.discovered:
                if not request.adapter or not discoveries:
                    yield replace(case, adapter=request.adapter or case.adapter)
            elif case.id in found and (native := found[case.id]).adapter == case.adapter:
                yield replace(
                    case, input=native.input, skip=native.skip, performance=case.performance or Performance()
                )
            elif case.adapter in discoveries:
                hint = did_you_mean(case.id, found)
                message = f'Adapter "{case.adapter}" does not discover "{case.id}". {hint}'
                problems.append(
                    Problem(code="discovery.missing", message=message, path=case.path, line=case.line)
                )

    if request.adapter is not None:
        adapter_config(config, request.adapter)
    cases, related = list(completed(corpus.cases)), tuple(completed(corpus.related))
    if problems:
        raise PerfgateError(problems)
    named = {case.id for case in (*cases, *related)}
    others = tuple(case for case in found.values() if case.id not in named)
    if request.corpus:
        return Catalogue(tuple(cases), related + others, discoveries)
    return Catalogue((*cases, *others), related, discoveries)


def _discovered(discoveries: dict[str, Discovery], authored: Sequence[Case]) -> dict[str, Case]:
    owners = {case.id: case.path for case in authored}
    found = {}
    for adapter, discovery in discoveries.items():
        for each in discovery.cases:
            if each.id in owners:
                message = (
                    f'Adapter "{adapter}" discovers "{each.id}", which {owners[each.id]} has too. Rename one.'
                )
                raise error("discovery.repeated", message)
            owners[each.id] = f'adapter "{adapter}"'
            found[each.id] = Case(
                id=each.id,
                adapter=adapter,
                path=each.path,
                line=each.line,
                input=each.input,
                performance=Performance(),
                discovered=True,
                skip=each.skip,
            )
    return found
