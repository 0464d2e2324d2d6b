"""A `pyperf.Runner` that hands each benchmark to the adapter instead of starting workers.

Every `bench_*` method and `timeit` ends in `Runner._main` with a function that takes a number of loops
and returns seconds. That function is used as it is, so the timed region is pyperf's own. The script
sees itself as a worker. An iteration is what pyperf reports a time for: one of a loop's `inner_loops`.
"""

from __future__ import annotations

import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from math import inf
from time import perf_counter
from types import FrameType
from typing import Any

import pyperf
import pyperf._timeit

from ..kit.timer import Timer


class Task:
    def __init__(self, name: str, seconds: Callable[[int], float], task: Any = None) -> None:
        self.name = name.strip()
        self._seconds = seconds
        self._inner_loops = (task and task.inner_loops) or 1
        self._fixed_loops = task.loops if task else 0
        self.unit = task.metadata["unit"] if task else "second"
        self.command: Sequence[str] = ()
        self.line = _script_line(sys._getframe())
        self.last = 1.0
        """Seconds for each iteration, when last timed."""

    def run(self, iterations: int, timer: Timer) -> tuple[float, int]:
        """Nanoseconds, and the number of iterations, which is rounded up to whole loops."""
        loops = -(-iterations // self._inner_loops)
        # A script that fixes the number of loops may rely on it.
        batches = [self._fixed_loops] * -(-loops // self._fixed_loops) if self._fixed_loops else [loops]
        timer.reset()
        timer.start()
        reported = sum(float(self._seconds(batch)) for batch in batches) * 1e9
        timer.stop()
        if not 0 <= reported < inf:
            raise ValueError(f"the benchmark returned {reported / 1e9} as its time")
        # A part of the call cannot have run for longer than the whole: the rest was lost to other programs.
        if reported <= timer.elapsed + timer.discounted:
            reported = min(reported, timer.elapsed)
        made = sum(batches) * self._inner_loops
        self.last = reported / made / 1e9 or self.last
        return reported, made

    def files(self) -> list[str]:
        """A command's program, and the arguments that may be its scripts."""
        return [shutil.which(self.command[0]) or "", *self.command[1:]] if self.command else []


def take_over(meet: Callable[[Task], None]) -> None:
    """From now on, a script's benchmarks go to `meet`."""

    def offer(runner: Any, task: Task) -> Any:
        if task.name in runner._bench_names:
            raise ValueError(f"two benchmarks are named {task.name!r}")
        runner._bench_names.add(task.name)
        meet(task)
        run = pyperf.Run([task.last], metadata={"name": task.name}, collect_metadata=False)
        return pyperf.Benchmark([run])

    def main(runner: Any, task: Any) -> Any:
        return offer(runner, Task(task.name, lambda loops: task.task_func(task, loops), task))

    def bench_command(runner: Any, name: str, command: Sequence[str]) -> Any:
        """pyperf's own starts a Python for each value, which takes longer than most slices."""
        runner.parse_args()
        task = Task(name, lambda loops: _command_seconds(command, loops))
        task.command = [str(part) for part in command]
        return offer(runner, task)

    pyperf.Runner._main = main
    pyperf.Runner.bench_command = bench_command
    pyperf.Runner._process_args = lambda runner: vars(runner.args).update(worker=True, profile=None)
    # pyperf's own would turn the exception into an exit status.
    pyperf._timeit.display_error = _raise_again


def allow_a_runner() -> None:
    """pyperf allows one for each process."""
    pyperf.Runner._created.clear()


def _raise_again(*_: object) -> None:
    raise


def _command_seconds(command: Sequence[str], loops: int) -> float:
    start = perf_counter()
    for _ in range(loops):
        if status := subprocess.call(command):
            raise RuntimeError(f"the command exited with status {status}")
    return perf_counter() - start


def _script_line(frame: FrameType | None) -> int:
    while frame and frame.f_globals.get("__name__") != "__main__":
        frame = frame.f_back
    return frame.f_lineno if frame else 0
