"""The sentence for each code that a verdict can hold."""

from collections.abc import Sequence

from perfgate.common.problems import did_you_mean

SENTENCES = {
    "adapter.caseError": "The adapter could not run it: {0}",
    "base.cannotRun": "The base cannot run it: {0}",
    "base.excluded": "{0}",
    "base.lacks": "The base's adapter does not offer {0}.",
    "base.nothingCompared": (
        "No case was compared with the base. Select a measured case that both sides get right, "
        "or run without --against."
    ),
    "base.wrong": "The base gets it wrong, at {0}.",
    "bound.direction": "Higher is better for {0}. Give its bound `direction: higher`.",
    "bound.notPortable": (
        "Under {1}, {0} means something only as a ratio. Bound it relative to another case, "
        "or under a profile for this machine (see `perfgate describe`)."
    ),
    "bound.otherCaseMissing": "It is bound to {0}, which did not run.",
    "bound.unit": "The bound on {0} is in {1}, which does not convert to the adapter's {2}.",
    "capability.missing": "The adapter lacks a capability that the case requires: {0}.",
    "correctness.mismatch": "The result is wrong.",
    "correctness.timedMismatch": "The result was right once, and wrong in a timed iteration.",
    "import.noResult": "The tool has no result for it: {0}",
    "import.unchecked": "Imported: nothing checked its correctness.",
    "measure.blocked": "Not measured, because a case did not pass correctness.",
    "measure.missing": "No measurement was given. `perfgate requests --observations` says what to ask for.",
    "measure.otherArm": "It is measured beside {0}, which went wrong while it was timed: {1}",
    "measure.unjudged": "Its trial ended on a timed result that is not wrong, so it was not judged.",
    "measure.zero": "{0} read zero over {1} iterations. The clock is too coarse, or nothing was timed.",
    "metric.noUnit": "The unit of {0} is unknown. Declare the adapter's metrics in its description.",
    "metric.none": "The adapter declares no metrics and the case names none. Declare one in --describe.",
    "metric.unknown": "The adapter does not measure {0} under {1}. It has: {2}.",
    "performance.bound": "{0} is past its bound.",
    "performance.inconclusive": "The budget ended before {0} was decided. Raise --budget, or the tolerance.",
    "performance.notReached": "The budget ended before it was measured. Raise --budget.",
    "performance.regression": "{0} is worse than the base's by more than the tolerance.",
    "performance.relative": "{0} is past its bound relative to another case.",
    "profile.misspelled": (
        'Its bounds are for "{0}", which nothing defines. Did you mean "{1}"? If not, add profiles/{0}.toml.'
    ),
    "profile.noneApplies": "No selected profile applies ({0}). See `perfgate describe`.",
    "profile.notSelected": "Correct, but not measured. Use --profile ID, --against REF or --no-measure.",
    "run.imported": "Imported from {0}: these numbers feed history, and are no evidence of correctness.",
    "run.nothingRan": "Every selected case is skipped, so nothing was checked.",
    "run.stopped": "The run stopped before this case was decided.",
    "run.unknownRule": "The samples were judged by the rule {0}, which this release lacks. Upgrade perfgate.",
    "selection.empty": "No case is selected.",
    "shard.incomplete": "The shards do not hold each selected case exactly once.",
    "skip.capability": "The adapter lacks an optional capability: {0}.",
    "skip.declared": "The adapter skips it: {0}",
    "skip.new": "It is skipped ({0}), but the base runs it. Run it, or remove it.",
}


def explain(code: str, facts: Sequence[str] = ()) -> str:
    """A code with no sentence of its own is a fault's, whose only fact is its message."""
    if code == "profile.unknown" and facts:
        hint = did_you_mean(facts[0], facts[1:])
        return f'Neither an adapter nor a file in profiles/ defines the profile "{facts[0]}". {hint}'
    return SENTENCES.get(code, "{0}").format(*facts, "", "", "")
