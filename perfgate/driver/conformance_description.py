"""What can be told of an adapter from its description alone."""

from collections.abc import Iterator

from perfgate.common import units
from perfgate.corpus.leaves import PROFILE_ID
from perfgate.protocol.messages import BRIEF, STREAM, Description


def faults_of(description: Description) -> Iterator[str]:
    advertised = description.performance_profiles
    for profile in advertised:
        if not PROFILE_ID.fullmatch(profile):
            yield f'No suite can name the profile "{profile}". Use a-z and 0-9, joined by `.`, `_` or `-`.'
    if BRIEF in description.capabilities and STREAM not in description.capabilities:
        yield "`brief` means nothing without `stream`. Add the one or drop the other."
    for metric in description.metrics:
        for profile in sorted({*(metric.profiles or ()), *metric.paired_only} - {*advertised}):
            yield f'{metric.id} names the profile "{profile}". Add it to `performanceProfiles`.'
        if units.dimension(metric.unit).endswith("/time") and metric.direction == "lower":
            yield f'{metric.id} is a rate, so a slowdown would look like a gain. Add "direction": "higher".'


def advice_on(description: Description) -> Iterator[tuple[str, str]]:
    """Each piece's heading and text."""
    metrics = description.metrics
    if STREAM not in description.capabilities:
        yield "It does not stream", "Each slice starts a process. With `stream`, comparisons end much sooner."
    if not metrics:
        yield "It declares no metrics", "One reading is then judged against a bound, with no sampling."
    elif len({metric.id for metric in metrics}) > 1 and not any(metric.primary for metric in metrics):
        yield "No metric is primary", f'Cases that name none are compared on {metrics[0].id}. Set "primary".'
    for metric in metrics:
        if units.parse(metric.unit) is None:
            yield f"{metric.id} has an unknown unit", f'No bound can be written in "{metric.unit}".'
        elif "time" in units.dimension(metric.unit):
            under = metric.profiles or description.performance_profiles
            if "portable" in under and "portable" not in metric.paired_only:
                remedy = (
                    'Add "pairedOnly": ["portable"], so that no suite holds it to another machine\'s time.'
                )
                yield f"{metric.id} depends on the machine", remedy
