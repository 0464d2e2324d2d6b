"""One trial of perfgate on an existing suite: false reds, catches, and time beside the harness's own run.

    python -m benchmarks.harness_trial PROJECT --slow-down 'sed -i s/100/110/ work.go' -- go test -bench .

The project is copied twice, and is never changed. Both tools are timed warm: after everything is built.
"""

import argparse
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from benchmarks.support import Timed, print_table, timed


class Trial(NamedTuple):
    cases: int
    unchanged: list[Timed]
    slowed: list[Timed]
    caught: int
    """Slowed runs that failed on a metric, and not on a wrong result."""
    own_seconds: float | None
    """The harness's default run, on the base and then on the head."""


def trial(
    project: Path,
    slow_down: Callable[[Path], object],
    own_command: Sequence[str] | None,
    *,
    runs: int = 20,
    slowed_runs: int = 5,
    prepare: Sequence[str] = (),
    options: Sequence[str] = (),
    env: Mapping[str, str] | None = None,
) -> Trial:
    """`slow_down(root)` adds 10% of work to a copy of `project`, which has its perfgate.toml.

    `prepare` builds for `own_command`, untimed; with no `own_command` the harness is not run.
    `options` go to `perfgate run`.
    """
    with tempfile.TemporaryDirectory() as scratch:
        base, head, report = (Path(scratch, name) for name in ("base", "head", "report.json"))
        for side in (base, head):
            shutil.copytree(project, side, symlinks=True)
        variables = {"PERFGATE_CACHE": str(Path(scratch, "cache")), **os.environ, **(env or {})}

        def gate() -> Timed:
            command = [sys.executable, "-m", "perfgate", "run", f"--against={base}", f"--output={report}"]
            done = timed([*command, *options], head, variables)
            if done.exit_status == 2:
                sys.exit(f"perfgate gave an error:\n{done.output}")
            return done

        def own(command: Sequence[str], side: Path) -> float:
            done = timed(command, side, variables)
            if done.exit_status:
                sys.exit(f"{shlex.join(command)} failed:\n{done.output}")
            return done.seconds

        gate()
        cases = len(msgspec.json.decode(report.read_bytes())["cases"])
        unchanged = [gate() for _ in range(runs)]
        own_seconds = None
        if own_command:
            for side in (base, head) if prepare else ():
                own(prepare, side)
            own_seconds = own(own_command, base) + own(own_command, head)
        slow_down(head)
        slowed, caught = [], 0
        for _ in range(slowed_runs):
            slowed.append(gate())
            results = msgspec.json.decode(report.read_bytes())["cases"]
            caught += any(case["status"] == "failed" and not case["mismatches"] for case in results)
        return Trial(cases, unchanged, slowed, caught, own_seconds)


def print_trials(trials: Iterable[tuple[str, Trial]]) -> None:
    header = ("Harness", "Cases", "False reds", "Undecided", "+10% caught", "perfgate, s", "Own run × 2, s")
    print_table(header, (_row(name, result) for name, result in trials))


def _row(name: str, result: Trial) -> Sequence[object]:
    statuses = [run.exit_status for run in result.unchanged]
    return (
        name,
        result.cases,
        f"{statuses.count(1)}/{len(statuses)}",
        f"{sum(status > 1 for status in statuses)}/{len(statuses)}",
        f"{result.caught}/{len(result.slowed)}",
        f"{statistics.median(run.seconds for run in result.unchanged):.1f}" if statuses else "not run",
        "not run" if result.own_seconds is None else f"{result.own_seconds:.1f}",
    )


def add_counts(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--runs", type=int, default=20, help="gates of unchanged code")
    parser.add_argument("--slowed-runs", type=int, default=5, help="gates of the slowed code")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("project", type=Path)
    parser.add_argument("own", nargs="+", help="the harness's default command, after --")
    parser.add_argument(
        "--slow-down", required=True, type=shlex.split, help="a command that adds 10%% of work"
    )
    parser.add_argument("--prepare", default=(), type=shlex.split, help="builds for the harness's own run")
    add_counts(parser)
    args = parser.parse_args()
    result = trial(
        args.project,
        lambda root: subprocess.run(args.slow_down, cwd=root, check=True),
        args.own,
        runs=args.runs,
        slowed_runs=args.slowed_runs,
        prepare=args.prepare,
    )
    print_trials([(args.project.resolve().name, result)])


if __name__ == "__main__":
    main()
