"""Discovery, the correctness phase, and slices served from inside the script's own `bench_*` call.

A benchmark may depend on the moment of that call: a loop's variable, a temporary directory. So the
script waits there while its case is served, and runs again when an earlier benchmark is asked for.
"""

from __future__ import annotations

import os
from collections import Counter
from typing import TYPE_CHECKING

from ..hosted.desk import Desk, rejected
from ..hosted.sources import ROOT, files_that_embed, in_project, is_benchmark_source
from ..hosted.startup import own_garbage
from ..kit.replies import CaseError, failure, measured, told
from ..kit.timer import Timer
from .scripts import Interpreter, Script, configured
from .tasks import Task, allow_a_runner, take_over

if TYPE_CHECKING:
    from ..hosted.startup import Worker
    from ..kit.replies import Document


def discover(worker: Worker) -> None:
    found: dict[Script, list[Task]] = {}
    interpreter = Interpreter()
    os.dup2(worker.stderr, 2)  # A script may have something to say about its arguments.
    try:
        for pattern, scripts in configured(worker.args):
            for script in scripts:
                if script not in found:
                    take_over(found.setdefault(script, []).append)
                    if error := _run(interpreter, script):
                        raise CaseError(f"{script.path} failed: {told(error)}")
            if not any(found[script] for script in scripts):
                raise CaseError(f"{pattern} defines no pyperf benchmark")
    except CaseError as error:
        worker.refuse(str(error))
    names = Counter(task.name for tasks in found.values() for task in tasks)
    cases = [_case(script, task, names[task.name] > 1) for script, tasks in found.items() for task in tasks]
    worker.discovered(cases, (case["path"] for case in cases if is_benchmark_source(case["path"])))


def _case(script: Script, task: Task, ambiguous: bool) -> Document:
    embeds = in_project(script.path) and not is_benchmark_source(script.path)
    return {
        "id": f"{' '.join((script.path, *script.arguments))}::{task.name}" if ambiguous else task.name,
        "input": {"script": script.path, "args": script.arguments, "name": task.name},
        "path": script.path,
        "line": task.line,
        "skip": None if task.unit == "second" else f"its unit is {task.unit}, not a time",
        "embeddedIn": [script.path] if embeds else [],
    }


def _run(interpreter: Interpreter, script: Script) -> BaseException | None:
    allow_a_runner()
    try:
        interpreter.run(script)
    except (Exception, SystemExit) as error:
        return error
    return None


def _place(case: Document) -> tuple[Script, str] | None:
    try:
        return Script(case["input"]["script"], tuple(case["input"]["args"])), case["input"]["name"]
    except (KeyError, TypeError):
        return None


class Server:
    def __init__(self, worker: Worker) -> None:
        self._desk = Desk(worker)
        self._interpreter = Interpreter()
        self._timer = Timer()
        self._controls = self._timer.qualify() if worker.mode == "--measure" else None
        self._script = Script("", ())

    def serve(self) -> None:
        while case := self._desk.next():
            if not (place := _place(case)):
                self._desk.answer(
                    case, failure(CaseError("this adapter runs only the cases that it discovers"))
                )
                continue
            self._script = place[0]
            self._desk.announce(case)
            if self._controls:
                self._sample(case)
            else:
                self._check()

    def _check(self) -> None:
        """One run of the script for all of its cases. What it asserts after a benchmark counts too."""
        places = ((case, _place(case)) for case in self._desk.waiting.values())
        cases = [(place[1], case) for case, place in places if place and place[0] == self._script]
        named, observations = dict(cases), {}

        def meet(task: Task) -> None:
            if task.name in named:
                self._desk.announce(named[task.name])
                observations[task.name] = self._once(task)

        take_over(meet)
        self._desk.executed.add(os.path.join(ROOT, self._script.path))
        error = _run(self._interpreter, self._script)
        for name, case in cases:
            own = observations.get(name)
            self._desk.answer(
                case, own if own and (own["status"] != "ok" or not error) else _unreached(error)
            )

    def _once(self, task: Task) -> Document:
        self._desk.executed.update(os.path.abspath(file) for file in task.files() if os.path.isfile(file))
        try:
            embedded = files_that_embed(lambda: task.run(1, self._timer), [self._script.path])
        except (Exception, SystemExit) as error:
            return rejected("call", "pyperf.failed", told(error))
        return {"status": "ok", "embeddedIn": embedded} if embedded else {"status": "ok"}

    def _sample(self, first: Document) -> None:
        @own_garbage()
        def meet(task: Task) -> None:
            while (case := self._desk.next()) and _place(case) == (self._script, task.name):
                if "brief" not in case:
                    self._desk.announce(case)
                self._desk.answer(case, self._slice(case, task))

        take_over(meet)
        error = _run(self._interpreter, self._script)
        if self._desk.waiting.get(first["id"]) is first:
            self._desk.answer(first, _unreached(error))

    def _slice(self, case: Document, task: Task) -> Document:
        asked = case["measurement"]
        try:
            if asked.get("warmupIterations"):
                task.run(asked["warmupIterations"], self._timer)
            elapsed, made = task.run(asked["iterations"], self._timer)
            observation = measured(case, {"run.elapsed": elapsed}, made)
        except CaseError as error:
            return failure(error)
        except (Exception, SystemExit) as error:
            return rejected("call", "pyperf.failed", told(error))
        if "brief" not in case:
            observation["evidence"] = {**self._timer.evidence(), "calls": made, "controls": self._controls}
        return observation


def _unreached(error: BaseException | None) -> Document:
    if error:
        return rejected("script", "pyperf.failed", told(error))
    return rejected("script", "pyperf.notDefined", "the script defines no such benchmark here")
