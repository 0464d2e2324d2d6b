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
    if os.environ.get("GITHUB_ACTIONS") == "true":
        details += _tell_github(report)
    print_lines([*details, verdict])
    raise typer.Exit(EXIT_CODES[report.status])


def _tell_github(report: Report) -> list[Line]:
    """Add to the step summary, and return the annotations to print. Neither can change the verdict."""
    from perfgate.driver.project import find_project
    from perfgate.report.annotations import annotations
    from perfgate.report.markdown import render_markdown

    workspace = Path(os.environ.get("GITHUB_WORKSPACE", "")).resolve()
    project = Path(os.path.relpath(find_project(Path.cwd()).root, workspace))
    lines = [Line(command) for command in annotations(report, project.as_posix())]
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with Path(summary).open("a", encoding="utf-8") as file:
                file.write(render_markdown(report) + "\n")
        except OSError as cause:
            lines.append(Line(f"The step summary was not written: {cause.strerror}."))
    return lines


def print_lines(lines: list[Line]) -> None:
    """In colour on a terminal. Anywhere else rich is not even imported."""
    if sys.stdout.isatty():
        from rich.console import Console
        from rich.text import Text

        Console(soft_wrap=True).print(Text("\n").join(Text(*line) for line in lines))
    else:
        print_data("".join(f"{line.text}\n" for line in lines).encode())


def print_data(data: bytes) -> None:
    """Files and CI logs are UTF-8, whatever the locale."""
    try:
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except BrokenPipeError:  # The reader left, as `head` does. The exit status is still the verdict.
        discard(sys.stdout.fileno())


def discard(descriptor: int) -> None:
    """Let all further writes to a broken stream succeed, and go nowhere."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
