"""One reading for each of many trials, in as few requests as the protocol allows."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

from perfgate.driver.adapter import CONSTANT_SEED, Adapter, item
from perfgate.driver.ledger import Ledger, WrongResult
from perfgate.judge.checks import Trial
from perfgate.judge.inputs import Round
from perfgate.protocol.messages import LEVEL_PATHS

AdapterFor = Callable[[Trial, int], Adapter]
"""The adapter of a trial's arm, under the limits of the trial's profile."""


class Unanswered(Exception):
    """The reply to a request is not there yet."""


def measure_in_batches(trials: Sequence[Trial], adapter_for: AdapterFor, ledger: Ledger) -> None:
    """Add one round of one slice to each trial."""
    readings: dict[tuple[int, int], dict[str, str]] = {}
    for batch in _batches(trials):
        adapter = adapter_for(trials[batch[0][0]], batch[0][1])
        items = []
        for number, arm in batch:
            trial, entry = trials[number], ledger.entry(trials[number])
            items.append(item(trial.arms[arm], trial.measurement(entry.iterations[arm], entry.warmups[arm])))
        level = LEVEL_PATHS in adapter.description.capabilities
        with suppress(Unanswered), adapter.levelled() if level else nullcontext({}) as paths:
            if "PWD" in paths:
                ledger.secrets.add_place(Path(paths["PWD"]))
            observations = adapter.ask("--measure", items, adapter.seeded(CONSTANT_SEED) | paths).observations
            for (number, arm), sent in zip(batch, items, strict=True):
                assert sent.measurement
                with suppress(WrongResult):
                    observation = observations[sent.id]
                    readings[number, arm] = ledger.read(
                        trials[number], arm, adapter, sent.measurement, observation
                    )
    for number, trial in enumerate(trials):
        if all((number, arm) in readings for arm in range(len(trial.arms))):
            ledger.entry(trial).rounds.append(
                Round(subject=readings[number, 0], other=readings.get((number, 1), {}))
            )


def _batches(trials: Sequence[Trial]) -> Iterable[list[tuple[int, int]]]:
    """Trial and arm numbers. A request has one adapter, side and profile, and names a case once."""
    batches: dict[tuple[object, ...], list[tuple[int, int]]] = {}
    seen: Counter[tuple[object, ...]] = Counter()
    for number, trial in enumerate(trials):
        for arm, case in enumerate(trial.arms):
            process = case.adapter, trial.side(arm), trial.offer.name
            seen[*process, case.id] += 1
            batches.setdefault((*process, seen[*process, case.id]), []).append((number, arm))
    return batches.values()
