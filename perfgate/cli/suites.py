"""Looking at a selection without running it: `list` and `validate`."""

from pathlib import Path
from typing import TYPE_CHECKING

import typer

from perfgate.cli.options import AdapterOption, CaseOption, CorpusOption

if TYPE_CHECKING:
    from perfgate.corpus.model import Case

app = typer.Typer()


def _selection(corpus: list[Path] | None, case: list[str] | None, adapter: str | None) -> "tuple[Case, ...]":
    from perfgate.driver.gate import select_cases
    from perfgate.driver.options import RunRequest
    from perfgate.driver.project import find_project

    request = RunRequest(corpus=tuple(corpus or ()), cases=tuple(case or ()), adapter=adapter)
    return select_cases(find_project(Path.cwd()), request)


@app.command("list")
def list_cases(corpus: CorpusOption = None, case: CaseOption = None, adapter: AdapterOption = None) -> None:
    """Show the selected cases, one on each line. No workload starts.

    \b
    Example: perfgate list --case 'text/*'
    """
    from perfgate.cli.output import print_data
    from perfgate.report.listing import listing

    print_data(listing(_selection(corpus, case, adapter)).encode())


@app.command()
def validate(corpus: CorpusOption = None, case: CaseOption = None, adapter: AdapterOption = None) -> None:
    """Check the configuration, profiles and suites, and show every error. No workload starts.

    \b
    Example: perfgate validate --corpus corpus/text.md
    """
    from perfgate.report.listing import summary

    print(summary(_selection(corpus, case, adapter)))
