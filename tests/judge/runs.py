"""Made-up run inputs. A test names what matters to it; the rest is one correct case and a plain adapter."""

from perfgate.corpus.model import Bound, Bounds, Case, Performance, Relation
from perfgate.judge.inputs import Base, Machine, Options, Round, RunInputs, Samples, Side
from perfgate.judge.sequential import RULE
from perfgate.judge.verdict import conclude
from perfgate.protocol.messages import Description, Implementation, MetricInfo

TIME = MetricInfo(id="time", unit="ns/iteration", primary=True)
CALLS = MetricInfo(id="calls", unit="count", exact=True)
RATE = MetricInfo(id="rate", unit="count/s", direction="higher")
RIGHT, WRONG = {"status": "ok", "value": 1}, {"status": "ok", "value": 2}
BROKEN, SKIPPED = {"status": "error", "detail": "crashed"}, {"status": "skipped", "detail": "no GPU"}
MACHINE = Machine(os="Linux", architecture="x86_64", cpu="Acme 9", cores=4, memory_mib=1024)


def adapter(*metrics, profiles=("p",), capabilities=()):
    return Description(
        format_version=1,
        implementation=Implementation(id="lib", version="1"),
        capabilities=capabilities,
        performance_profiles=profiles,
        metrics=metrics,
    )


ADAPTER = adapter(TIME, CALLS, RATE)


def case(name="a", **fields):
    return Case(id=name, adapter="lib", expect={"value": 1}, **fields)


def measured(name="a", **performance):
    return case(name, performance=Performance(**performance))


def bounded(metric, name="a", under="p", **bound):
    limits = Bounds(
        metrics={metric.id: Bound(**{"unit": metric.unit, "direction": metric.direction} | bound)}
    )
    return measured(name, profiles={under: limits})


def related(metric, name="a", to="b", **ratio):
    return measured(name, profiles={"p": Bounds(relative=(Relation(metric=metric.id, to=to, **ratio),))})


def side(described=ADAPTER, **observations):
    """Cases `a`, `b` and `c` are right unless told otherwise. None is no observation."""
    seen = {name: each for name, each in (dict.fromkeys("abc", RIGHT) | observations).items() if each}
    return Side(tree="", descriptions={"lib": described} if described else {}, observations=seen)


def base(described=ADAPTER, observed=None, **fields):
    return Base(side=side(described, **observed or {}), **fields)


def readings(metric, subject, other=None, rounds=1, **fields):
    """Each arm is one round's slices, repeated `rounds` times, or a list with an entry for each round."""
    arms = [arm if isinstance(arm, list) else [arm] * rounds for arm in (subject, other)]
    taken = [
        Round(subject={metric.id: str(mine)}, other={} if other is None else {metric.id: str(theirs)})
        for mine, theirs in zip(*arms, strict=True)
    ]
    return Samples(iterations=(7, 9), warmup_iterations=(1, 1), rounds=tuple(taken), **fields)


def run(*cases, head=None, base=None, samples=None, files=None, fault=None, rule=RULE, **options):
    return RunInputs(
        runner="test",
        rule=rule,
        seed=0,
        options=Options(**options),
        machine=MACHINE,
        cases=cases,
        profiles=files or {},
        head=head or side(),
        base=base,
        samples=samples or {},
        fault=fault,
    )


def standing(inputs):
    """The run's status, then its own code or else each case's."""
    verdict = conclude(inputs)
    codes = [verdict.reason.code] if verdict.reason else [result.code for result in verdict.cases]
    return verdict.status, *codes


def figures(inputs, metric):
    """What the first case's verdict says of one metric."""
    return conclude(inputs).cases[0].performance.metrics[metric.id]
