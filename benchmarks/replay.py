"""How long the commands on stored reports take, through the command line.

A real `run --against HEAD` samples 20 cases. Its recorded inputs are then repeated under new names, so
that every case of the large report has the rounds, slices and evidence of a real one.
"""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

from msgspec.structs import replace

from benchmarks.support import print_table, timed, tool
from perfgate.driver.archive import load_evidence
from perfgate.driver.git import git
from perfgate.judge.inputs import RunInputs
from perfgate.report.codec import encode
from perfgate.report.model import Report, build_report

_REAL_CASES = 20
_COMMANDS = {
    "replay": ["replay", "report.json"],
    "show": ["show", "report.json"],
    "show markdown": ["show", "report.json", "--format", "markdown"],
    "show junit": ["show", "report.json", "--format", "junit"],
    "show pyperf": ["show", "report.json", "--format", "pyperf"],
    "diff": ["diff", "report.json", "report.json"],
}


def record(root: Path) -> Report:
    (root / "lib.py").write_text("def total(n):\n    return sum(i * i for i in range(n))\n")
    suite = "---\nformatVersion: 1\nsuiteId: sums\nadapter: python\n---\n"
    for size in range(50, 50 * _REAL_CASES + 1, 50):
        case = {"id": f"n{size}", "input": {"call": "lib:total", "args": [size]}, "performance": {}}
        suite += f"\n## Test: {size} squares\n\n```yaml case\n{json.dumps(case)}\n```\n"
        suite += f"\n```yaml expect\nvalue: {sum(i * i for i in range(size))}\n```\n"
    (root / "corpus").mkdir()
    (root / "corpus/sums.md").write_text(suite)
    git(root, "init", "-q")
    git(root, "add", "-A")
    git(root, "-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "commit", "-qm", "start")
    arguments = ["run", "--against", "HEAD", "--output", "report.json"]
    done = timed([tool("perfgate"), *arguments], root, {"PERFGATE_CACHE": str(root.parent / "cache")})
    assert done.exit_status == 0, done.output
    return load_evidence(root / "report.json")


def enlarged(report: Report, count: int) -> Report:
    run = report.inputs
    assert isinstance(run, RunInputs) and run.base
    originals = {f"sums/c{n}": run.cases[n % len(run.cases)] for n in range(count)}

    def repeated(by_case: dict) -> dict:
        return {name: by_case[case.id] for name, case in originals.items()}

    base = replace(run.base.side, observations=repeated(run.base.side.observations))
    inputs = replace(
        run,
        cases=tuple(replace(case, id=name) for name, case in originals.items()),
        head=replace(run.head, observations=repeated(run.head.observations)),
        base=replace(run.base, side=base),
        samples=repeated(run.samples),
    )
    return build_report(
        inputs, report.source_documents, repeated(report.measurement_evidence), report.context
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, nargs="+", default=[100, 1000, 10_000])
    parser.add_argument("--commands", nargs="+", choices=_COMMANDS, default=list(_COMMANDS))
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "project")
        root.mkdir()
        real = record(root)
        for count in options.cases:
            size = (root / "report.json").write_bytes(encode(enlarged(real, count)))
            row = [f"{count:,}", f"{size / 1e6:.1f} MB"]
            for name in options.commands:
                done = [timed([tool("perfgate"), *_COMMANDS[name]], root) for _ in range(options.repeats)]
                assert not any(each.exit_status for each in done), done[0].output
                row.append(f"{statistics.median(each.seconds for each in done):.2f} s")
            rows.append(row)
    print_table(["Cases", "Report", *options.commands], rows)


if __name__ == "__main__":
    main()
