"""Archives of reports that the real judge made from chosen readings."""

import itertools
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from perfgate.corpus.model import Bound, Bounds, Case, Performance
from perfgate.driver import archive
from perfgate.history.load import load_history
from perfgate.history.output import as_json
from perfgate.judge.inputs import Base, Machine, Options, Round, RunInputs, Samples, Side
from perfgate.judge.sequential import RULE
from perfgate.protocol.messages import Description, Implementation, MetricInfo
from perfgate.report.model import Context, build_report

MACHINE = Machine(os="linux", architecture="x86_64", cpu="Old CPU", cores=2, memory_mib=4096)
METRICS = {
    "run.elapsed": MetricInfo(id="run.elapsed", unit="us/iteration", primary=True, paired_only=("portable",)),
    "run.calls": MetricInfo(id="run.calls", unit="count/iteration", exact=True),
    "run.rate": MetricInfo(id="run.rate", unit="count/s", direction="higher", exact=True),
}
_WOBBLE = (1, 1.002, 0.998, 1.001, 0.999, 1.003, 0.997, 1, 1, 1.001, 0.999, 1)


def inputs(values, *, base=None, metric="run.elapsed", profile="ci", bound=None, tree="t", **more):
    """`values` and `base` give each case's reading. With no `base`, the cases have a bound."""
    info = METRICS[metric]
    limit = {"minimum": "0"} if info.direction == "higher" else {"maximum": "1000000"}
    own = Bounds(metrics={metric: bound or Bound(unit=info.unit, direction=info.direction, **limit)})
    performance = Performance(profiles={} if base else {profile: own})
    cases = tuple(
        Case(id=name, adapter="a", performance=performance, **more.get("case", {})) for name in values
    )
    description = Description(
        format_version=1,
        implementation=Implementation(id="engine", version=more.get("version", "1")),
        capabilities=(),
        performance_profiles=(profile,),
        metrics=(info,),
    )
    side = Side(
        tree=tree, descriptions={"a": description}, observations={name: {"status": "ok"} for name in values}
    )

    def samples(name):
        rounds = tuple(
            Round(
                subject={metric: " ".join([f"{values[name] * wobble:.6g}"] * (1 if info.exact else 4))},
                other={metric: " ".join([f"{base[name]:.6g}"] * (1 if info.exact else 4))} if base else {},
            )
            for wobble in _WOBBLE[: 1 if info.exact else None]
        )
        trial = ("base" if base else "bound") + "+once" * info.exact
        return {trial: Samples(iterations=(1,), warmup_iterations=(1,), rounds=rounds)}

    return RunInputs(
        runner="perfgate test",
        rule=RULE,
        seed=1,
        options=Options(profiles=(profile,), shard=more.get("shard")),
        machine=replace(MACHINE, cpu=more.get("cpu", MACHINE.cpu)),
        cases=cases,
        head=side,
        base=Base(side=replace(side, tree=more.get("base_tree", "b"))) if base else None,
        samples={name: samples(name) for name in values},
        fault=more.get("fault"),
    )


class Archive:
    def __init__(self, root):
        self.root, self.directory = root, root / "reports"
        self._hours = itertools.count()

    def store(self, given, evidence=None, **context):
        hours = next(self._hours)
        time = (datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=hours)).isoformat()
        report = build_report(given, {"corpus/s.md": "5" * 64}, evidence or {}, Context(time=time, **context))
        return archive.store(self.directory, report)

    def add(self, value, *, name="s/a", context=None, **options):
        return self.store(inputs({name: value}, **options), **(context or {}))

    def count(self, value, **options):
        return self.add(value, metric="run.calls", **options)

    def pair(self, ratio, commit, base_commit, *, speed=1, dirty=False, **options):
        context = {"commit": commit, "base_commit": base_commit, "dirty": dirty}
        trees = {"tree": f"tree {commit} {dirty}", "base_tree": f"tree {base_commit} False"}
        base = {"s/a": 100 * speed}
        return self.add(
            100 * speed * ratio, base=base, profile="portable", context=context, **trees, **options
        )

    def load(self, **options):
        return load_history(self.root, self.directory, **options)

    def series(self, **options):
        return as_json(self.load(**options))

    def only(self, **options):
        (series,) = self.series(**options)
        return series


def steps(series):
    return [(change["index"], change["ratio"] and round(change["ratio"], 2)) for change in series["changes"]]
