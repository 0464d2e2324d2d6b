"""What a user waits for before any work: `--help` beside asv's, and the driver's share of a one-case run.

    python -m benchmarks.startup [--repeats 15]

The adapter's own time is that of the three processes that the run starts, given the same requests.
"""

import argparse
import os
import statistics
import tempfile
from pathlib import Path

from benchmarks.support import print_table, timed, tool
from benchmarks.width import COUNTED, FAKE, answer, fake_project
from tests.support import Workspace


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=15)
    repeats = parser.parse_args().repeats
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PERFGATE_CACHE"] = f"{scratch}/cache"
        project = Workspace(Path(scratch, "project"))
        fake_project(project, 1, COUNTED)
        project.perfgate("requests", "--output", "../check")
        answer(project, os.devnull, "../replies", "--describe")
        answer(project, "../check", "../replies")
        project.perfgate("requests", "--observations", "../replies", "--output", "../measure")
        alone = '"$@" --describe && "$@" < ../check && "$@" --measure < ../measure'
        commands = {
            "`perfgate --help`": [tool("perfgate"), "--help"],
            "`asv --help`": [tool("asv"), "--help"],
            "`perfgate run`, one case": [tool("perfgate"), "run"],
            "its adapter alone": ["sh", "-c", alone, "sh", *FAKE],
        }
        turns = [[timed(argv, project.root) for argv in commands.values()] for _ in range(repeats + 1)][1:]
    assert not any(done.exit_status for turn in turns for done in turn), turns[0]
    medians = [statistics.median(done.seconds for done in column) for column in zip(*turns, strict=True)]
    rows = [*zip(commands, medians, strict=True), ("added by perfgate", medians[2] - medians[3])]
    print_table(("Command", "Median"), ((name, f"{seconds * 1000:.0f} ms") for name, seconds in rows))


if __name__ == "__main__":
    main()
