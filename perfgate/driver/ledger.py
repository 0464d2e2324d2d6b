"""What measuring has gathered so far. It survives an interruption, so the report can show it."""

from dataclasses import dataclass, field

from perfgate.common.record import Json, canonical, sha256
from perfgate.corpus.model import Case, Performance
from perfgate.driver.adapter import Adapter
from perfgate.driver.secrets import Secrets
from perfgate.judge.checks import Trial
from perfgate.judge.correctness import judge_observation
from perfgate.judge.inputs import Round, Samples
from perfgate.judge.oracle import asserted_channels
from perfgate.protocol.messages import CHANNELS, MeasurementRequest, Observation
from perfgate.protocol.replies import Breach, read_measurement

_LARGE_CHANNEL_BYTES = 2048


def kept(case: Case, observation: Observation, secrets: Secrets) -> Observation:
    """An observation as a report holds it: a large channel that no expectation reads becomes its digest."""
    needed = {"status", "detail", "diagnostics", *asserted_channels(case)}
    result = {}
    for name in ("status", "detail", *CHANNELS):
        if name in observation:
            value = (secrets.hide_places if name == "detail" else secrets.hide)(observation[name])
            if name not in needed and len(data := canonical(value)) > _LARGE_CHANNEL_BYTES:
                value = {"$sha256": sha256(data)}
            result[name] = value
    return result


class WrongResult(Exception):
    """A timed iteration did not pass the oracle, which ends its trial."""


@dataclass
class Entry:
    """One trial's `Samples`, while they grow."""

    iterations: list[int]
    warmups: list[int]
    rounds: list[Round] = field(default_factory=list)
    wrong: dict[int, Observation] = field(default_factory=dict)


@dataclass
class Ledger:
    secrets: Secrets
    entries: dict[tuple[str, str], Entry] = field(default_factory=dict)
    evidence: dict[str, dict[str, dict[str, Json]]] = field(default_factory=dict)
    fixed_layout: bool = False
    round_seconds: float | None = None

    def entry(self, trial: Trial) -> Entry:
        """Counts that the case does not give start at one."""
        key = trial.case.id, trial.key
        if key not in self.entries:
            given = [case.performance or Performance() for case in trial.arms]
            self.entries[key] = Entry(
                [each.iterations or 1 for each in given],
                [1 if each.warmup_iterations is None else each.warmup_iterations for each in given],
            )
        return self.entries[key]

    def read(
        self, trial: Trial, arm: int, adapter: Adapter, asked: MeasurementRequest, observation: Observation
    ) -> dict[str, str]:
        """A reply's readings. What its last iteration observed is checked, and its first evidence kept."""
        case = trial.arms[arm]
        if observation["status"] != "ok" or not observation.keys().isdisjoint(CHANNELS):
            observed = kept(case, observation, self.secrets)
            if judge_observation(case, observed, timed=True).status != "passed":
                self.entry(trial).wrong[arm] = observed
                raise WrongResult
        try:
            readings = read_measurement(case.id, observation, asked)
        except Breach as breach:
            raise adapter.blamed(breach) from None
        if "evidence" in observation:
            sets = self.evidence.setdefault(case.id, {}).setdefault(adapter.side, {})
            if (metrics := " ".join(sorted(readings))) not in sets:
                sets[metrics] = self.secrets.hide(observation["evidence"])
        return readings

    def samples(self) -> dict[str, dict[str, Samples]]:
        result: dict[str, dict[str, Samples]] = {}
        for (case, key), entry in self.entries.items():
            result.setdefault(case, {})[key] = Samples(
                iterations=tuple(entry.iterations),
                warmup_iterations=tuple(entry.warmups),
                rounds=tuple(entry.rounds),
                wrong=entry.wrong.get(0),
                other_wrong=entry.wrong.get(1),
            )
        return result
