"""Slices of runs. Every run of a case must end as its first did, and the driver checks the last."""

from __future__ import annotations

import os

from ..kit.replies import CaseError, measured
from .program import Program, read_program
from .runner import Runner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..kit.replies import Document
    from .instructions import Instructions
    from .memory import PeakMemory
    from .runner import Run

_SAMPLES_KEPT = 5
_CONTROL_NS = 1_000_000
_CONTROL_ATTEMPTS = 50


class Slices:
    def __init__(self) -> None:
        self._runner = Runner()
        self._programs: dict[str, Program] = {}
        self._statuses: dict[Program, int] = {}
        self._controls: Document = {}
        self._counters: dict[str, PeakMemory | Instructions] = {}

    def measure(self, case: Document) -> Document:
        if case["id"] not in self._programs:
            self._programs[case["id"]] = read_program(case)
        program, asked = self._programs[case["id"]], case["measurement"]
        names = {metric["id"] for metric in asked["metrics"]}
        totals: dict[str, float] = {}
        scope = "the program and its children"
        evidence: Document = {"program": os.path.basename(program.argv[0]), "scope": scope}
        runs = self._runs(program, asked["warmupIterations"], self._runner.run)
        for name in sorted(names & {"run.peak-rss", "run.instructions"}):
            counter = self._counter(name)
            runs = self._runs(program, asked["iterations"], counter.run)
            samples = [run.reading for run in runs]
            totals[name] = max(samples) if name == "run.peak-rss" else sum(samples)
            evidence[name] = {"controls": counter.controls, "samples": samples[:_SAMPLES_KEPT]}
        if names - totals.keys():
            self._controls = self._controls or self._qualify()
            runs = self._runs(program, asked["iterations"], self._runner.run)
            totals["run.elapsed"] = sum(run.elapsed for run in runs)
            totals["run.cpu"] = sum(run.cpu for run in runs)
            evidence["controls"] = self._controls
            evidence["runs"] = [_timing(run) for run in runs[:_SAMPLES_KEPT]]
        if "brief" in case:
            return measured(case, totals)
        return {**measured(case, totals), **runs[-1].channels(), "evidence": evidence}

    def _runs(self, program: Program, count: int, once: Callable[[Program], Run]) -> list[Run]:
        runs: list[Run] = []
        for _ in range(count):
            if runs:
                runs[-1].stdout.clear()
                runs[-1].stderr.clear()
            runs.append(run := once(program))
            first = self._statuses.setdefault(program, run.status)
            if run.status != first:
                raise CaseError(f"a timed run ended with status {run.status}, not {first}{run.last_words()}")
        return runs

    def _counter(self, name: str) -> PeakMemory | Instructions:
        if name not in self._counters and name == "run.peak-rss":
            from .memory import PeakMemory

            self._counters[name] = PeakMemory(self._runner)
        elif name not in self._counters:
            from .instructions import Instructions

            self._counters[name] = Instructions(self._runner)
        return self._counters[name]

    def _qualify(self) -> Document:
        """An empty program costs only its start, which is CPU time; a sleep adds elapsed time alone."""
        programs = Program(["true"], {}), Program(["sleep", str(_CONTROL_NS / 1e9)], {})
        for _ in range(_CONTROL_ATTEMPTS):
            empty, asleep = map(self._runner.run, programs)
            slept = asleep.elapsed - asleep.cpu
            if (
                0 < empty.cpu < 2 * empty.elapsed
                and slept > _CONTROL_NS * 0.8
                and asleep.elapsed > empty.elapsed
            ):
                return {"knownNs": _CONTROL_NS, "empty": _timing(empty), "asleep": _timing(asleep)}
        raise CaseError(f"the clocks failed their controls: true {_timing(empty)}, sleep {_timing(asleep)}")


def _timing(run: Run) -> Document:
    wait = "subtracted" if run.alone else "kept"
    return {"elapsedNs": run.elapsed, "wallNs": run.wall, "cpuNs": run.cpu, "runQueueWait": wait}
