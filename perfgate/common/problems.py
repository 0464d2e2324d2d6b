"""Errors that people can act on: a stable code, a place, a cause and a remedy."""

import re
from collections.abc import Iterable

from perfgate.common.record import Closed


class Problem(Closed, frozen=True, kw_only=True):
    code: str
    """Stable, as in `corpus.unknownField`."""
    message: str
    """The cause, then the remedy."""
    path: str = ""
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.path, self.line, self.column) if part)
        return printable(f"{place} error[{self.code}] {self.message}".lstrip())


class PerfgateError(Exception):
    """Bad input or a broken surrounding. The command line prints each problem and exits with 2."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(problems)
        super().__init__("\n".join(map(str, self.problems)))


def error(code: str, message: str, path: str = "", line: int = 0, column: int = 0) -> PerfgateError:
    return PerfgateError([Problem(code=code, message=message, path=path, line=line, column=column)])


def did_you_mean(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name, or lists some when none is near."""
    import difflib

    names = sorted(valid)
    if nearest := difflib.get_close_matches(name, names, n=1):
        return f'Did you mean "{nearest[0]}"?'
    return f"Choose from: {some(names, 12)}." if names else "There are none."


def some(names: Iterable[str], most: int = 5) -> str:
    """A list for a sentence, cut after `most` names."""
    listed = list(names)
    return ", ".join(listed[:most]) + (f" and {len(listed) - most} more" if len(listed) > most else "")


_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CI_COMMAND = re.compile(r"(?m)^(\s*):(?=:)|#(?=#(?:vso)?\[)")


def printable(text: str) -> str:
    """Text that stays text in a terminal or a CI log: control codes and log commands are spelled out."""
    shown = _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)
    return _CI_COMMAND.sub(lambda match: match[0] + "\\", shown)
