"""The gate: select, describe, check correctness, measure, and hand what was gathered to the judge."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from perfgate.common.problems import error
from perfgate.common.record import canonical, digest
from perfgate.corpus.model import Case
from perfgate.corpus.settings import Limits
from perfgate.driver import against, origins
from perfgate.driver.adapter import Adapter
from perfgate.driver.batches import measure_in_batches
from perfgate.driver.catalogue import Catalogue, catalogue, discovering
from perfgate.driver.checkout import (
    Checkout,
    Version,
    check_out,
    commit_version,
    resolve_base,
    resolve_commit,
)
from perfgate.driver.ledger import Ledger, kept
from perfgate.driver.machine import current_context, this_machine
from perfgate.driver.options import RunRequest
from perfgate.driver.project import Project, load_corpus
from perfgate.driver.reaper import reaping
from perfgate.driver.sampling import sample
from perfgate.driver.secrets import Secrets
from perfgate.driver.site import Site, build_recipe
from perfgate.driver.tree import commit_files, read_tree
from perfgate.judge import profiles
from perfgate.judge.checks import Trial
from perfgate.judge.correctness import judge_correctness, obstacle
from perfgate.judge.inputs import Base, Fault, Options, RunInputs, Shard, Side
from perfgate.judge.plan import measuring_allowed, plan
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
        self.sites = {"head": self._site("head", Checkout(self.working, None))}
        self.sides = {"head": Side(tree=self.working.digest)}
        self.listing = Catalogue(self.corpus.cases, (), {})
        self.cases: tuple[Case, ...] = ()
        self.shard: Shard | None = None
        self.base: Base | None = None
        self.commits: dict[str, str | None] = {}
        self.seed = request.seed or 0
        configured = (pair for each in project.config.adapters.values() for pair in each.env.items())
        self.ledger = Ledger(Secrets([*os.environ.items(), *configured]))
        self._loaded: dict[str, dict[str, set[str]]] = {}
        self._embedded: dict[str, Sequence[str]] = {}

    def run(self, revise: Callable[[RunInputs], tuple[Case, ...]] | None = None) -> Report:
        """`revise` may give the cases other bounds, once the adapters have described themselves."""
        try:
            base = self._resolve_base()
            self.select()
            if self.request.head:
                self._stage(
                    "head", commit_version(self.working, resolve_commit(self.project.root, self.request.head))
                )
            self.describe("head")
            if not profiles.undefined(self.inputs()):
                self.cases = revise(self.inputs()) if revise else self.cases
                self.observe("head", self.runnable("head", self.cases))
                outcomes = {case.id: judge_correctness(case, self.sides["head"]) for case in self.cases}
                if self.request.measure and measuring_allowed(outcomes):
                    if base:
                        self._prepare_base(base)
                    self._measure()
        except Breach as breach:
            return self.report(breach)
        except KeyboardInterrupt:
            return self.report(Breach("run.interrupted", "The run was interrupted.", interrupted=True))
        return self.report()

    def select(self) -> None:
        names = discovering(self.project.config, self.corpus, self.request)
        discoveries = {name: self._discover(name) for name in names}
        self.listing = catalogue(self.project.config, self.corpus, self.request, discoveries)
        self.cases = self.listing.selected(self.request.cases)
        self._embedded = {case.id: case.embedded_in for each in discoveries.values() for case in each.cases}
        written = canonical(self.cases)
        self.ledger.secrets.forget(written.decode())
        if self.request.seed is None:
            self.seed = int(digest([self.working.digest, [case.id for case in self.cases]])[:8], 16)
        if self.request.shard:
            index, count = self.request.shard
            self.shard = Shard(index=index, count=count, selection=tuple(case.id for case in self.cases))
            self.cases = shard(self.cases, index, count)

    def describe(self, side: str) -> None:
        self._describe(side, dict.fromkeys(case.adapter for case in self.cases))
        if (
            side == "head" and self.cases and profiles.undefined(self.inputs())
        ):  # another adapter may define it
            self._describe(side, dict.fromkeys(case.adapter for case in self.listing.cases))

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
            loaded = self._loaded.setdefault(name, {})[side] = origins.located(tree, reply.origins)
            observations = {
                case.id: kept(case, reply.observations[case.id], self.ledger.secrets) for case in own
            }
            for case_id, observation in reply.observations.items():
                if side == "head" and isinstance(paths := observation.get("embeddedIn"), list):
                    self._embedded[case_id] = [*self._embedded.get(case_id, ()), *map(str, paths)]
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
            against=self.request.against,
            base_commit=self.commits.get("base"),
            seconds=round(time.monotonic() - self.began, 3),
            round_seconds=self.ledger.round_seconds,
        )
        documents = self.project.documents | self.corpus.documents
        return build_report(self.inputs(fault), documents, self.ledger.evidence, context)

    def shown(self, breach: Breach) -> str:
        """A breach's message, without secrets or this machine's paths."""
        return str(self.ledger.secrets.hide_places(breach.message)).encode(errors="replace").decode()

    def _site(self, side: str, checkout: Checkout) -> Site:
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

    def _resolve_base(self) -> Version | None:
        request = self.request
        if request.against is None or not request.measure:
            return None
        if request.head:
            return commit_version(self.working, resolve_commit(self.project.root, request.against))
        return resolve_base(self.working, request.against, self.project.config.paths.reports)

    def _check_out(self, version: Version, overlay: dict[str, str]) -> Checkout:
        names = {*self.listing.discoveries, *(case.adapter for case in self.cases)}
        return check_out(version, self.working, overlay, build_recipe(self.project.config, names))

    def _stage(self, side: str, version: Version) -> bool:
        """Lay a version out with the head's benchmark sources, and say whether any differed."""
        overlay = against.overlay(self.project, self.working, version.tree, self.listing)
        self.sites[side] = self._site(side, self._check_out(version, overlay))
        self.sides[side] = Side(tree=self.sites[side].tree.digest)
        self.commits[side] = version.commit
        self.ledger.secrets.add_place(self.sites[side].tree.root)
        return bool(overlay)

    def _prepare_base(self, version: Version) -> None:
        self.progress("Checking out the base", 0, 1)
        overlaid = self._stage("base", version)
        self.describe("base")
        pristine = self._site("base", self._check_out(version, {})) if overlaid else self.sites["base"]
        former = against.read_former(self.project, self.corpus, self.listing, self.request, pristine)
        head = self.sites["head"].tree
        reasons = {
            case.id: against.embedded(self._embedded.get(case.id, ()), head, version.tree)
            for case in self.cases
        }
        excluded = {name: reason for name, reason in reasons.items() if reason}
        skipped = {
            name for name, seen in self.sides["head"].observations.items() if seen["status"] == "skipped"
        }
        wanted = (
            case
            for case in self.cases
            if (case.performance or case.id in skipped) and case.id not in excluded
        )
        self.observe("base", self.runnable("base", wanted))
        trees = {side: site.tree for side, site in self.sites.items()}
        for name, loaded in self._loaded.items():
            if len(loaded) == len(trees):
                origins.check_sides(name, loaded, trees, self.working)
        self.base = against.describe_base(
            self.sides["base"],
            self.sides["head"],
            former,
            self.project,
            self.listing,
            self.cases,
            self.request.cases,
            excluded,
        )

    def _measure(self) -> None:
        planned = plan(self.inputs())
        self.progress("Measuring", 0, len(planned.trials))
        measure_in_batches([trial for trial in planned.trials if trial.once], self.adapter_for, self.ledger)
        sampled = [trial for trial in planned.trials if not trial.once]
        budgets = filter(None, (trial.offer.profile.sampling.budget_seconds for trial in sampled))
        budget = self.request.budget_seconds or max(budgets, default=None)
        sample(sampled, planned.judged, self.adapter_for, self.ledger, self.seed, budget, self.progress)


@contextmanager
def opened(project: Project, request: RunRequest, progress: Progress | None = None) -> Iterator[Gate]:
    """A gate whose processes all end with the block. A breach that makes no report becomes an error."""
    with reaping() as mark:
        gate = Gate(project, request, mark, progress)
        gate.ledger.secrets.add_place(project.root)
        gate.ledger.secrets.add_place(Path.home(), "~")
        try:
            yield gate
        except Breach as breach:
            raise error(breach.code, gate.shown(breach)) from None


def run_gate(project: Project, request: RunRequest, progress: Progress | None = None) -> Report:
    """Input that is wrong before any case runs raises `PerfgateError`; all else ends in a report."""
    with opened(project, request, progress) as gate:
        return gate.run()


def select_cases(project: Project, request: RunRequest) -> tuple[Case, ...]:
    """The selection, validated. Only an adapter that discovers its cases is started."""
    corpus = load_corpus(project, request.corpus)
    if not discovering(project.config, corpus, request):
        return catalogue(project.config, corpus, request, {}).selected(request.cases)
    with opened(project, request) as gate:
        gate.select()
        return gate.cases
