"""Trying an adapter's `--measure` on one case. No check here can be failed by a noisy machine."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from dataclasses import replace as revised
from decimal import Decimal
from functools import cached_property
from typing import Self

from msgspec.structs import replace

from perfgate.common.units import convert, dimension
from perfgate.corpus.model import Case
from perfgate.driver.adapter import CONSTANT_SEED, Adapter, Stream, item
from perfgate.judge.correctness import judge_observation
from perfgate.judge.inputs import RunInputs
from perfgate.judge.plan import declared
from perfgate.judge.profiles import offers
from perfgate.judge.reasons import explain
from perfgate.protocol.messages import MeasurementRequest, MetricRequest, Observation
from perfgate.protocol.replies import Breach, read_measurement
from perfgate.protocol.requests import Item
from perfgate.report.mismatches import describe

_GROWTH, _STEPS = 8, 7
"""Iterations grow by this factor, this many times at most, …"""
_ENOUGH_SECONDS = Decimal("0.1")
"""… until a slice is said to last this long."""
_LEAST_WAIT_SECONDS = 10
_EXACT_WITHIN = Decimal("0.001")
"""Counts of instructions move a little with addresses."""


class Unmet(Breach):
    """Every reply was well formed, and yet a gate could not trust them."""


class Advice(Breach):
    def __init__(self, message: str) -> None:
        super().__init__("check.advice", message)


def require_correct(case: Case, observation: Observation, *, timed: bool = False) -> None:
    outcome = judge_observation(case, observation, timed=timed)
    if outcome.code and not outcome.declared_skip:
        differences = (line for mismatch in outcome.mismatches[:3] for line in describe(mismatch))
        raise Unmet(
            outcome.code, "\n".join([f"{case.id}: {explain(outcome.code, outcome.facts)}", *differences])
        )


@dataclass
class Measuring:
    adapter: Adapter
    case: Case
    profile: str
    sampled: Sequence[MetricRequest]
    exact: Sequence[MetricRequest]
    seconds: float = 0
    """How long its latest process took."""

    @classmethod
    def of(cls, adapter: Adapter, case: Case, inputs: RunInputs) -> Self | None:
        """Under the first selected profile that it offers, or its own first. None if nothing can be asked."""
        assert case.performance
        selected = (offer.advertised for offer in offers(inputs, adapter.name))
        profile = next(filter(None, [*selected, *adapter.description.performance_profiles]), None)
        known = declared(adapter.description, profile or "")
        bounded = (each for bounds in case.performance.profiles.values() for each in bounds.metrics.items())
        units = {
            name: each.unit for name, each in (known.items() if adapter.description.metrics else bounded)
        }
        if not profile or not units:
            return None
        metrics = [MetricRequest(id=name, unit=unit) for name, unit in units.items()]
        exact = [metric for metric in metrics if metric.id in known and known[metric.id].exact]
        return cls(adapter, case, profile, [metric for metric in metrics if metric not in exact], exact)

    @cached_property
    def _exact_once(self) -> dict[str, Decimal]:
        return self._read(self.exact) if self.exact else {}

    def measures(self) -> dict[str, Decimal]:
        """A run may ask for any of the metrics, so it must give no more than it is asked for."""
        if len(self.sampled) > 1:
            self._read(self.sampled[:1])
        return (self._read(self.sampled) if self.sampled else {}) | self._exact_once

    def measures_with(self, others: Sequence[Case]) -> None:
        self._read(self.sampled or self.exact, cases=others)

    def repeats(self) -> None:
        for name, again in self._read(self.exact).items():
            if abs(again - (first := self._exact_once[name])) > first * _EXACT_WITHIN:
                remedy = 'Drop "exact", so that it is sampled, or list what seeds it in `seedVariables`.'
                raise Unmet("check.notExact", f"{name} read {first}, and then {again}. {remedy}")

    def is_per_iteration(self) -> None:
        times = [metric for metric in self.sampled if dimension(metric.unit) == "time/iteration"]
        if counts := [metric for metric in self.exact if metric.unit.endswith("/iteration")]:
            for name, many in self._read(counts, _GROWTH).items():
                if many > (one := self._exact_once[name]) * (_GROWTH - 1) > 0:
                    raise _total(name, (1, one), (_GROWTH, many))
        if times:
            self._check_times(times)

    def _check_times(self, metrics: Sequence[MetricRequest]) -> None:
        """Noise can make a reading grow, but cannot make a slice outlast the process that ran it."""
        count, before = 1, self._read(metrics)
        for _ in range(_STEPS):
            count *= _GROWTH
            readings, enough = self._read(metrics, count), False
            for metric in metrics:
                old, new = before[metric.id], readings[metric.id]
                claimed = convert(new, metric.unit, "s/iteration") * count
                grew = new > 3 * old
                if claimed > self.seconds and grew:
                    raise _total(metric.id, (count // _GROWTH, old), (count, new))
                if claimed > 2 * self.seconds and metric is metrics[0]:
                    seen = f"{count} iterations take {claimed:.3g} s, in a process of {self.seconds:.3g} s"
                    remedy = f"Check that it runs `iterations` times, and that it reads in {metric.unit}."
                    raise Advice(f"By {metric.id}, {seen}. {remedy}")
                enough |= claimed > _ENOUGH_SECONDS and not grew
            if enough or self.seconds > _LEAST_WAIT_SECONDS:
                return
            before = readings

    def streams(self, *, brief: bool = False) -> None:
        asked = self._asked(self.sampled or self.exact, 1)
        full = item(self.case, asked)
        limits = self.adapter.limits
        wait = limits.timeout_seconds or round(_LEAST_WAIT_SECONDS + 5 * self.seconds)
        adapter = revised(self.adapter, limits=replace(limits, timeout_seconds=wait))
        remedy = "Answer each line as it arrives, with one line, and flush stdout. Or drop `stream`."
        try:
            with adapter.start("--measure", adapter.seeded(CONSTANT_SEED)) as process:
                stream = Stream(adapter, process)
                for sent in (full, Item(full.id, {"brief": True}, asked) if brief else full, full):
                    self._readings(self.case, stream.ask(sent).observations[full.id], asked)
                    if brief:
                        remedy = "Keep each case's input for its brief requests. Or drop `brief`."
                remedy = "Exit with status 0, and write nothing more, when stdin closes."
                stream.hang_up()
                stream.finish()
        except Breach as breach:
            if breach.code == "limit.timeout":
                raise Unmet("check.stream", f"Nothing happened for {wait:g} s. {remedy}") from None
            breach.message += f"\n{remedy}"
            raise

    def _asked(self, metrics: Sequence[MetricRequest], iterations: int) -> MeasurementRequest:
        return MeasurementRequest(
            profile=self.profile, iterations=iterations, warmup_iterations=1, metrics=tuple(metrics)
        )

    def _read(
        self, metrics: Sequence[MetricRequest], iterations: int = 1, cases: Sequence[Case] = ()
    ) -> dict[str, Decimal]:
        """The case's readings from a fresh process, which is sent `cases` too."""
        asked, began = self._asked(metrics, iterations), time.monotonic()
        items = [item(case, asked) for case in (self.case, *cases)]
        observations = self.adapter.ask("--measure", items, self.adapter.seeded(CONSTANT_SEED)).observations
        self.seconds = time.monotonic() - began
        return self._readings(self.case, observations[self.case.id], asked)

    def _readings(
        self, case: Case, observation: Observation, asked: MeasurementRequest
    ) -> dict[str, Decimal]:
        require_correct(case, observation, timed=True)
        return {name: Decimal(text) for name, text in read_measurement(case.id, observation, asked).items()}


def _total(metric: str, *readings: tuple[int, Decimal]) -> Unmet:
    seen = " and ".join(f"{value:.4g} over {count}" for count, value in readings)
    return Unmet(
        "check.total", f"{metric} grows with `iterations`: it read {seen}. Divide the total by them."
    )
