"""The output of `go test -bench`: `NAME ITERATIONS VALUE UNIT…` lines under `key: value` lines.

An ID is `PACKAGE.NAME`. The name stays as printed: a `-8` at its end may be the number of processors
or part of the name, and either way its figures belong apart from those of `-4`.
"""

import re
from typing import NamedTuple

from .quantities import beside
from .results import Results
from .text import malformed, number

_NAME = re.compile(r"Benchmark(?![a-z])\S*")
_SETTING = re.compile(r"([a-z][^\sA-Z:]{0,60}):\s+(\S.{0,300})")
_OUTCOME = re.compile(r"--- (FAIL|SKIP): (Benchmark\S*)")
_TRAILER = re.compile(r"(?:ok|FAIL)\s+(\S{1,300})\s+(?:[\d.]+s|\(cached\))")
_BETTER = re.compile(r"Unit (\S+) .*\bbetter=(higher|lower)\b")
_MACHINE = {"goos": "os", "goarch": "architecture", "cpu": "cpu"}
_MOST_SETTINGS = 32
_SHAPE = "This result is not a name, a count, and pairs of a figure and a unit"


class _Row(NamedTuple):
    name: str
    settings: dict[str, str]
    figures: list[tuple[str, str]]
    outcome: str = ""


def recognises(lines: list[str]) -> bool:
    named = [line for line in lines if _NAME.match(line)]
    return (
        any(_is_result(line.split()[1:]) for line in named)
        or (bool(named) and any(" ns/op" in line for line in lines))
        or any(_OUTCOME.search(line) for line in lines)
    )


def read(lines: list[str], results: Results) -> None:
    rows = _rows(lines)
    higher = {match[1]: match[2] == "higher" for line in lines if (match := _BETTER.match(line))}
    seen: dict[str, dict[str, None]] = {}
    for row in rows:
        for key, value in row.settings.items():
            seen.setdefault(key, {})[value] = None
    varying = [key for key in seen if len(seen[key]) > 1 and key != "pkg"]
    for row in rows:
        label = ", ".join(f"{key}={row.settings[key]}" for key in varying if key in row.settings)
        case = results.case(".".join(filter(None, (row.settings.get("pkg"), row.name))), label)
        if row.outcome:
            case.miss(
                "it failed" if row.outcome == "FAIL" else "it was skipped", skipped=row.outcome == "SKIP"
            )
        for value, unit in row.figures:
            found = beside(unit)._replace(main=unit == "ns/op" or len(row.figures) == 1)
            if unit in higher:
                found = found._replace(direction="higher" if higher[unit] else "lower")
            case.add(found, [value])
    results.describe(**{fact: ", ".join(seen.get(key, ())) for key, fact in _MACHINE.items()})
    single = {key: next(iter(values)) for key, values in seen.items() if len(values) == 1}
    results.commit, results.branch = single.get("commit"), single.get("branch")
    results.time = single.get("commit-time")


def _rows(lines: list[str]) -> list[_Row]:
    rows: list[_Row] = []
    settings: dict[str, str] = {}
    package_start = 0
    running, reported, cut = "", True, 0
    for index, line in enumerate(lines, 1):
        words = line.split()
        if words and _NAME.fullmatch(words[0]):
            running, reported = words.pop(0), False
            cut = index if words and words[0].isdecimal() else 0
            if cut and "ns/op" in words and not _is_result(words):
                raise malformed(_SHAPE, index)
        elif "\t" not in line and "ns/op" not in words:
            words = words[:2]  # Too few for a result: on a line of its own, one has Go's tabs or its unit.
        # What a benchmark prints comes between its name and its figures, perhaps with no line end.
        if "ns/op" in words[2:] and "\t" in line and not _is_result(words):
            words = ["0", *words[words.index("ns/op", 2) - 1 :]]
        if not reported and _is_result(words):
            figures = [(number(words[at], index), words[at + 1]) for at in range(1, len(words), 2)]
            rows.append(_Row(running, settings, figures))
            reported = True
        elif outcome := _OUTCOME.search(line):
            rows.append(_Row(outcome[2], settings, [], outcome[1]))
            reported = True
        elif words[:1] == ["panic:"] or words[:2] == ["fatal", "error:"]:
            if not reported:
                rows.append(_Row(running, settings, [], "FAIL"))
            reported = True
        elif trailer := _TRAILER.match(line):
            for at in range(package_start, len(rows)):
                rows[at] = rows[at]._replace(settings={"pkg": trailer[1], **rows[at].settings})
            settings = {key: value for key, value in settings.items() if key != "pkg"}
            package_start, reported = len(rows), True
        elif setting := _SETTING.fullmatch(line):
            key = setting[1]
            # A key that first comes among the results is a log line, not a setting.
            header = not rows and len(settings) < _MOST_SETTINGS
            if key == "pkg" or key in _MACHINE or (header or (key in settings and reported)):
                settings = {**settings, key: " ".join(setting[2].split())}
    if cut and not reported:
        raise malformed(_SHAPE, cut)
    return rows


def _is_result(words: list[str]) -> bool:
    return (
        len(words) >= 3
        and len(words) % 2 == 1
        and words[0].isdecimal()
        and all(re.fullmatch(r"[-+−]?(?:[\d.][\d.,eE+-]*|NaN|Inf)", figure) for figure in words[1::2])
        and not any(unit[0].isdecimal() and unit[-1].isdecimal() for unit in words[2::2])
    )
