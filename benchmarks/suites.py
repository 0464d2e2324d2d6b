"""How `perfgate validate` copes with large corpora, and with files past each stated limit.

Run: python -m benchmarks.suites [--cases 10000]
"""

import argparse
import resource
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.support import print_table, timed, tool

CAP_MIB = 1024
FRONT = "---\nformatVersion: 1\nsuiteId: s{}\nadapter: python\n---\n"
CASE = """
## Test: Counting words, {0}

Prose says why this workload matters.

```yaml case
id: count-{0}
input:
  call: textlib.words:count
  args: ["to be or not to be {0}"]
performance:
  iterations: 1000
  warmupIterations: 100
```

```yaml expect
value: {{to: 2, be: 2, or: 1, not: 1, "{0}": 1}}
performance:
  profiles:
    ci-large:
      metrics:
        run.elapsed: {{reference: 1.{0}, unit: us/iteration, toleranceRelative: 0.1}}
        run.peak-allocated: {{reference: 6{0}, unit: B, maximum: 1024{0}}}
```
"""


def suites(cases: int, count: int) -> dict[str, str]:
    body = "".join(map(CASE.format, range(cases // count)))
    return {f"corpus/s{number}.md": FRONT.format(number) + body for number in range(count)}


def suite(text: str) -> dict[str, str]:
    return {"corpus/s.md": FRONT.format(0) + text}


def case_input(text: str) -> dict[str, str]:
    return suite(f"## Test: A\n```yaml case\nid: a\ninput: {text}\n```\n")


def laughs() -> str:
    levels = (f"&a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(30))
    return f"[&a0 ha, {', '.join(levels)}]"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=10_000)
    cases = parser.parse_args().cases
    inputs: dict[str, Callable[[], dict[str, str]]] = {
        f"{cases // 10:,} cases in one file": lambda: suites(cases // 10, 1),
        f"{cases:,} cases in one file": lambda: suites(cases, 1),
        f"{cases:,} cases in 100 files": lambda: suites(cases, 100),
        f"{cases:,} cases, one in each file": lambda: suites(cases, cases),
        "The same typing error in every case": lambda: {
            name: text.replace("toleranceR", "tolerenceR") for name, text in suites(cases, 1).items()
        },
        "A suite of 17 MiB": lambda: suite("prose\n" * 3_000_000),
        "YAML nested 1,000,000 deep": lambda: case_input("[" * 1_000_000),
        "Aliases that stand for 9^30 values": lambda: case_input(laughs()),
        "A key repeated 500,000 times": lambda: case_input("{" + "a: 1, " * 500_000 + "}"),
        "Markdown nested 8,000,000 deep": lambda: suite("> " * 8_000_000),
        "15 MiB of emphasis marks": lambda: suite("*a* " * 3_900_000),
        "A TOML key of 400,000 parts": lambda: {"perfgate.toml": "a." * 400_000 + "a = 1"},
        "TOML nested 500,000 deep": lambda: {"perfgate.toml": "a = " + "[" * 500_000},
    }
    resource.setrlimit(resource.RLIMIT_AS, (CAP_MIB << 20, CAP_MIB << 20))

    def row(name: str) -> tuple[str, str, str, str]:
        with tempfile.TemporaryDirectory() as directory:
            Path(directory, "corpus").mkdir()
            for path, text in inputs[name]().items():
                Path(directory, path).write_text(text)
            run = timed([tool("perfgate"), "validate"], Path(directory))
        said = run.output.partition("error[")[2].partition("]")[0] or run.output[:60].strip()
        return name, f"{run.seconds:.2f} s", f"{run.peak_mib:.0f} MiB", f"`{said}`"

    print_table(("Input", "Time", "Peak memory", "Answer"), [row(name) for name in inputs])


if __name__ == "__main__":
    main()
