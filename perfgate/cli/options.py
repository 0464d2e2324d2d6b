"""Options that several commands share."""

import math
from pathlib import Path
from typing import Annotated

import typer


def _seconds(value: float | None) -> float | None:
    if value is not None and not (0 < value < math.inf):
        raise typer.BadParameter("Give a number of seconds above zero.")
    return value


def _fraction(text: str | None) -> str | None:
    if text is None:
        return None
    from perfgate.corpus.numbers import fraction

    try:
        return fraction(text)
    except ValueError as cause:
        raise typer.BadParameter(str(cause)) from None


CorpusOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--corpus", metavar="PATH", help="A suite or a folder of them, in place of corpus/. Repeatable."
    ),
]
CaseOption = Annotated[
    list[str] | None, typer.Option("--case", metavar="ID", help="A case's full ID, or a glob. Repeatable.")
]
AdapterOption = Annotated[
    str | None,
    typer.Option("--adapter", metavar="NAME", help="Use this adapter in place of the suites' own."),
]
ProfileOption = Annotated[
    list[str] | None,
    typer.Option("--profile", metavar="ID", help="A profile to measure under. Repeatable, best first."),
]
ToleranceOption = Annotated[
    str | None,
    typer.Option(
        "--tolerance", metavar="5%", callback=_fraction, help="How much worse than the base passes."
    ),
]
BudgetOption = Annotated[
    float | None,
    typer.Option(
        "--budget", metavar="SECONDS", callback=_seconds, help="The most time to spend on sampling."
    ),
]
TimeoutOption = Annotated[
    float | None,
    typer.Option("--timeout", metavar="SECONDS", callback=_seconds, help="The longest wait for an adapter."),
]
