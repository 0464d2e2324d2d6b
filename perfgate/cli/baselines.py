"""New references and snapshots, always as something to review: `received` and `baseline`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from perfgate.cli.options import BudgetOption, CaseOption, CorpusOption, TimeoutOption, ToleranceOption

app = typer.Typer()


def _tell(notes: list[str]) -> None:
    from perfgate.report.text import one_line

    print(*map(one_line, notes), sep="\n", file=sys.stderr)


@app.command()
def received(
    corpus: Annotated[Path, typer.Option(metavar="FILE", help="The suite that the report ran.")],
    case: Annotated[list[str], typer.Option(metavar="ID", help="A case's full ID. Repeatable.")],
    report: Annotated[Path, typer.Option(metavar="FILE", help="The report to take them from.")],
    output: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the copy.")],
) -> None:
    """Write a copy of one suite with a report's references and snapshots.

    \b
    Example: perfgate received --corpus corpus/text.md --case text/count --report r.json --output new.md
    """
    from perfgate.driver.baselines import write_received
    from perfgate.driver.project import find_project

    _tell(write_received(find_project(Path.cwd()), corpus, case, report, output))


@app.command()
def baseline(
    profile: Annotated[str, typer.Option(metavar="ID", help="The profile to measure under.")],
    corpus: CorpusOption = None,
    case: CaseOption = None,
    tolerance: ToleranceOption = None,
    budget: BudgetOption = None,
    timeout: TimeoutOption = None,
) -> None:
    """Measure, and print a patch that adds or refreshes a profile's references.

    --tolerance is written into first references. Those that exist keep their own.

    \b
    Example: perfgate baseline --profile portable > new.patch && git apply new.patch
    """
    from perfgate.cli.output import print_data
    from perfgate.cli.progress import shown_progress
    from perfgate.driver import baselines
    from perfgate.driver.options import RunRequest
    from perfgate.driver.project import find_project
    from perfgate.judge.results import EXIT_CODES
    from perfgate.report.text import text_lines

    request = RunRequest(
        corpus=tuple(corpus or ()),
        cases=tuple(case or ()),
        profiles=(profile,),
        tolerance=tolerance,
        budget_seconds=budget,
        timeout_seconds=timeout,
    )
    with shown_progress() as progress:
        report, patch, notes = baselines.baseline(find_project(Path.cwd()), request, progress)
    if report.status != "passed":
        _tell([*(line.text for line in text_lines(report)), "A run that did not pass gives no patch."])
        raise typer.Exit(EXIT_CODES[report.status])
    print_data(patch)
    _tell([*notes, "Review the patch, then `git apply` it." if patch else "Every reference is up to date."])
