"""Is `run.instructions` free of noise? Comparisons beside a noisy neighbour, at a tolerance of 0.5%.

Each run compares an unchanged base with a head that is the same, has a harmless edit, or does 1% more.
Usage: python -m benchmarks.instructions [RUNS]
"""

import json
import os
import random
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.support import noisy_neighbour, print_table, timed, tool

FILES = {
    "work.py": """{extra}
def index():
    words = {{}}
    for number in range({size}):
        words.setdefault(str(number % 97), []).append(number * 0.5)
    return len(words)
""",
    "work.awk": "{extra}\nBEGIN {{ for (i = 0; i < {size} * 10; i++) words[i % 97] += i }}\n",
}
HARMLESS = {"work.py": "def unused{0}(): return 'text {0}'\n", "work.awk": "function unused{0}() {{ }}\n"}
INPUTS = {"python": {"call": "work:index"}, "command": {"argv": ["awk", "-f", "work.awk"]}}
SIZE = 10_000


def write(root: Path, size: int = SIZE, unused: int = 0) -> None:
    (root / "corpus").mkdir(parents=True, exist_ok=True)
    for name, source in FILES.items():
        extra = "".join(map(HARMLESS[name].format, range(unused)))
        (root / name).write_text(source.format(size=size, extra=extra))
    for adapter, given in INPUTS.items():
        case = {"id": "work", "input": given, "performance": {"metrics": ["run.instructions"]}}
        front = f"---\nformatVersion: 1\nsuiteId: {adapter}\nadapter: {adapter}\n---\n"
        (root / f"corpus/{adapter}.md").write_text(
            f"{front}\n## Test: Work\n\n```yaml case\n{json.dumps(case)}\n```\n"
        )


def compare(head: Path, base: Path) -> dict[str, dict]:
    """Each adapter's result."""
    report = head.parent / "report.json"
    done = timed([tool("perfgate"), "run", "--against", base, "--tolerance=0.5%", "--output", report], head)
    assert done.exit_status in (0, 1), done.output
    cases = json.loads(report.read_bytes())["cases"]
    return {case["id"].split("/")[0]: case["performance"]["metrics"]["run.instructions"] for case in cases}


def rows(scratch: Path, runs: int) -> Iterator[list[str]]:
    head, base = scratch / "head", scratch / "the base, in a longer path"
    write(base)
    edits = {
        "none": lambda: write(head),
        "harmless": lambda: write(head, unused=random.randrange(1, 20)),
        "+1% of work": lambda: write(head, SIZE * 101 // 100),
    }
    for edit, make in edits.items():
        reports = [make() or compare(head, base) for _ in range(runs)]
        for adapter in INPUTS:
            results = [report[adapter] for report in reports]
            counts = [float(result["measured"]) for result in results]
            changes = [float(result["measured"]) / float(result["reference"]) - 1 for result in results]
            red = sum(not result["passed"] for result in results)
            spread, change = max(counts) / min(counts) - 1, f"{min(changes):+.3%} to {max(changes):+.3%}"
            yield [f"`{adapter}`", edit, f"{counts[0]:,.0f}", f"{spread:.4%}", change, f"{red} of {runs}"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory, noisy_neighbour():
        os.environ["PERFGATE_CACHE"] = f"{directory}/cache"
        header = ["Adapter", "Edit", "Instructions", "Spread over runs", "Change from the base", "Red"]
        print_table(header, rows(Path(directory), int(sys.argv[1]) if sys.argv[1:] else 10))
