"""The commands that work through git: `bisect` and `sync`."""

from pathlib import Path
from typing import Annotated

import typer

from perfgate.cli.options import BudgetOption, ProfileOption, TimeoutOption, ToleranceOption

app = typer.Typer()


@app.command()
def bisect(
    good: Annotated[str, typer.Option(metavar="REF", help="An older commit, where the case is fast.")],
    case: Annotated[str, typer.Option(metavar="ID", help="The case's full ID.")],
    bad: Annotated[str, typer.Option(metavar="REF", help="A newer commit, where it is slow.")] = "HEAD",
    metric: Annotated[
        str | None, typer.Option(metavar="ID", help="The metric to follow, in place of the worst.")
    ] = None,
    profile: ProfileOption = None,
    tolerance: ToleranceOption = None,
    budget: BudgetOption = None,
    timeout: TimeoutOption = None,
) -> None:
    """Find the commit that made a case slower.

    Each step is a paired run between two separate checkouts, and archives a report. The exit status is
    0 for one commit, and 4 for a range or a gradual slowdown.

    \b
    Example: perfgate bisect --good v1.4 --bad main --case text/count-words
    """
    from perfgate.cli.output import print_data
    from perfgate.common.problems import error, printable
    from perfgate.driver.options import RunRequest
    from perfgate.driver.project import find_project
    from perfgate.history.bisect import bisect as search
    from perfgate.history.bisect_text import finding_text, step_text
    from perfgate.judge.results import EXIT_CODES

    def say(text: str) -> None:
        print_data(f"{printable(text)}\n".encode())

    project = find_project(Path.cwd())
    request = RunRequest(
        cases=(case,),
        profiles=tuple(profile or ()),
        tolerance=tolerance,
        budget_seconds=budget,
        timeout_seconds=timeout,
    )
    try:
        finding = search(project, request, good, bad, metric, lambda step: say(step_text(step)))
    except KeyboardInterrupt:
        raise error(
            "run.interrupted", "Interrupted. Go on from the last good and bad commits above."
        ) from None
    say("\n" + finding_text(finding, project.root))
    raise typer.Exit(EXIT_CODES["passed" if finding.kind == "commit" else "inconclusive"])


@app.command()
def sync(
    remote: Annotated[str, typer.Option(metavar="NAME_OR_URL", help="The git remote.")] = "origin",
    branch: Annotated[str, typer.Option(metavar="NAME", help="The archive's branch.")] = "perfgate-reports",
    pull: Annotated[bool, typer.Option(help="Take the reports that are missing here.")] = True,
    push: Annotated[bool, typer.Option(help="Send the reports that the branch lacks.")] = True,
) -> None:
    """Share the archive through a git branch.

    Your working tree, index and branches are not touched, and any number of jobs may sync at once.

    \b
    Example: perfgate sync --no-push
    """
    from perfgate.common.problems import printable
    from perfgate.driver.project import find_project
    from perfgate.history.sync import sync as share

    if not (pull or push):
        raise typer.BadParameter("--no-pull with --no-push leaves nothing to do.")
    project = find_project(Path.cwd())
    done = share(project.root, project.reports, remote, branch, pull=pull, push=push)
    for problem in done.left_out:
        typer.echo(f"left out: {problem}", err=True)
    typer.echo(printable(f"{branch}: {done.sent} sent, {done.received} received"))
