"""Talking to one adapter in one checkout. Every reply passes the protocol's checks here."""

import signal
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from perfgate.common.problems import some
from perfgate.common.record import Json
from perfgate.corpus.model import Case
from perfgate.corpus.settings import Limits
from perfgate.driver.process import Guard, Process
from perfgate.protocol import replies
from perfgate.protocol.messages import Description, Discovery, MeasurementRequest, Reply
from perfgate.protocol.replies import Breach
from perfgate.protocol.requests import Item, Request, nonce, request

CONSTANT_SEED = 1
"""For `seedVariables` outside of rounds, so that results and counts are the same on every run."""

_FIRST_CASE_SECONDS, _FURTHER_CASE_SECONDS = 120, 10


def item(case: Case, measurement: MeasurementRequest | None = None) -> Item:
    """All of a case that an adapter may see."""
    return Item(case.id, {"input": {} if case.input is None else case.input, **case.directives}, measurement)


@dataclass
class Adapter:
    name: str
    side: str
    argv: Sequence[str]
    root: Path
    env: Mapping[str, str]
    limits: Limits
    """`memory_mib` is set."""
    seed: int = 0
    code: str = ""
    """The identity of what it runs."""
    levelled: Callable[[], AbstractContextManager[dict[str, str]]] = lambda: nullcontext({})
    """The variables that name its side's folders, as `levelling` spells them."""
    _description: Description | None = None
    _requests: int = field(default=0, init=False)

    @property
    def description(self) -> Description:
        if self._description is None:
            self._description = replies.read_description(self._exchange("--describe", None, self.env))
        return self._description

    def discover(self) -> Discovery:
        identity = self.description.implementation
        return replies.read_discovery(self._exchange("--discover", None, self.env), identity)

    def observe(self, cases: Iterable[Case], seed: int = CONSTANT_SEED) -> Reply:
        """The correctness phase: one process for all the cases."""
        return self.ask(None, map(item, cases), self.seeded(seed))

    def ask(self, flag: str | None, items: Iterable[Item], env: Mapping[str, str]) -> Reply:
        """One request to a process of its own."""
        sent = self.request(items)
        return self.checked(self._exchange(flag, sent, env), sent)

    def request(self, items: Iterable[Item]) -> Request:
        self._requests += 1
        return request(items, nonce(self.seed, self.side, self._requests, self.code))

    def checked(self, document: Json, sent: Request) -> Reply:
        try:
            return replies.read_reply(document, sent, self.description.implementation)
        except Breach as breach:
            raise self.blamed(breach, [each.id for each in sent.items]) from None

    def seeded(self, seed: int) -> dict[str, str]:
        return {**self.env, **dict.fromkeys(self.description.seed_variables, str(seed))}

    def guard(self, cases: int) -> Guard:
        seconds = self.limits.timeout_seconds or _FIRST_CASE_SECONDS + _FURTHER_CASE_SECONDS * max(
            cases - 1, 0
        )
        return Guard(seconds, self.limits.memory_mib or 0, self.limits.output_mib)

    def blamed(self, breach: Breach, cases: Sequence[str] = (), log: str = "") -> Breach:
        """The breach, with whose fault it is, the cases that it concerns and the end of stderr."""
        named = breach.cases or cases
        who = f'Adapter "{self.name}"' + " on the base" * (self.side == "base")
        where = f", running {'one of ' * (len(named) > 1)}{some(named)}" if named else ""
        tail = f"\nThe end of its stderr:\n{log}" if log else ""
        return Breach(
            breach.code, f"{who}{where}: {breach.message}{tail}", named, interrupted=breach.interrupted
        )

    def start(self, flag: str | None, env: Mapping[str, str]) -> Process:
        try:
            return Process([*self.argv, flag] if flag else self.argv, self.root, env)
        except Breach as breach:
            raise self.blamed(breach) from None

    @contextmanager
    def blaming(self, process: Process) -> Iterator[None]:
        try:
            yield
        except Breach as breach:
            raise self.blamed(breach, process.running, process.log_tail()) from None
        except KeyboardInterrupt:
            stopped = Breach("run.interrupted", "The run was interrupted.", interrupted=True)
            raise self.blamed(stopped, process.running, process.log_tail()) from None

    def _exchange(self, flag: str | None, sent: Request | None, env: Mapping[str, str]) -> Json:
        cases = [each.id for each in sent.items] if sent else []
        with self.start(flag, env) as process, self.blaming(process):
            return replies.document(process.finish(sent.line if sent else b"", cases, self.guard(len(cases))))


class Stream:
    """A `--measure` process that answers request after request, and is stopped while it waits."""

    def __init__(self, adapter: Adapter, process: Process) -> None:
        self.adapter, self.process = adapter, process
        self._guard = adapter.guard(1)

    def ask(self, case: Item) -> Reply:
        sent = self.adapter.request([case])
        with self.adapter.blaming(self.process):
            self.process.signal(signal.SIGCONT)
            line = self.process.ask(sent.line, [case.id], self._guard)
            self.process.signal(signal.SIGSTOP)
            document = replies.line(line)
        return self.adapter.checked(document, sent)

    def hang_up(self) -> None:
        self.process.hang_up()
        self.process.signal(signal.SIGCONT)

    def finish(self) -> None:
        """It must end cleanly, with nothing more to say."""
        with self.adapter.blaming(self.process):
            replies.documents(self.process.finish(b"", self.process.running, self._guard), 0)
