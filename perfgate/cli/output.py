"""How every command that makes a report ends: it prints the verdict and exits with its status."""

import os
import sys
from pathlib import Path
from typing import NoReturn

import typer

from perfgate.judge.results import EXIT_CODES
from perfgate.report.model import Report
from perfgate.report.text import Line, one_line, text_lines


def announce(report: Report, path: Path | None) -> NoReturn:
    *details, verdict = text_lines(report)
    if path:
        near = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
        details.append(Line(one_line(f"report: {near}"), "dim"))
    print_lines([*details, verdict])
    raise typer.Exit(EXIT_CODES[report.status])


def print_lines(lines: list[Line]) -> None:
    """In colour on a terminal. Anywhere else rich is not even imported."""
    try:
        if sys.stdout.isatty():
            from rich.console import Console
            from rich.text import Text

            Console(soft_wrap=True).print(Text("\n").join(Text(*line) for line in lines))
        else:
            print("\n".join(line.text for line in lines), flush=True)
    except BrokenPipeError:  # The reader left, as `head` does. The exit status is still the verdict.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
