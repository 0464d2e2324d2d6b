"""How often `perfgate bisect` names a +10% commit among 64, beside a noisy neighbour.

    python -m benchmarks.bisection [--tries 20] [--first 0] [--quiet]

Each try is a new repository with a cold cache. Every commit edits the module under test, and one, at a
random place, makes the function handle 10% more words.
"""

import argparse
import random
import statistics
import subprocess
import tempfile
from pathlib import Path

from benchmarks.support import noisy_neighbour, print_table, timed, tool

COMMITS = 64
SUITE = """---
formatVersion: 1
suiteId: text
adapter: python
---

## Test: Counting words

```yaml case
id: count
input: {call: "words:count"}
performance: {}
```

```yaml expect
value: 50
```
"""
MODULE = """WORDS = [f"word{{number % 50}}" for number in range({words})]


def count():
    counts = {{}}
    for word in WORDS:
        counts[word] = counts.get(word, 0) + 1
    return len(counts)
{others}"""


def make_history(root: Path, culprit: int) -> list[str]:
    """The good commit, and the 64 after it."""

    def git(*args: str) -> str:
        identity = ("-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid")
        return subprocess.check_output(["git", *identity, *args], cwd=root, text=True)

    (root / "corpus").mkdir(parents=True)
    (root / "corpus/text.md").write_text(SUITE)
    git("init", "-q")
    for number in range(COMMITS + 1):
        others = "".join(
            f"\n\ndef helper_{each}(text):\n    return text * {each}\n" for each in range(number)
        )
        (root / "words.py").write_text(
            MODULE.format(words=3300 if number >= culprit else 3000, others=others)
        )
        git("add", ".")
        git("commit", "-q", "-m", f"Change {number}")
    return git("rev-list", "--reverse", "HEAD").split()


def one_try(number: int, noisy: bool) -> tuple[bool, int, float]:
    """Whether it named the commit, in how many steps and seconds."""
    culprit = random.Random(number).randint(1, COMMITS)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "project")
        commits = make_history(root, culprit)
        command = [tool("perfgate"), "bisect", "--good", commits[0], "--case", "text/count"]
        with noisy_neighbour(noisy):
            done = timed(command, root, {"PERFGATE_CACHE": str(Path(scratch, "cache"))})
    found = done.exit_status == 0 and commits[culprit] in done.output
    steps = done.output.count("report: ")
    print(f"try {number}: {'found' if found else 'MISSED'} {culprit}, {steps} steps, {done.seconds:.1f} s")
    if not found:
        print(done.output)
    return found, steps, done.seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tries", type=int, default=20)
    parser.add_argument("--first", type=int, default=0, help="the number, and seed, of the first try")
    parser.add_argument("--quiet", action="store_true", help="without the neighbour")
    options = parser.parse_args()
    numbers = range(options.first, options.first + options.tries)
    found, steps, seconds = zip(*(one_try(number, not options.quiet) for number in numbers), strict=True)
    row = [f"{sum(found)} of {len(found)}", statistics.median(steps), f"{statistics.median(seconds):.1f}"]
    print_table(["Found", "Steps, median", "Seconds, median"], [row])


if __name__ == "__main__":
    main()
