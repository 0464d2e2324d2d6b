"""`init`: a first configuration for the project in the working directory."""

from pathlib import Path

import typer

app = typer.Typer()


@app.command()
def init() -> None:
    """Set up the project in this directory.

    Existing pytest-benchmark, pyperf, Go, Google Benchmark and Criterion benchmarks are used as they
    are. A project with none gets a first suite. No file is overwritten.

    \b
    Example: perfgate init && perfgate run --against main
    """
    from perfgate.common.problems import printable
    from perfgate.driver.scaffold import scaffold

    done = scaffold(Path.cwd())
    lines = [
        f"Wrote {', '.join(done.written)}." if done.written else "Wrote nothing: it is set up.",
        *done.notes,
    ]
    if done.commands:
        width = max(len(command) for command, _ in done.commands)
        lines += ["", "Next:", *(f"  {command:{width}}   # {purpose}" for command, purpose in done.commands)]
    typer.echo(printable("\n".join(lines)))
