"""The output of Rust's built-in harness: `test NAME ... bench: 1,234.50 ns/iter (+/- 56)`.

`cargo bench` lists every ordinary test as `ignored`, just as it lists an ignored benchmark, so
ignored names are left out.
"""

import re

from .quantities import beside, quantity
from .results import Results
from .text import cargo_lines, malformed, number

_FIGURES = re.compile(r"bench:\s*(\S+)\s+(\S+)\s+\(\+/-[^)]*\)(?:\s*=\s*(\S+)\s+(\S+))?")
_RUNNING = re.compile(r"running \d+ tests?")


def recognises(lines: list[str]) -> bool:
    return any("bench:" in line and "(+/-" in line for line in lines)


def read(lines: list[str], results: Results) -> None:
    name = ""
    binary = 0
    for index, line, target, build in cargo_lines(lines):
        binary += bool(_RUNNING.fullmatch(line))
        rest = line
        if line.startswith("test ") and " ..." in line:
            name, _, rest = (part.strip() for part in line.removeprefix("test ").partition(" ..."))
        if not name:
            continue
        # Without cargo's own lines, two binaries cannot be told from one that ran twice.
        case = results.case(name, target, build or binary)
        if rest.startswith("bench:"):
            figures = _FIGURES.match(rest)
            if not figures:
                raise malformed("This result is not like `bench: 1,234 ns/iter (+/- 56)`", index)
            case.add(quantity(figures[2]), [number(figures[1], index)])
            if figures[3]:
                case.add(beside(figures[4]), [number(figures[3], index)])
        elif rest == "FAILED":
            case.miss("it failed")
        elif rest != "ok" and not rest.startswith("ignored"):
            continue  # What the benchmark printed: its figures follow.
        name = ""
