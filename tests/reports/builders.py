"""Reports judged from made-up inputs, so that a test chooses every reading and starts no adapter."""

import json

import msgspec
from typer.testing import CliRunner

from perfgate.cli.main import app
from perfgate.common.problems import PerfgateError
from perfgate.common.record import canonical, digest
from perfgate.corpus.model import Accept, Bound, Bounds, Case, Compared, Performance
from perfgate.judge.inputs import (
    Base,
    ImportedCase,
    ImportedInputs,
    ImportedMetric,
    Inputs,
    Machine,
    Options,
    Round,
    RunInputs,
    Samples,
    Side,
)
from perfgate.judge.sequential import RULE
from perfgate.protocol.messages import Description, Implementation, MetricInfo
from perfgate.report.codec import encode
from perfgate.report.model import Context, build_report
from perfgate.version import VERSION

TIME, CALLS = "run.elapsed", "run.calls"
DESCRIPTION = Description(
    format_version=1,
    implementation=Implementation(id="lib", version="1"),
    capabilities=(),
    performance_profiles=("portable",),
    metrics=(
        MetricInfo(id=TIME, unit="ns/iteration", primary=True),
        MetricInfo(id=CALLS, unit="count/iteration", exact=True),
    ),
)
ONE = {"status": "ok", "value": 1}


class Entry:
    """One case: what it expects, what each side observed, and its readings."""

    def __init__(self, name, observed=ONE, in_base=None, samples=None, **fields):
        fields = {"path": "corpus/s.md", "line": 9, "expect": {"value": 1}} | fields
        self.case = Case(id=name, adapter="lib", **fields)
        self.observed, self.in_base, self.samples = observed, in_base or observed, samples


def timed(name, ratio=1.0, swing=0.001, rounds=8, performance=None, **fields):
    """A case that takes `ratio` of the base's 1,870 ns, give or take `swing` from round to round."""

    def slices(level):
        return {TIME: " ".join(f"{level * (1 + step / 5000):.2f}" for step in range(4))}

    taken = tuple(
        Round(subject=slices(1870 * ratio * (1 + swing * (-1) ** at)), other=slices(1870))
        for at in range(rounds)
    )
    samples = {"base": Samples(iterations=(500, 500), warmup_iterations=(50, 50), rounds=taken)}
    return Entry(name, samples=samples, performance=performance or Performance(), **fields)


def accepted(name, reason):
    entry = Accept(metric=TIME, up_to="0.3", reason=reason)
    return timed(name, 1.2, performance=Performance(accept=(entry,)))


def counted(name, calls, maximum=None):
    """A case with an exact metric: against its own bound if it has one, else against the base's 100."""
    bounds = Bounds(metrics={CALLS: Bound(unit="count/iteration", maximum=maximum)})
    performance = (
        Performance(profiles={"portable": bounds}) if maximum else Performance(metrics={CALLS: Compared()})
    )
    taken = Round(subject={CALLS: calls}, other={} if maximum else {CALLS: "100"})
    samples = Samples(iterations=(1,), warmup_iterations=(1,), rounds=(taken,))
    return Entry(name, samples={"bound+once" if maximum else "base+once": samples}, performance=performance)


def report_of(*entries, base=None, options=None, description=DESCRIPTION, documents=None, **fields):
    """`base` is the fields of a `Base`; without it the run has none."""

    def side(tree, observed):
        ran = {each.case.id: seen for each in entries if (seen := observed(each)) and not each.case.skip}
        return Side(tree=tree, descriptions={"lib": description}, observations=ran)

    context = Context(
        time="2026-01-02T03:04:05Z", against=None if base is None else "main", seconds=2.5, round_seconds=0.5
    )
    parts = {
        "runner": f"perfgate {VERSION}",
        "rule": RULE,
        "seed": 7,
        "options": Options(**(options or {})),
        "machine": Machine(os="linux", architecture="x86_64", cpu="any", cores=2, memory_mib=4096),
        "cases": tuple(each.case for each in entries),
        "head": side(fields.pop("tree", "head"), lambda each: each.observed),
        "base": None
        if base is None
        else Base(side=side(base.pop("tree", "base"), lambda e: e.in_base), **base),
        "samples": {each.case.id: each.samples for each in entries if each.samples},
    }
    inputs = msgspec.json.decode(canonical(RunInputs(**parts | fields)), type=Inputs)
    evidence = {each.case.id: {"head": [{"clock": "steady"}]} for each in entries if each.samples}
    return build_report(inputs, documents or {"corpus/s.md": "ab" * 32}, evidence, context)


def mixed():
    """A run against a base with one of everything that a measured case can come to."""
    return report_of(
        timed("s/same"),
        timed("s/faster", 0.5),
        timed("s/slower", 1.091),
        timed("s/much-slower", 2.0),
        timed("s/unsure", 1.03, swing=0.06),
        accepted("s/safer", "It checks its input now."),
        counted("s/counted", "101"),
        Entry("s/new", in_base={"status": "ok", "value": 2}, performance=Performance()),
        Entry("s/elsewhere", skip="needs a GPU"),
        base={"removed": ("s/gone",), "added": ("s/safer",)},
    )


def imported(**metrics):
    case = ImportedCase(
        id="Sort-8", metrics=metrics or {TIME: ImportedMetric(unit="us", value="3", samples="2 3 4")}
    )
    inputs = ImportedInputs(runner=f"perfgate {VERSION}", format="go", cases=(case,))
    return build_report(inputs, {}, {}, Context(time="2026-01-02T03:04:05Z"))


def document(report):
    return json.loads(encode(report))


def resealed(edited):
    """An edited document with the receipt that a careful forger would give it."""
    covered = {key: value for key, value in edited.items() if key not in ("receipt", "context")}
    return canonical(edited | {"receipt": digest(covered)})


def invoke(*args):
    """The command line, in this process, as (exit status, output)."""
    result = CliRunner().invoke(app, list(map(str, args)))
    if isinstance(result.exception, PerfgateError):
        return 2, str(result.exception)
    if result.exception and not isinstance(result.exception, SystemExit):
        raise result.exception
    return result.exit_code, result.output
