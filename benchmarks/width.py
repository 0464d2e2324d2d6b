"""Every command at a small, a usual and ten times the usual size, with peak memory.

    python -m benchmarks.width [--usual 1000] [--only GROUP…]

The adapter is the tests' fake, which does no work, so the times are perfgate's own. Inputs are made in
another process, because a command's peak memory is never below that of the process that starts it.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from benchmarks.suites import suites
from benchmarks.support import print_table, timed, tool
from tests.support import REPOSITORY, Workspace

FAKE = [sys.executable, "-S", str(REPOSITORY / "tests/fakes/adapter.py")]
COUNTED = {
    "profiles": {
        "moon-7": {
            "metrics": {"steps": {"reference": 101, "toleranceAbsolute": 0, "unit": "count/iteration"}}
        }
    }
}
Commands = Iterator[str]
"""Each is timed before the next is asked for."""


def apart(function: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def fake_project(project: Workspace, cases: int, performance: dict[str, Any]) -> None:
    project.write("perfgate.toml", f'profiles = ["moon-7"]\n[adapters.fake]\ncommand = {json.dumps(FAKE)}')
    project.write("code.json", "{}")
    expect = {"value": 1, "performance": performance}
    project.suite(*(({"id": f"c{n}", "input": {}, "performance": {}}, expect) for n in range(cases)))
    project.git("init", "-q")
    project.git("config", "user.name", "bench")
    project.git("config", "user.email", "bench@example.invalid")
    project.commit()


def answer(project: Workspace, asked: str, replies: str, *flag: str) -> None:
    """A device's part in `requests` and `verify`."""
    script = 'asked=$1 replies=$2; shift 2; "$@" < $asked >> $replies'
    assert not timed(["sh", "-c", script, "sh", asked, replies, *FAKE, *flag], project.root).exit_status


def corpus(project: Workspace, cases: int) -> Commands:
    for name, text in suites(cases, 1).items():
        project.write(name, text)
    yield from ("validate", "list")


def counted(project: Workspace, cases: int) -> Commands:
    fake_project(project, cases, COUNTED)
    yield from ("describe", "run --no-measure", "run --output ../r.json", "replay ../r.json")
    yield from (f"show ../r.json --format {name}" for name in ("text", "markdown", "junit"))
    yield "diff ../r.json ../r.json"
    yield "received --corpus corpus/s.md --case s/c0 --report ../r.json --output ../new.md"
    yield "baseline --profile moon-7"


def elsewhere(project: Workspace, cases: int) -> Commands:
    fake_project(project, cases, COUNTED)
    yield "check-adapter fake"
    yield "run --shard 1/2 --output ../1.json"
    project.perfgate("run", "--shard", "2/2", "--output", "../2.json")
    yield "merge ../1.json ../2.json"
    yield "requests --output ../asked"
    answer(project, os.devnull, "../replies", "--describe")
    answer(project, "../asked", "../replies")
    yield "requests --observations ../replies --output ../asked"
    answer(project, "../asked", "../replies", "--measure")
    yield "verify --observations ../replies"


def paired(project: Workspace, cases: int) -> Commands:
    fake_project(project, cases, {})
    yield from ("run --against HEAD --output ../r.json", "show ../r.json --format pyperf")


def sources(project: Workspace, files: int) -> Commands:
    for number in range(files):
        project.write(f"src/p{number // 100}/m{number}.py", f"NUMBER = {number}\n" * 100)
    yield "init"
    for suite in project.root.glob("corpus/*.md"):
        suite.unlink()
    fake_project(project, 1, {"metrics": ["steps"]})
    yield from ("run --against HEAD", "run --against HEAD --seed 1")  # a cold checkout, then a cached one


def results(project: Workspace, benchmarks: int) -> Commands:
    lines = (f"BenchmarkN{n}-2 1000 {100 + run} ns/op\n" for n in range(benchmarks) for run in range(6))
    project.write("go.txt", "pkg: example.invalid/lib\n" + "".join(lines))
    yield "import go.txt"


def fill_archive(root: Path, count: int) -> None:
    from benchmarks.dashboard import commits, real_report, reports
    from perfgate.driver.archive import name_for

    root.rmdir()
    for data in reports(real_report(root), commits(root, count + 1), metrics=20):
        (root / "reports" / name_for(data)).write_bytes(data)


def archive(project: Workspace, count: int) -> Commands:
    apart(fill_archive, project.root, count)
    project.git("init", "-q", "--bare", "../remote")
    yield from ("history", "dashboard --output ../site", "sync --remote ../remote")


def commits(project: Workspace, count: int) -> Commands:
    fake_project(project, 1, {"metrics": ["steps"]})
    project.git("tag", "good")
    for number in range(count):
        project.write(
            "code.json", json.dumps({"label": number, "costs": {"s/c0": 100 << (number >= count // 2)}})
        )
        project.git("commit", "-qam", str(number))
    yield "bisect --good good --case s/c0"


GROUPS = {
    corpus: ("cases", 1),
    counted: ("cases", 1),
    elsewhere: ("cases", 1),
    paired: ("sampled cases", 0.1),
    sources: ("source files", 1),
    results: ("benchmarks", 1),
    archive: ("reports of 20 metrics", 0.1),
    commits: ("commits", 0.03),
}
"""What the size counts, and its usual number as a share of `--usual`."""


def time_group(group: Callable[[Workspace, int], Commands], size: int) -> dict[str, str]:
    cells = {}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PERFGATE_CACHE"] = f"{scratch}/cache"
        project = Workspace(Path(scratch, "project"))
        for command in group(project, size):
            done = timed([tool("perfgate"), *command.split()], project.root)
            assert done.exit_status == 0, (command, done.output[-2000:])
            cells[command.replace("../", "")] = f"{done.seconds:.2f} s, {done.peak_mib:.0f} MiB"
    return cells


def driver_seconds(cases: int, sampled: bool) -> tuple[float, int]:
    """The CPU time of the driver's own process from reading the suite to archiving, and the slices."""
    from perfgate import api

    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PERFGATE_CACHE"] = f"{scratch}/cache"
        project = Workspace(Path(scratch, "project"))
        fake_project(project, cases, {} if sampled else COUNTED)
        began = time.process_time()
        report, _ = api.run(
            api.find_project(project.root), api.RunRequest(against="HEAD" if sampled else None)
        )
        seconds = time.process_time() - began
    assert report.status == "passed"
    rounds = [
        each for case in report.inputs.samples.values() for trial in case.values() for each in trial.rounds
    ]
    return seconds, sum(
        len(arm.get("lap", "").split()) for each in rounds for arm in (each.subject, each.other)
    )


def driver_costs(usual: int) -> list[tuple[str, str]]:
    """What each further case and slice costs. A slice bears its share of calibration and warm-up."""
    (one, _), (many, _) = (apart(driver_seconds, cases, False) for cases in (1, 10 * usual + 1))
    (short, few), (long, slices) = (apart(driver_seconds, cases, True) for cases in (1, usual // 3))
    return [
        ("each case, checked and counted", f"{(many - one) / (10 * usual) * 1e3:.2f} ms"),
        ("each slice", f"{(long - short) / (slices - few) * 1e6:.0f} µs"),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--usual", type=int, default=1000)
    names = [*(group.__name__ for group in GROUPS), "driver"]
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    options = parser.parse_args()

    def rows() -> Iterator[list[str]]:
        for group, (noun, share) in GROUPS.items():
            if group.__name__ in options.only:
                usual = round(options.usual * share)
                columns = [time_group(group, size) for size in (max(usual // 10, 2), usual, usual * 10)]
                for command in columns[0]:
                    yield [f"`{command}`", f"{usual:,} {noun}", *(cells[command] for cells in columns)]

    print_table(("Command", "Usual size", "A tenth", "Usual", "Ten times"), rows())
    if "driver" in options.only:
        print()
        print_table(("Driver CPU time for", "Time"), driver_costs(options.usual))


if __name__ == "__main__":
    main()
