"""Commands that read the whole archive: `history` and `dashboard`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from perfgate.history.load import History

app = typer.Typer()

Branch = Annotated[
    str | None, typer.Option(metavar="REF", help="Follow this branch instead of the one checked out.")
]
Last = Annotated[int | None, typer.Option(metavar="N", min=1, help="Only the latest N runs.")]


@app.command()
def history(
    case: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Only these cases, in full. Repeatable; globs.")
    ] = None,
    branch: Branch = None,
    last: Last = None,
    as_json: Annotated[bool, typer.Option("--json", help="Every series and its changes, as JSON.")] = False,
) -> None:
    """Show each series' steps and drift, worst first.

    \b
    Example: perfgate history --case 'text/*'
    """
    import json

    from perfgate.cli.output import print_lines
    from perfgate.driver.project import find_project
    from perfgate.history import output
    from perfgate.history.load import load_history
    from perfgate.report.text import Line

    project = find_project(Path.cwd())
    loaded = load_history(project.root, project.reports, branch, case or (), last)
    _name_what_is_left_out(loaded)
    if as_json:
        print_lines([Line(json.dumps(output.as_json(loaded), indent=2))])
    else:
        print_lines(output.as_lines(loaded, everything=bool(case)))


@app.command()
def dashboard(
    output: Annotated[Path, typer.Option(metavar="DIR", help="Where the site goes. Other files there stay.")],
    branch: Branch = None,
    last: Last = None,
) -> None:
    """Write the history as a static site that needs no server.

    \b
    Example: perfgate dashboard --output site
    """
    from perfgate.common.problems import printable
    from perfgate.driver.project import find_project
    from perfgate.history.load import load_history
    from perfgate.history.site import write_site

    project = find_project(Path.cwd())
    loaded = load_history(project.root, project.reports, branch, last=last)
    _name_what_is_left_out(loaded)
    page = write_site(loaded, project.root.name, project.reports, output)
    print(printable(f"{len(loaded.stories):,} series. Open {page}"))


def _name_what_is_left_out(loaded: "History") -> None:
    from perfgate.report.text import one_line

    for problem in loaded.problems:
        print(one_line(f"{problem.path} left out[{problem.code}] {problem.message}"), file=sys.stderr)
    for note in loaded.timeline.notes:
        print(one_line(note), file=sys.stderr)
