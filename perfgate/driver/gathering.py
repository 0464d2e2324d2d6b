"""A run in progress: the steps that every source of replies takes, and the inputs gathered so far."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from perfgate.common.problems import error
from perfgate.common.record import canonical, digest
from perfgate.corpus.model import Case
from perfgate.corpus.settings import Limits
from perfgate.driver import origins
from perfgate.driver.adapter import Adapter
from perfgate.driver.catalogue import Catalogue, catalogue, discovering
from perfgate.driver.checkout import (
    Checkout,
)
from perfgate.driver.ledger import Ledger, kept
from perfgate.driver.machine import current_context, this_machine
from perfgate.driver.options import RunRequest
from perfgate.driver.project import Project, load_corpus
from perfgate.driver.secrets import Secrets
from perfgate.driver.site import Site
from perfgate.driver.tree import commit_files, read_tree
from perfgate.judge import profiles
from perfgate.judge.checks import Trial
from perfgate.judge.correctness import obstacle
from perfgate.judge.inputs import Base, Fault, Options, RunInputs, Shard, Side
from perfgate.judge.selection import shard
from perfgate.judge.sequential import RULE
from perfgate.protocol.messages import Discovery
from perfgate.protocol.replies import Breach
from perfgate.report.model import Report, build_report
from perfgate.version import VERSION

Progress = Callable[[str, int, int], None]
"""Told the phase, and how many of its steps are done out of how many."""


class Gate:
    """One run's steps, and the inputs that they have gathered so far."""

    def __init__(
        self, project: Project, request: RunRequest, mark: str, progress: Progress | None = None
    ) -> None:
        self.began = time.monotonic()
        self.project, self.request = project, request
        self.progress: Progress = progress or (lambda *_: None)
        self.corpus = load_corpus(project, request.corpus)
        self.machine = this_machine()
        self.working = read_tree(project.root, project.reports)
        self.mark = mark
        self.sites = {"head": self.site("head", Checkout(self.working, None))}
        self.sides = {"head": Side(tree=self.working.digest)}
        self.listing = Catalogue(self.corpus.cases, (), {})
        self.cases: tuple[Case, ...] = ()
        self.shard: Shard | None = None
        self.base: Base | None = None
        self.commits: dict[str, str | None] = {}
        self.seed = request.seed or 0
        configured = (pair for each in project.config.adapters.values() for pair in each.env.items())
        self.ledger = Ledger(Secrets([*os.environ.items(), *configured]))
        self.ledger.secrets.add_place(project.root)
        self.ledger.secrets.add_place(Path(os.path.expanduser("~")), "~")  # noqa: PTH111 (there may be no home)
        self.loaded: dict[str, dict[str, set[str]]] = {}
        """By adapter and side: where the code came from."""
        self.embedded: dict[str, Sequence[str]] = {}
        """By case: files that hold both it and code under test."""

    def select(self) -> None:
        names = discovering(self.project.config, self.corpus, self.request)
        discoveries = {name: self._discover(name) for name in names}
        self.listing = catalogue(self.project.config, self.corpus, self.request, discoveries)
        self.cases = self.listing.selected(self.request.cases)
        self.embedded = {case.id: case.embedded_in for each in discoveries.values() for case in each.cases}
        self.ledger.secrets.forget(canonical(self.cases).decode())
        if self.request.seed is None:
            self.seed = int(digest([self.working.digest, [case.id for case in self.cases]])[:8], 16)
        if self.request.shard:
            index, count = self.request.shard
            self.shard = Shard(index=index, count=count, selection=tuple(case.id for case in self.cases))
            self.cases = shard(self.cases, index, count)

    def describe(self, side: str) -> None:
        self._describe(side, dict.fromkeys(case.adapter for case in self.cases))
        # A selected profile may belong to an adapter outside the selection, or to the built-in ones.
        for name in dict.fromkeys([*(case.adapter for case in self.listing.cases), "command"]):
            if side == "head" and self.cases and profiles.undefined(self.inputs()):
                self._describe(side, [name])

    def runnable(self, side: str, cases: Iterable[Case]) -> list[Case]:
        return [case for case in cases if obstacle(case, self.sides[side]) is None]

    def observe(self, side: str, cases: Sequence[Case]) -> None:
        """The correctness phase of one side."""
        tree, done = self.sites[side].tree, 0
        for name in dict.fromkeys(case.adapter for case in cases):
            self.progress(f"Checking the {side}" if self.request.against else "Checking", done, len(cases))
            own = [case for case in cases if case.adapter == name]
            usable = [offer for offer in profiles.offers(self.inputs(), name) if not offer.misfit]
            reply = self._adapter(side, name, usable[0].profile.limits if usable else Limits()).observe(own)
            loaded = self.loaded.setdefault(name, {})[side] = origins.located(tree, reply.origins)
            if side == "head":
                origins.check_installation(name, loaded, tree)
            observations = {
                case.id: kept(case, reply.observations[case.id], self.ledger.secrets) for case in own
            }
            for case_id, observation in reply.observations.items():
                if side == "head" and isinstance(paths := observation.get("embeddedIn"), list):
                    self.embedded[case_id] = [*self.embedded.get(case_id, ()), *map(str, paths)]
            known = self.sides[side]
            self.sides[side] = replace(
                known,
                observations=known.observations | observations,
                origins=known.origins | ({name: origins.own_files(tree, loaded)} if loaded else {}),
            )
            done += len(own)

    def adapter_for(self, trial: Trial, arm: int) -> Adapter:
        return self._adapter(trial.side(arm), trial.case.adapter, trial.offer.profile.limits)

    def inputs(self, fault: Fault | None = None) -> RunInputs:
        request = self.request
        return RunInputs(
            runner=f"perfgate {VERSION}",
            rule=RULE,
            seed=self.seed,
            options=Options(
                profiles=request.profiles or self.project.config.profiles,
                adapter=request.adapter,
                tolerance=request.tolerance,
                measure=request.measure,
                timeout_seconds=request.timeout_seconds,
                budget_seconds=request.budget_seconds,
                shard=self.shard,
            ),
            machine=self.machine,
            cases=self.cases,
            profiles=self.project.profiles,
            head=self.sides["head"],
            base=self.base,
            samples=self.ledger.samples(),
            fixed_layout=self.ledger.fixed_layout,
            fault=fault,
        )

    def report(self, breach: Breach | None = None) -> Report:
        fault = None
        if breach:
            fault = Fault(
                code=breach.code,
                message=self.shown(breach),
                cases=breach.cases,
                interrupted=breach.interrupted,
            )
        context = current_context(self.project.root)
        if self.request.head:
            context = replace(context, commit=self.commits.get("head"), branch=None)
        elif context.commit:
            context = replace(
                context, dirty=commit_files(self.working.top, context.commit) != self.working.files
            )
        context = replace(
            context,
            against=self.request.against if self.request.measure else None,
            base_commit=self.commits.get("base"),
            seconds=round(time.monotonic() - self.began, 3),
            round_seconds=self.ledger.round_seconds,
        )
        documents = self.project.documents | self.corpus.documents
        return build_report(self.inputs(fault), documents, self.ledger.evidence, context)

    def shown(self, breach: Breach) -> str:
        """A breach's message, without secrets or this machine's paths."""
        return str(self.ledger.secrets.hide_places(breach.message)).encode(errors="replace").decode()

    def site(self, side: str, checkout: Checkout) -> Site:
        return Site(side, checkout, self.working, self.project.config, self._limits(Limits()), self.mark)

    def _limits(self, limits: Limits) -> Limits:
        return replace(
            limits,
            timeout_seconds=self.request.timeout_seconds or limits.timeout_seconds,
            memory_mib=limits.memory_mib or self.machine.memory_mib * 3 // 4,
        )

    def _adapter(self, side: str, name: str, limits: Limits) -> Adapter:
        adapter = self.sites[side].adapter(name)
        adapter.limits, adapter.seed = self._limits(limits), self.seed
        return adapter

    def _discover(self, name: str) -> Discovery:
        self.progress(f"Discovering with {name}", 0, 1)
        discovery = self.sites["head"].adapter(name).discover()
        if not discovery.cases:
            raise error("discovery.empty", f'Adapter "{name}" discovers no benchmark. Check its `args`.')
        return discovery

    def _describe(self, side: str, names: Iterable[str]) -> None:
        site = self.sites[side]
        for name in names:
            self.progress(f"Preparing {name}", 0, 1)
            description, known = site.adapter(name).description, self.sides[side]
            self.sides[side] = replace(
                known, descriptions=known.descriptions | {name: description}, artifacts=dict(site.artifacts)
            )
