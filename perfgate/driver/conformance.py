"""`check-adapter`: trying an adapter on the project's own cases, one promise at a time.

Every reply passes through the same checks as in a run. On top of those come the faults that a run
cannot see, because each reply is well formed: a total given as a time for each iteration, say.
A check that fails does not stop the later ones, unless they need what it lacked.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Literal, NamedTuple

from msgspec.structs import replace

from perfgate.corpus.model import Case
from perfgate.driver.adapter import Adapter
from perfgate.driver.conformance_description import advice_on, faults_of
from perfgate.driver.conformance_measuring import Advice, Measuring, Unmet, require_correct
from perfgate.driver.gate import opened
from perfgate.driver.gathering import Gate
from perfgate.driver.options import RunRequest
from perfgate.driver.project import Project
from perfgate.driver.site import adapter_config, discovers
from perfgate.protocol.messages import BRIEF, STREAM
from perfgate.protocol.replies import Breach

_TEXT = ' größe "☃" \\ 𝄞'
_UNKNOWN = Case(id="check-adapter/unknown", adapter="", input={"noAdapterKnowsThis": _TEXT})


class Finding(NamedTuple):
    outcome: Literal["ok", "fix", "advice", "untried"]
    """Advice concerns what the protocol allows, but what makes a gate slower or easier to misuse."""
    promise: str
    detail: str = ""


def check_adapter(project: Project, request: RunRequest) -> Iterator[Finding]:
    """`request` names the adapter. Each finding comes as soon as it is known."""
    assert request.adapter
    adapter_config(project.config, request.adapter)
    with opened(project, request) as gate:
        yield from _Examination(gate, request.adapter).findings()


class _Examination:
    def __init__(self, gate: Gate, name: str) -> None:
        self.gate, self.name = gate, name
        self.cases: list[Case] = []

    @property
    def adapter(self) -> Adapter:
        return self.gate.sites["head"].adapter(self.name)

    def findings(self) -> Iterator[Finding]:
        yield (started := self._try("It starts and describes itself", lambda: self.adapter.description))
        if started.outcome != "ok":
            return
        yield self._try("Its description is consistent, and the same each time", self._describes)
        yield from (Finding("advice", *each) for each in advice_on(self.adapter.description))
        if discovers(self.gate.project.config, self.name):
            yield (listed := self._try("It discovers its cases", self._select))
            if listed.outcome != "ok":
                return
        else:
            self._select()
        if not self.cases:
            yield Finding(
                "untried", "It runs and measures cases", f"Write a suite with `adapter: {self.name}`."
            )
            return
        yield (answered := self._try("It answers one case", partial(self._observes, self.cases[:1])))
        if answered.outcome != "ok":
            return
        renames = self._takes_any_id()
        # A harness may be unable to run one of its tests twice in a process, and a run never asks it to.
        twins = [self._renamed("-again")] * (renames and not self.cases[0].discovered)
        if len(cases := self.cases if len(self.cases) > 1 else self.cases + twins) > 1:
            yield self._try(
                "It answers several cases in one request, in any order", partial(self._both, cases)
            )
        if renames:
            yield self._try("It keeps non-ASCII text intact", self._keeps_text)
        yield self._try("It answers an unknown input with `error`", self._refuses_unknown)
        yield from self._measuring(bool(twins))

    def _measuring(self, twinned: bool) -> Iterator[Finding]:
        description = self.adapter.description
        measured = [case for case in self.cases if case.performance]
        trial = Measuring.of(self.adapter, measured[0], self.gate.inputs()) if measured else None
        if trial is None:
            remedy = (
                "It needs a case with `performance`, a profile, and a metric that is declared or bounded."
            )
            yield Finding("untried", "It measures", remedy)
            return
        yield (read := self._try(f"It measures {trial.case.id} under {trial.profile}", trial.measures))
        if read.outcome != "ok":
            return
        if others := measured[1:2] or [replace(trial.case, id=f"{trial.case.id}-again")] * twinned:
            yield self._try("It measures several cases in one request", partial(trial.measures_with, others))
        yield self._try("Its readings are for each iteration", trial.is_per_iteration)
        if trial.exact:
            yield self._try("Its exact metrics repeat", trial.repeats)
        if STREAM in description.capabilities:
            yield (streams := self._try("It streams, and ends when stdin closes", trial.streams))
            if BRIEF in description.capabilities and streams.outcome == "ok":
                yield self._try("It answers brief requests", partial(trial.streams, brief=True))

    def _try(self, promise: str, check: Callable[[], object]) -> Finding:
        try:
            check()
        except Breach as breach:
            if breach.code == "run.interrupted":
                raise
            if isinstance(breach, Advice):
                return Finding("advice", promise, self.gate.shown(breach))
            return Finding("fix", promise, f"[{breach.code}] {self.gate.shown(breach)}")
        return Finding("ok", promise)

    def _select(self) -> None:
        """Its own cases. An adapter of the project's that has none is tried on the suites' cases."""
        gate, name = self.gate, self.name
        own = {case.id for case in gate.corpus.cases if case.adapter == name}
        borrows = not own and gate.corpus.cases and adapter_config(gate.project.config, name)[0].command
        if own or borrows or discovers(gate.project.config, name):
            gate.select()
            gate.describe("head")
            mine = (case for case in gate.cases if borrows or case.discovered or case.id in own)
            self.cases = gate.runnable("head", (case for case in mine if case.adapter == name))

    def _describes(self) -> None:
        adapter = self.adapter
        again = Adapter(adapter.name, adapter.side, adapter.argv, adapter.root, adapter.env, adapter.limits)
        faults = list(faults_of(adapter.description))
        if again.description != adapter.description:
            faults.append("Two descriptions differ. Keep times, process IDs and random values out of it.")
        if faults:
            raise Unmet("check.description", "\n".join(faults))

    def _observes(self, cases: Sequence[Case]) -> None:
        observations = self.adapter.observe(cases).observations
        for case in cases:
            require_correct(case, observations[case.id])

    def _both(self, cases: Sequence[Case]) -> None:
        self._observes(cases)
        self._observes(cases[::-1])

    def _takes_any_id(self) -> bool:
        """It does not if it chooses its workload by the ID."""
        return self._try("", partial(self._observes, [self._renamed("-again")])).outcome == "ok"

    def _renamed(self, suffix: str) -> Case:
        return replace(self.cases[0], id=self.cases[0].id + suffix)

    def _keeps_text(self) -> None:
        try:
            self.adapter.observe([self._renamed(_TEXT)])
        except Breach as breach:
            breach.message += "\nRead and write UTF-8 whatever the locale, and let a JSON library quote text."
            raise

    def _refuses_unknown(self) -> None:
        remedy = 'Answer {"status": "error", "detail": …}'
        try:
            status = self.adapter.observe([_UNKNOWN]).observations[_UNKNOWN.id]["status"]
        except Breach as breach:
            if breach.code != "adapter.exitStatus":
                raise
            raise Advice(
                f"It crashes. {remedy}, so that one mistyped case does not hide all the others."
            ) from None
        if status != "error":
            raise Advice(f"It says `{status}`. {remedy}, or a case with a mistyped input could pass.")
