"""Files in place of processes, for a device that the driver cannot start.

The gate takes the same steps as in a live run, and finds each reply by its request's digest. A request
with no reply yet is what `perfgate requests` writes. Each line stands for a process of its own.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec.structs import replace

from perfgate.common.problems import error, some
from perfgate.common.record import Json
from perfgate.driver import files
from perfgate.driver.adapter import Adapter
from perfgate.driver.batches import Unanswered, measure_in_batches
from perfgate.driver.catalogue import discovering
from perfgate.driver.gate import opened
from perfgate.driver.gathering import Gate
from perfgate.driver.options import RunRequest
from perfgate.driver.project import Project
from perfgate.judge.checks import Evidence, Trial
from perfgate.judge.plan import plan
from perfgate.judge.sequential import UNPAIRED
from perfgate.protocol import replies
from perfgate.protocol.replies import Breach
from perfgate.protocol.requests import Request
from perfgate.report.model import Report

_LIMIT_MIB = 256


class _Correspondent(Adapter):
    """An adapter whose replies were written down."""

    answers: dict[str, Json]
    waiting: list[Request]

    def _exchange(self, flag: str | None, sent: Request | None, env: Mapping[str, str]) -> Json:
        if (key := sent.digest if sent else "") in self.answers:
            return self.answers.pop(key)
        assert sent
        self.waiting.append(sent)
        raise Unanswered


def _read_answers(paths: Sequence[Path]) -> dict[str, Json]:
    """By request digest. The description has none."""
    answers: dict[str, Json] = {}
    for path in paths:
        try:
            documents = replies.documents(files.read(path, _LIMIT_MIB))
        except Breach as breach:
            raise error(breach.code, breach.message, str(path)) from None
        if not documents or not all(isinstance(document, dict) for document in documents):
            raise error(
                "observations.shape", "It must hold the adapter's replies, one after another.", str(path)
            )
        for document in documents:
            if answers.setdefault(str(document.get("requestDigest", "")), document) != document:
                raise error(
                    "observations.repeated", "It holds two answers to one request. Keep one.", str(path)
                )
    return answers


def _implied_description(answers: dict[str, Json], profiles: Sequence[str]) -> Json:
    """Without a description, the replies name the adapter, and it is taken to offer the selected profiles."""
    first: Json = next(iter(answers.values()), {})
    return {
        "formatVersion": 1,
        "implementation": first.get("implementation", {"id": "", "version": ""}),
        "capabilities": first.get("capabilities", []),
        "performanceProfiles": list(profiles),
    }


@contextmanager
def _corresponding(
    project: Project, request: RunRequest, paths: Sequence[Path]
) -> Iterator[tuple[Gate, _Correspondent]]:
    answers = _read_answers(paths)
    with opened(project, request) as gate:
        if discovering(project.config, gate.corpus, request):
            raise error("observations.discovered", "Discovered cases need a live adapter. Use --corpus.")
        gate.select()
        name, *others = dict.fromkeys(case.adapter for case in gate.cases)
        if others:
            message = f"One file serves one adapter, and these cases use {some([name, *others])}."
            raise error("observations.manyAdapters", f"{message} Use --corpus or --case.")
        site = gate.sites["head"]
        live = site.adapter(name, build=False)
        adapter = site.adapters[name] = _Correspondent(
            name, "head", (), live.root, {}, live.limits, code=live.code
        )
        answers.setdefault("", _implied_description(answers, gate.inputs().options.profiles))
        adapter.answers, adapter.waiting = answers, []
        yield gate, adapter


def _follow(gate: Gate, adapter: _Correspondent) -> None:
    """Take the gate's steps as far as the answers go."""
    gate.describe("head")
    with suppress(Unanswered):
        gate.observe("head", gate.cases)  # all of them: the first request is made before the description
        head, runnable = gate.sides["head"], {case.id for case in gate.runnable("head", gate.cases)}
        gate.sides["head"] = replace(
            head, observations={k: v for k, v in head.observations.items() if k in runnable}
        )
        planned = plan(gate.inputs())
        measure_in_batches([trial for trial in planned.trials if trial.once], gate.adapter_for, gate.ledger)
        sampled = [trial for trial in planned.trials if not trial.once]
        while sampled := [trial for trial in sampled if _undecided(gate, trial, planned.judged)]:
            asked = len(adapter.waiting)
            for _ in range(UNPAIRED["minimum_rounds"]):  # a trip to the device is worth many rounds
                measure_in_batches(sampled, gate.adapter_for, gate.ledger)
            if len(adapter.waiting) > asked:
                break
    if adapter.answers:
        message = (
            "They answer requests that this code and selection do not make, so they prove nothing about it."
        )
        raise error(
            "observations.foreign", f"{message} Make new requests, with the options that verify gets."
        )


def _undecided(gate: Gate, trial: Trial, judged: int) -> bool:
    entry = gate.ledger.entry(trial)
    return not entry.wrong and not Evidence(trial, judged, entry.rounds).decided


def write_requests(project: Project, request: RunRequest, observations: Sequence[Path], output: Path) -> str:
    """Write what to ask next, and say what to do with it."""
    if output.exists() and any(output.samefile(path) for path in observations if path.exists()):
        raise error("output.source", "This would replace the observations. Choose another file.", str(output))
    with _corresponding(project, request, observations) as (gate, adapter):
        _follow(gate, adapter)
    files.write(output, b"".join(each.line for each in adapter.waiting))
    if not adapter.waiting:
        return "There is nothing left to ask. Run `perfgate verify`."
    if adapter.waiting[0].items[0].measurement is None:
        return "Wrote the correctness request. Keep the replies of `ADAPTER --describe` and `ADAPTER < FILE`."
    return f"Wrote {len(adapter.waiting)} request(s). Give each line to a fresh `ADAPTER --measure`."


def verify(project: Project, request: RunRequest, observations: Sequence[Path]) -> Report:
    with _corresponding(project, request, observations) as (gate, adapter):
        try:
            _follow(gate, adapter)
        except Breach as breach:
            return gate.report(breach)
        if not gate.sides["head"].observations and adapter.waiting:
            raise error("observations.missing", "They hold no reply to the correctness request. Add it.")
        gate.ledger.entries = {
            key: each for key, each in gate.ledger.entries.items() if each.rounds or each.wrong
        }
        return gate.report()
