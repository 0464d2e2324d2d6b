"""A tool's output as a terminal or a CI log holds it."""

import re
from collections.abc import Iterator

from .results import FormatError

_ESCAPE = re.compile(r"\x1b(?:\[[0-9;?]*[A-Za-z]|\([A-Z])|\x0f")
_STAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z ")
_NUMBER = re.compile(r"[-+]?(?:(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?")
_NOT_FINITE = re.compile(r"(?i)[-+]?(?:nan|inf)")
_TARGET = re.compile(r"Running (?:unittests ?)?(?:(\S+\.rs) ?)?\(?(?:.*[/\\])?([\w-]+)-(\w+)(?:\.exe)?\)?")


def lines_of(text: str) -> list[str]:
    """The lines, without colours, a CI log's time stamps or white space at either end."""
    lines = re.split(r"\r\n|\r|\n", _ESCAPE.sub("", text))
    return [line[stamp.end() if (stamp := _STAMP.match(line)) else 0 :].strip() for line in lines]


def number(word: str, line: int) -> str:
    """A printed figure as `float` reads it. A comma is only ever a separator of thousands."""
    plain = word.replace("−", "-")
    if not (_NUMBER.fullmatch(plain) or _NOT_FINITE.fullmatch(plain)):
        raise malformed(f'"{word[:40]}" is not a number like 1,234.5', line)
    return plain.replace(",", "")


def malformed(cause: str, line: int) -> FormatError:
    return FormatError("import.line", f"{cause}. Give the output as the tool printed it.", line)


def cargo_lines(lines: list[str]) -> Iterator[tuple[int, str, str, str | None]]:
    """Each line of `cargo bench` with its number, its target's name and the hash that is unique to it."""
    target, build = "", None
    for index, line in enumerate(lines, 1):
        if line.startswith("Running ") and len(line) < 1000 and (match := _TARGET.fullmatch(line)):
            target, build = match[2], match[3]
        yield index, line, target, build
