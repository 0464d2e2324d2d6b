"""`perfgate import`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command("import")
def import_(
    paths: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Result files, oldest first.")],
    commit: Annotated[
        str | None, typer.Option(metavar="REV", help="The commit that was measured, if not the file's.")
    ] = None,
    branch: Annotated[str | None, typer.Option(metavar="NAME", help="Its branch, if not the file's.")] = None,
    time: Annotated[
        str | None, typer.Option(metavar="ISO-8601", help="When it was measured, if not as the file says.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the one file's report here.")
    ] = None,
) -> None:
    """Put another tool's results into the archive, for history.

    It recognises the JSON of pytest-benchmark, pyperf, hyperfine, Google Benchmark, JMH and
    BenchmarkDotNet, and the text of Go, libtest and Criterion. If one file is bad, none is imported.

    \b
    Example: perfgate import results.json --commit HEAD
    """
    from perfgate.cli.output import print_lines
    from perfgate.driver.importing import import_files
    from perfgate.driver.project import find_project
    from perfgate.report.numbers import counted
    from perfgate.report.text import Line, one_line

    project = find_project(Path.cwd())
    lines = []
    for item in import_files(project, paths, commit=commit, branch=branch, time=time, output=output):
        cases = item.inputs.cases
        results = counted(sum(case.missing is None for case in cases), "result")
        lines.append(f"{item.source}: imported {results} of {item.inputs.format}")
        lines += [f"  {case.id} has no result: {case.missing}" for case in cases if case.missing is not None]
        if item.redated:
            lines.append(f"  dated {item.report.context.time}: it is older than a file given before it")
    print_lines([Line(one_line(line)) for line in lines])
