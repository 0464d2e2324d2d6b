"""Criterion's output: `NAME  time: [LOW ESTIMATE HIGH]`, then perhaps `thrpt: […]`.

A long name is on a line of its own. Lines of the same shape in percent compare with an earlier run.
"""

import re

from .quantities import beside, quantity
from .results import Case, Results
from .text import cargo_lines, malformed, number

_FIGURES = re.compile(r"(time|thrpt):\s+\[([^\[\]%]*)(\]|$)")
_PROGRESS = re.compile(r"Benchmarking (.+): (?:Warming up for|Collecting \d+ samples|Analyzing)")
_SHAPE = re.compile(r"time:\s+\[(?:\s*[\d.,]+\s*[^\s\d.,\]]+){3}")


def recognises(lines: list[str]) -> bool:
    return any(_SHAPE.search(line) or _PROGRESS.match(line) for line in lines)


def read(lines: list[str], results: Results) -> None:
    started: dict[tuple[str, str, str | None], None] = {}
    finished = set()
    previous = announced = ""
    case: Case | None = None
    for index, line, target, build in cargo_lines(lines):
        if progress := _PROGRESS.match(line):
            announced = progress[1]
            started[announced, target, build] = None
        elif (figures := _FIGURES.search(line)) and re.match(r"\s*(?:[-−\d]|NaN|inf)", figures[2]):
            name = line[: figures.start()].strip()
            words = figures[2].split()
            if len(words) != 6 or not figures[3]:
                if len(words) > 2 or not figures[3]:  # A log line may say `time: [3 s]`.
                    raise malformed("This result is not like `time: [1.2 ms 1.3 ms 1.4 ms]`", index)
            elif figures[1] == "time":
                wrapped = previous if not announced or (previous, target, build) in started else announced
                key = (name or wrapped, target, build)
                if not key[0]:
                    raise malformed("This result has no name before it", index)
                finished.add(key)
                case, announced = results.case(*key), ""
                case.add(quantity(words[3]), [number(words[2], index)])
            elif case and not name:
                case.add(beside(words[3]), [number(words[2], index)])
        previous = line or previous
    for key in started:
        if key not in finished:
            results.case(*key).miss("it started and gave no result")
