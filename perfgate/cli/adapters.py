"""`check-adapter`: for people who write an adapter."""

from pathlib import Path
from typing import Annotated

import typer

from perfgate.cli.options import CaseOption, CorpusOption, ProfileOption, TimeoutOption

app = typer.Typer()

_STYLES = {"ok": "green", "fix": "red", "advice": "yellow", "untried": "yellow"}


@app.command("check-adapter")
def check_adapter(
    name: Annotated[str, typer.Argument(metavar="NAME", help="As in [adapters.NAME].")],
    corpus: CorpusOption = None,
    case: CaseOption = None,
    profile: ProfileOption = None,
    timeout: TimeoutOption = None,
) -> None:
    """Try an adapter against the protocol, and say what to fix.

    It is tried on its cases in this project. The exit status is 1 if something must be fixed, and 3 if
    the cases did not allow everything to be tried.

    \b
    Example: perfgate check-adapter engine --case text/count-words
    """
    from collections import Counter

    from perfgate.cli.output import print_lines
    from perfgate.common.problems import printable
    from perfgate.driver import conformance
    from perfgate.driver.options import RunRequest
    from perfgate.driver.project import find_project
    from perfgate.judge.results import EXIT_CODES, Status
    from perfgate.report.text import Line

    request = RunRequest(
        adapter=name,
        corpus=tuple(corpus or ()),
        cases=tuple(case or ()),
        profiles=tuple(profile or ()),
        timeout_seconds=timeout,
    )
    tally: Counter[str] = Counter()
    for outcome, promise, detail in conformance.check_adapter(find_project(Path.cwd()), request):
        tally[outcome] += 1
        heading = Line(printable(f"{'FIX' if outcome == 'fix' else outcome:8}{promise}"), _STYLES[outcome])
        print_lines([heading, *(Line(printable(f"{'':10}{line}")) for line in detail.splitlines())])
    status: Status = "failed" if tally["fix"] else "skipped" if tally["untried"] else "passed"
    counts = ", ".join(f"{tally[outcome]} {outcome}" for outcome in _STYLES if tally[outcome])
    print_lines([Line(""), Line(f"{status.upper()}: {counts}", "bold")])
    raise typer.Exit(EXIT_CODES[status])
