"""The description of an adapter that offers times, counts of its own and, with Valgrind, instructions."""

from __future__ import annotations

from . import valgrind
from .machine import machine_profile
from .replies import PORTABLE, description, exact_metric, time_metric

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from .replies import Document


def describe(
    identity: dict[str, str], capabilities: Sequence[str], runtime: str, build: str, others: list[Document]
) -> Document:
    """Times depend on the `runtime`, instructions on its exact `build`; elsewhere each is only paired."""
    profiles, notes = [machine_profile(runtime)], []
    times = [time_metric("run.elapsed", primary=True), time_metric("run.cpu")]
    if valgrind.program():
        instructions = exact_metric(valgrind.METRIC, "count/iteration")
        others = [*others, {**instructions, "pairedOnly": [PORTABLE, *profiles]}]
        profiles.append(valgrind.profile(build))
        times = [{**metric, "pairedOnly": [PORTABLE, profiles[-1]]} for metric in times]
    else:
        notes.append(valgrind.MISSING)
    metrics = [*times, *others]
    return description(
        identity, capabilities, profiles, metrics, seedVariables=["PYTHONHASHSEED"], notes=notes
    )
