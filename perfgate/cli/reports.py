"""Commands that work on stored reports: `show`, `replay`, `diff` and `merge`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


class Format(StrEnum):
    text = "text"
    markdown = "markdown"
    junit = "junit"
    pyperf = "pyperf"


@app.command()
def show(
    report: Annotated[Path, typer.Argument(metavar="REPORT", help="A report's file.")],
    form: Annotated[Format, typer.Option("--format", help="Who is to read it.")] = Format.text,
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="Write it to a file.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="With text: cut no list short.")] = False,
    base: Annotated[bool, typer.Option("--base", help="With pyperf: the base's readings.")] = False,
) -> None:
    """Show a report as text, a pull-request summary, JUnit XML or a pyperf suite.

    \b
    Example: perfgate show report.json --format markdown
    """
    from perfgate.cli.output import print_data, print_lines
    from perfgate.driver import archive, files
    from perfgate.report import codec, replay, text

    for flag, given, needed in (("--all", everything, Format.text), ("--base", base, Format.pyperf)):
        if given and form != needed:
            raise typer.BadParameter(f"it goes with --format {needed}.", param_hint=flag)
    _keep(output, [report])
    loaded = archive.load(report)
    replay.require_unedited(loaded, str(report))
    with codec.untrusted(str(report)):
        if form == Format.markdown:
            from perfgate.report.markdown import render_markdown

            shown = render_markdown(loaded)
        elif form == Format.junit:
            from perfgate.report.junit import render_junit

            shown = render_junit(loaded)
        elif form == Format.pyperf:
            from perfgate.common.problems import some
            from perfgate.report.pyperf import render_pyperf

            replay.require_receipt(loaded, str(report))
            shown, left_out = render_pyperf(loaded, base=base)
            if left_out:
                print(f"Left out, as pyperf takes only costs above zero: {some(left_out)}", file=sys.stderr)
        elif output:
            shown = text.render_text(loaded, everything=everything)
        else:
            return print_lines(text.text_lines(loaded, everything=everything))
    return files.write(output, shown.encode()) if output else print_data(shown.encode())


@app.command()
def replay(
    reports: Annotated[
        list[Path] | None, typer.Argument(metavar="[REPORT]...", help="Without one, the whole archive.")
    ] = None,
    live: Annotated[
        bool, typer.Option("--live", help="Also run the recorded cases again, to expose a hidden input.")
    ] = False,
) -> None:
    """Recompute every decision of a report from its recorded inputs, and compare bit for bit.

    \b
    Exit status: 0 all replay, 1 one diverges, 2 one cannot be replayed.
    Example: perfgate replay report.json
    """
    from perfgate.cli.output import print_lines
    from perfgate.driver.audit import audit
    from perfgate.report.text import Line, one_line

    if live and not reports:
        raise typer.BadParameter("name the report to run again.", param_hint="--live")
    result = audit(Path.cwd(), reports or [], live=live)
    lines = [Line(one_line(note)) for note in result.notes]
    lines += [Line(line, "red") for problem in result.problems for line in str(problem).split("\n")]
    print_lines([*lines, Line(result.summary, "bold red" if result.exit_code else "bold green")])
    raise typer.Exit(result.exit_code)


@app.command()
def diff(
    first: Annotated[Path, typer.Argument(metavar="A", help="A report.")],
    second: Annotated[Path, typer.Argument(metavar="B", help="Another, of the same corpus.")],
    channel: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Count only this channel; `counts` is exact metrics. Repeatable."),
    ] = None,
) -> None:
    """Say whether two runs observed the same things. Time never counts.

    \b
    Exit status: 0 agree, 1 mismatch, 3 not-comparable.
    Example: perfgate diff cpython.json pypy.json --channel value
    """
    from perfgate.cli.output import print_lines
    from perfgate.driver.archive import load_evidence
    from perfgate.report.agreement import EXIT_CODES, compare
    from perfgate.report.text import Line, one_line

    outcome, details = compare(load_evidence(first), load_evidence(second), channel or [])
    print_lines([Line(outcome, "bold"), *(Line(one_line(f"  {detail}")) for detail in details)])
    raise typer.Exit(EXIT_CODES[outcome])


@app.command()
def merge(
    shards: Annotated[list[Path], typer.Argument(metavar="SHARD...", help="The report of each shard.")],
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the report here.")] = None,
) -> None:
    """Join the shards of one gate into one report, archive it, and exit with its verdict.

    \b
    Example: perfgate merge shards/*.json --output report.json
    """
    from perfgate import api
    from perfgate.cli.output import announce
    from perfgate.report.merge import merge

    _keep(output, shards)
    api.clear_output(output)
    report = merge([(str(path), api.read_report(path)) for path in shards])
    announce(report, api.save(api.find_project(Path.cwd()), report, output))


def _keep(output: Path | None, inputs: list[Path]) -> None:
    """No output may replace a report that was given, or one in an archive."""
    from perfgate.driver.archive import NAME

    if output and output.exists():
        given = any(path.exists() and output.samefile(path) for path in inputs)
        if given or NAME.fullmatch(output.name):
            raise typer.BadParameter(
                "it would overwrite a report. Choose another file.", param_hint="--output"
            )
