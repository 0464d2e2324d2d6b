"""The sampling loop: rounds of fresh processes and short alternating slices, until each trial is decided.

Every order (of processes, cases, warm-ups and slices) comes from the run's seed.
"""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from decimal import Decimal

from perfgate.common.units import convert, dimension
from perfgate.corpus.model import Case, Performance
from perfgate.driver.adapter import Adapter, Stream, item
from perfgate.driver.batches import AdapterFor
from perfgate.driver.layout import fixed_layout, shared_processor
from perfgate.driver.ledger import Ledger, WrongResult
from perfgate.judge.checks import Evidence, Trial
from perfgate.judge.inputs import Round, Slices
from perfgate.judge.schedule import Cost, Probe, pairs
from perfgate.protocol.messages import BRIEF, FIXED_LAYOUT, STREAM, MeasurementRequest, Reply
from perfgate.protocol.requests import Item

_DEFAULT_BUDGET_SECONDS, _DEFAULT_BUDGET_ROUNDS = 120, 30


class _Lane:
    """One arm's process for one round or, without `stream`, a process for each slice."""

    def __init__(self, adapter: Adapter, env: dict[str, str], stack: ExitStack) -> None:
        self.adapter, self._env = adapter, env
        self.stream = None
        if STREAM in adapter.description.capabilities:
            self.stream = Stream(adapter, stack.enter_context(adapter.start("--measure", env)))
        self._brief = BRIEF in adapter.description.capabilities
        self._known = ""

    def ask(self, case: Case, asked: MeasurementRequest, brief: bool) -> Reply:
        if not self.stream:
            return self.adapter.ask("--measure", [item(case, asked)], self._env)
        brief, self._known = brief and self._brief and self._known == case.id, case.id
        return self.stream.ask(Item(case.id, {"brief": True}, asked) if brief else item(case, asked))


class _Sampler:
    """Takes one trial's rounds."""

    def __init__(self, trial: Trial, judged: int, ledger: Ledger) -> None:
        self.trial, self.ledger, self.entry = trial, ledger, ledger.entry(trial)
        self.evidence = Evidence(trial, judged)
        self.policy = trial.offer.profile.sampling
        self.given = [case.performance or Performance() for case in trial.arms]
        self.costs: list[Cost] = []
        self.overhead = 0.0
        """This trial's share of the seconds that the last round spent on anything but slices."""

    @property
    def open(self) -> bool:
        return not self.evidence.decided and not self.entry.wrong

    def take_round(self, lanes: Sequence[_Lane], rng: random.Random) -> float:
        """Returns the seconds spent on slices."""
        arms, entry = rng.sample(range(len(lanes)), len(lanes)), self.entry
        if not self.costs:
            self._calibrate(lanes, arms)
        else:
            for arm in arms:
                if lanes[arm].stream and entry.warmups[arm]:
                    self._slice(lanes[arm], arm, self.trial.measurement(1, entry.warmups[arm] - 1))
        long = self.evidence.wants_long_round
        count = pairs(self.costs, entry.iterations, self.policy, self.overhead, long)
        rng.shuffle(arms)
        orders = [arms[:: -1 if index % 2 else 1] for index in range(count)]  # each leads equally often
        rng.shuffle(orders)
        costly = any(cost.costly for cost in self.costs)
        asked = [
            self.trial.measurement(n, w * costly)
            for n, w in zip(entry.iterations, entry.warmups, strict=True)
        ]
        slices: list[list[dict[str, str]]] = [[], []]
        began = time.monotonic()
        for index, order in enumerate(orders, 1):
            for arm in order:
                slices[arm].append(self._slice(lanes[arm], arm, asked[arm], brief=index < count))
                if long and not lanes[arm].stream:
                    asked[arm] = self._further(arm, asked[arm])
        entry.rounds.append(Round(subject=_joined(slices[0]), other=_joined(slices[1])))
        self.evidence.add(entry.rounds[-1])
        return time.monotonic() - began

    def _further(self, arm: int, last: MeasurementRequest) -> MeasurementRequest:
        """Where each slice is a new process, only a longer warm-up reaches the iterations not yet timed."""
        reached = last.warmup_iterations + last.iterations
        onward = (
            self.costs[arm].scannable(self.policy)
            and reached < self.policy.rare_every
            and self.given[arm].warmup_iterations is None
        )
        return self.trial.measurement(last.iterations, reached if onward else self.entry.warmups[arm])

    def _slice(
        self, lane: _Lane, arm: int, asked: MeasurementRequest, *, brief: bool = False
    ) -> dict[str, str]:
        case = self.trial.arms[arm]
        reply = lane.ask(case, asked, brief)
        return self.ledger.read(self.trial, arm, lane.adapter, asked, reply.observations[case.id])

    def _calibrate(self, lanes: Sequence[_Lane], arms: Sequence[int]) -> None:
        """Both sides of a comparison get the same requests, so that they stay in the same state."""
        entry, shared = self.entry, self.trial.kind == "base"
        given = self.given
        fixed = [each.iterations is not None for each in given]
        probes: list[list[Probe]] = [[] for _ in lanes]
        costs = [Cost(each, lane.stream is not None) for each, lane in zip(probes, lanes, strict=True)]
        counts: list[int | None] = list(entry.iterations)
        while any(counts):
            for arm in arms:
                if count := counts[arm]:
                    explicit = given[arm].warmup_iterations is not None
                    cold = not probes[arm] or not lanes[arm].stream
                    warmup = entry.warmups[arm] if cold and (explicit or probes[arm]) else 0
                    probes[arm].append(self._probe(lanes[arm], arm, self.trial.measurement(count, warmup)))
            counts = [
                None if fixed[arm] and len(probes[arm]) > 1 else cost.next_count(self.policy)
                for arm, cost in enumerate(costs)
            ]
            if shared:
                counts = [min(count or 0 for count in counts)] * len(counts)
        chosen = [
            entry.iterations[arm] if fixed[arm] else cost.iterations(self.policy)
            for arm, cost in enumerate(costs)
        ]
        entry.iterations = [min(chosen)] * len(chosen) if shared else chosen
        warmups = [cost.warmup(count) for cost, count in zip(costs, entry.iterations, strict=True)]
        for arm, each in enumerate(given):
            if each.warmup_iterations is None:
                entry.warmups[arm] = max(warmups) if shared else warmups[arm]
        self.costs = costs

    def _probe(self, lane: _Lane, arm: int, asked: MeasurementRequest) -> Probe:
        began = time.perf_counter()
        readings = self._slice(lane, arm, asked)
        wall = time.perf_counter() - began
        times = [
            float(convert(Decimal(readings[metric.id]), metric.unit, "s/iteration"))
            for metric in asked.metrics
            if dimension(metric.unit) == "time/iteration"
        ]
        return Probe(asked.iterations, max(times) * asked.iterations if times else wall, wall)


def _joined(slices: Sequence[dict[str, str]]) -> Slices:
    return {name: " ".join(each[name] for each in slices) for name in (slices[0] if slices else ())}


@contextmanager
def _lanes(
    trial: Trial, adapter_for: AdapterFor, rng: random.Random, ledger: Ledger
) -> Iterator[list[_Lane]]:
    """Fresh processes that differ in nothing but their code: one seed, processor and size of environment."""
    adapters = [adapter_for(trial, arm) for arm in range(len(trial.arms))]
    seed, padding = rng.randrange(1, 1 << 31), rng.randrange(4096)
    processor = {"PERFGATE_PROCESSOR": shared_processor()}
    envs = [adapter.seeded(seed) | processor for adapter in adapters]
    sizes = [
        len(str([*adapter.argv, *env.items()]).encode(errors="replace"))
        for adapter, env in zip(adapters, envs, strict=True)
    ]
    wanted = trial.kind == "base" and trial.offer.profile.sampling.fixed_layout
    with ExitStack() as stack:
        lanes = {}
        with fixed_layout(
            wanted and all(FIXED_LAYOUT in each.description.capabilities for each in adapters)
        ) as fixed:
            for arm in rng.sample(range(len(adapters)), len(adapters)):
                env = envs[arm] | {"PERFGATE_PADDING": "x" * (padding + max(sizes) - sizes[arm])}
                lanes[arm] = _Lane(adapters[arm], env, stack)
        streams = [lane.stream for lane in lanes.values() if lane.stream]
        ledger.fixed_layout |= fixed and bool(streams)
        yield [lanes[arm] for arm in sorted(lanes)]
        for stream in streams:
            stream.hang_up()
        for stream in streams:
            stream.finish()


def sample(
    trials: Sequence[Trial],
    judged: int,
    adapter_for: AdapterFor,
    ledger: Ledger,
    seed: int,
    budget: float | None,
    progress: Callable[[str, int, int], None],
) -> None:
    """Without a budget, a suite whose rounds are slow gets time for a fair number of them."""
    samplers = [_Sampler(trial, judged, ledger) for trial in trials]
    rng, began, number = random.Random(seed), time.monotonic(), 0
    deadline = began + (float("inf") if budget is None else budget)
    while (undecided := [each for each in samplers if each.open]) and (now := time.monotonic()) < deadline:
        number += 1
        progress(f"Measuring, round {number}", len(samplers) - len(undecided), len(samplers))
        rng.shuffle(undecided)
        for group in _groups(undecided):
            if time.monotonic() >= deadline:
                return
            overhead = -time.monotonic()
            with _lanes(group[0].trial, adapter_for, rng, ledger) as lanes:
                for sampler in group:
                    if time.monotonic() < deadline:
                        with suppress(WrongResult):
                            overhead -= sampler.take_round(lanes, rng)
            for sampler in group:
                sampler.overhead = (overhead + time.monotonic()) / len(group)
        ledger.round_seconds = round(time.monotonic() - now, 3)
        if budget is None and number == 1:
            deadline = began + max(_DEFAULT_BUDGET_SECONDS, _DEFAULT_BUDGET_ROUNDS * ledger.round_seconds)


def _groups(samplers: Sequence[_Sampler]) -> list[list[_Sampler]]:
    """Trials that can share processes. No process is asked for one case by two trials."""
    groups: dict[tuple[str, ...], list[_Sampler]] = {}
    for sampler in samplers:
        trial = sampler.trial
        alone = trial.case.id if trial.kind == "relative" else ""
        groups.setdefault((trial.case.adapter, trial.offer.name, trial.key, alone), []).append(sampler)
    return list(groups.values())
