"""One report from the shards of one gate. Nothing is copied from their verdicts: all is judged again."""

from collections.abc import Sequence

from msgspec.structs import replace

from perfgate.common.problems import error, some
from perfgate.judge.inputs import MergedInputs, RunInputs, Shard
from perfgate.report.model import Report, build_report


def merge(named: Sequence[tuple[str, Report]]) -> Report:
    """`named` pairs each replayed shard with its file's name. Their order makes no difference."""
    shards: dict[int, tuple[str, Report, RunInputs]] = {}
    seen: dict[str, tuple[str, object]] = {}
    count = 0
    for name, report in named:
        run = report.inputs
        if not isinstance(run, RunInputs) or not (shard := run.options.shard):
            raise error("merge.foreign", "It is not a shard. Give reports of `run --shard I/N`.", name)
        for what, value in _identity(report, run, shard).items():
            source, first = seen.setdefault(what, (name, value))
            if value != first:
                remedy = "Run every shard on one commit, with the same options."
                raise error("merge.foreign", f"It differs from {source} in {what}. {remedy}", name)
        if shard.index in shards:
            message = (
                f"Shard {shard.index}/{shard.count} is also in {shards[shard.index][0]}. Give each once."
            )
            raise error("merge.repeated", message, name)
        shards[shard.index], count = (name, report, run), shard.count
    if len(shards) != count:
        # Among the first `len(shards) + 6` numbers are enough absent ones to name, however large `count` is.
        absent = [f"{at}/{count}" for at in range(1, min(count, len(shards) + 6) + 1) if at not in shards]
        message = f"Only {len(shards)} of {count} shards are here, without {some(absent)}. Run the others."
        raise error("merge.missing", message)
    _, reports, inputs = zip(*(shards[index] for index in sorted(shards)), strict=True)
    contexts = [report.context for report in reports]
    return build_report(
        MergedInputs(shards=inputs),
        {path: digest for report in reports for path, digest in report.source_documents.items()},
        {case: kept for report in reports for case, kept in report.measurement_evidence.items()},
        replace(
            contexts[0],
            time=max(context.time for context in contexts),
            seconds=max(context.seconds or 0.0 for context in contexts) or None,
            round_seconds=max(context.round_seconds or 0.0 for context in contexts) or None,
            host={},
        ),
    )


def _identity(report: Report, run: RunInputs, shard: Shard) -> dict[str, object]:
    """What all shards of one gate share. Machines, seeds and built artifacts are each shard's own."""
    return {
        "the release of perfgate": (run.runner, run.rule),
        "the number of shards": shard.count,
        **{f"the bytes of {path}": digest for path, digest in report.source_documents.items()},
        "the source tree": run.head.tree,
        "the base": run.base and run.base.side.tree,
        "the selected cases": shard.selection,
        "the options": replace(run.options, shard=None),
        "the profiles": run.profiles,
        **{
            f"the implementation behind {name}": it.implementation
            for name, it in run.head.descriptions.items()
        },
    }
