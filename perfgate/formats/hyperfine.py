"""hyperfine's JSON: seconds for each run of each command."""

from msgspec import Struct

from .document import view
from .quantities import quantity
from .results import Number, Results


class _Command(Struct):
    command: str
    median: Number = None
    mean: Number = None
    times: list[Number] | None = None
    exit_codes: list[int | None] = []
    parameters: dict[str, str | int | float] = {}


class _File(Struct):
    results: list[_Command]


def recognises(document: object) -> bool:
    return isinstance(document, dict) and "results" in document


def read(document: object, results: Results) -> None:
    for index, row in enumerate(view(document, _File).results):
        parameters = ", ".join(f"{key}={value}" for key, value in sorted(row.parameters.items()))
        # A parameter may be used only in `--prepare`, or be hidden by `--command-name`.
        shown = all(str(value) in row.command for value in row.parameters.values())
        case = results.case(row.command if shown else f"{row.command} [{parameters}]", parameters, index)
        if failures := [code for code in row.exit_codes if code != 0]:
            case.miss(f"it failed in {len(failures)} of {len(row.exit_codes)} runs")
        estimate = row.mean if row.median is None and not row.times else row.median
        case.add(quantity("s"), row.times or [], estimate)
