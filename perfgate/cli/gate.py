"""The gate's commands: `run`, `describe`, and `requests` and `verify` for a device out of reach."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from perfgate.cli.options import (
    AdapterOption,
    BudgetOption,
    CaseOption,
    CorpusOption,
    ProfileOption,
    TimeoutOption,
    ToleranceOption,
)

if TYPE_CHECKING:
    from perfgate.driver.options import RunRequest

app = typer.Typer()

_NoMeasure = Annotated[bool, typer.Option("--no-measure", help="Check correctness alone.")]
_Report = Annotated[Path | None, typer.Option("--output", metavar="FILE", help="Also write the report here.")]
_OBSERVATIONS = typer.Option("--observations", metavar="FILE", help="The adapter's replies. Repeatable.")


def _request(
    corpus: list[Path] | None,
    case: list[str] | None,
    adapter: str | None,
    profile: list[str] | None,
    no_measure: bool,
) -> "RunRequest":
    from perfgate.driver.options import RunRequest

    return RunRequest(
        corpus=tuple(corpus or ()),
        cases=tuple(case or ()),
        adapter=adapter,
        profiles=tuple(profile or ()),
        measure=not no_measure,
    )


def _shard(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise typer.BadParameter("Write I/N, with I from 1 to N, as in 2/4.", param_hint="--shard")
    return int(match[1]), int(match[2])


@app.command()
def run(
    against: Annotated[
        str | None,
        typer.Option(metavar="REF_OR_DIR", help="Compare with a ref's merge base, or a directory."),
    ] = None,
    corpus: CorpusOption = None,
    case: CaseOption = None,
    profile: ProfileOption = None,
    adapter: AdapterOption = None,
    tolerance: ToleranceOption = None,
    budget: BudgetOption = None,
    timeout: TimeoutOption = None,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Run part I of N; `merge` joins them.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, max=2**32, metavar="N", help="Seeds every random order.")
    ] = None,
    no_measure: _NoMeasure = False,
    output: _Report = None,
) -> None:
    """Check correctness, measure, judge and archive the report.

    \b
    Example: perfgate run --against main --tolerance 3%
    """
    from dataclasses import replace

    from perfgate import api
    from perfgate.cli.output import announce
    from perfgate.cli.progress import shown_progress

    request = replace(
        _request(corpus, case, adapter, profile, no_measure),
        against=against,
        tolerance=tolerance,
        budget_seconds=budget,
        timeout_seconds=timeout,
        shard=_shard(shard),
        seed=seed,
    )
    with shown_progress() as progress:
        report, path = api.run(api.find_project(Path.cwd()), request, output, progress)
    announce(report, path)


@app.command()
def describe(
    corpus: CorpusOption = None,
    adapter: AdapterOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show each adapter's metrics and profiles, and whether they fit this machine.

    \b
    Example: perfgate describe --json
    """
    import json

    from perfgate.common.problems import printable
    from perfgate.driver.describe import describe_project, description_lines
    from perfgate.driver.project import find_project

    described = describe_project(find_project(Path.cwd()), _request(corpus, None, adapter, None, False))
    print(json.dumps(described, indent=2) if as_json else printable("\n".join(description_lines(described))))


@app.command()
def requests(
    output: Annotated[Path, typer.Option(metavar="FILE", help="Where to write them, one on each line.")],
    observations: Annotated[list[Path] | None, _OBSERVATIONS] = None,
    corpus: CorpusOption = None,
    case: CaseOption = None,
    profile: ProfileOption = None,
    adapter: AdapterOption = None,
    no_measure: _NoMeasure = False,
) -> None:
    """Write the requests for an adapter that perfgate cannot start.

    First comes the correctness request. Given its reply, the measurement requests follow.

    \b
    Example: perfgate requests --observations replies.jsonl --output measure.jsonl
    """
    from perfgate.driver import exchange
    from perfgate.driver.project import find_project

    request = _request(corpus, case, adapter, profile, no_measure)
    print(exchange.write_requests(find_project(Path.cwd()), request, observations or (), output))


@app.command()
def verify(
    observations: Annotated[list[Path], _OBSERVATIONS],
    corpus: CorpusOption = None,
    case: CaseOption = None,
    profile: ProfileOption = None,
    adapter: AdapterOption = None,
    no_measure: _NoMeasure = False,
    output: _Report = None,
) -> None:
    """Judge an adapter's replies from files, as `run` would, and archive the report.

    \b
    Example: perfgate verify --observations replies.jsonl --output report.json
    """
    from perfgate import api
    from perfgate.cli.output import announce
    from perfgate.driver import exchange

    project = api.find_project(Path.cwd())
    api.clear_output(output)
    report = exchange.verify(project, _request(corpus, case, adapter, profile, no_measure), observations)
    announce(report, api.save(project, report, output))
