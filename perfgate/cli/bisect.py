"""The commands that work through git: `sync`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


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
