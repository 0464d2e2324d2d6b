"""Is `run.instructions` free of noise? Comparisons beside a noisy neighbour, at a tolerance of 0.5%.

Each run compares an unchanged base, in a path of random length, with a head that is the same, has a harmless
edit, or does 1% more. `dumps`, `words` and `sh` were chosen because they are sensitive to the heap's layout.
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
from tests.support import Workspace

FILES = {
    "work.py": """import json, re
{extra}
ROWS = [dict(name=f"user{{n}}", tags=["a", "b" * (n % 100)]) for n in range({size} // 10)]
TEXT = "the quick brown fox " * ({size} // 10)

def index():
    words = {{}}
    for number in range({size}):
        words.setdefault(str(number % 97), []).append(number * 0.5)
    return len(words)

def dumps():
    return len(json.dumps(ROWS))

def words():
    return len({{word.upper() for word in re.findall("[a-z]+", TEXT)}})
""",
    "work.awk": "{extra}\nBEGIN {{ for (i = 0; i < {size} * 10; i++) words[i % 97] += i }}\n",
    "work.sh": "{extra}\ni=100000; while [ $i -lt $((100000 + {size})) ]; do i=$((i + 1)); done\n",
}
HARMLESS = {
    "work.py": "def unused{0}(): return 'text {0}'\n",
    "work.awk": "function unused{0}() {{ }}\n",
    "work.sh": "unused{0}() {{ echo {0}; }}\n",
}
INPUTS = {
    "python": {name: {"call": f"work:{name}"} for name in ("index", "dumps", "words")},
    "command": {"awk": {"argv": ["awk", "-f", "work.awk"]}, "sh": {"argv": ["sh", "work.sh"]}},
}
SIZE = 10_000


def write(root: Path, size: int = SIZE, unused: int = 0) -> None:
    project = Workspace(root)
    for name, source in FILES.items():
        extra = "".join(map(HARMLESS[name].format, range(unused)))
        (root / name).write_text(source.format(size=size, extra=extra))
    counted = {"metrics": ["run.instructions"]}
    for adapter, inputs in INPUTS.items():
        cases = ({"id": name, "input": given, "performance": counted} for name, given in inputs.items())
        project.suite(*cases, adapter=adapter, suite_id=adapter)


def compare(head: Path) -> dict[str, dict]:
    """Each case's result."""
    base = head.with_name("base" + "-" * random.randrange(240))
    write(base)
    report = head.parent / "report.json"
    done = timed([tool("perfgate"), "run", "--against", base, "--tolerance=0.5%", "--output", report], head)
    assert done.exit_status in (0, 1), done.output
    cases = json.loads(report.read_bytes())["cases"]
    return {case["id"]: case["performance"]["metrics"]["run.instructions"] for case in cases}


def rows(scratch: Path, runs: int) -> Iterator[list[str]]:
    head = scratch / "head"
    edits = {
        "none": lambda: write(head),
        "harmless": lambda: write(head, unused=random.randrange(1, 20)),
        "+1% of work": lambda: write(head, SIZE * 101 // 100),
    }
    for edit, make in edits.items():
        reports = [make() or compare(head) for _ in range(runs)]
        for case in reports[0]:
            results = [report[case] for report in reports]
            counts = [float(result["measured"]) for result in results]
            changes = [float(result["measured"]) / float(result["reference"]) - 1 for result in results]
            red = sum(not result["passed"] for result in results)
            spread, change = max(counts) / min(counts) - 1, f"{min(changes):+.3%} to {max(changes):+.3%}"
            yield [f"`{case}`", edit, f"{counts[0]:,.0f}", f"{spread:.4%}", change, f"{red} of {runs}"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory, noisy_neighbour():
        os.environ["PERFGATE_CACHE"] = f"{directory}/cache"
        header = ["Case", "Edit", "Instructions", "Spread over runs", "Change from the base", "Red"]
        print_table(header, rows(Path(directory), int(sys.argv[1]) if sys.argv[1:] else 10))
