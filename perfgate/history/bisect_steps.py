"""One step of a bisection: a paired run of one case between two commits, archived like any other."""

from collections.abc import Callable
from dataclasses import dataclass
from dataclasses import replace as revised
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from perfgate.common.problems import error, some
from perfgate.common.record import digest
from perfgate.common.units import decimal_text, rounded
from perfgate.corpus.model import Bounds, Case, Compared, Performance
from perfgate.driver import archive
from perfgate.driver.gate import opened, run, select_cases
from perfgate.driver.options import RunRequest
from perfgate.driver.project import Project
from perfgate.history.bisect_search import Mark
from perfgate.judge.inputs import RunInputs
from perfgate.judge.reasons import explain
from perfgate.judge.results import Reason
from perfgate.judge.selection import matcher
from perfgate.report.model import Report, runs
from perfgate.report.numbers import ratio
from perfgate.report.rows import Row, rows_of


class Step(NamedTuple):
    head: str
    base: str
    mark: Mark
    """`bad` if the head is worse than the base by more than the step's tolerance."""
    row: Row | None
    """The comparison that decided."""
    cause: str
    """Why it was skipped."""
    report: Path

    def share(self, part: float) -> tuple[str, str]:
        """Its metric, and a tolerance at `part` of the way from no change to this one, as ratios go."""
        assert self.row
        return self.row.metric, decimal_text(rounded(abs(float(_ratio(self.row) or 1) ** part - 1)))


def _ratio(row: Row) -> Decimal | None:
    return ratio(row.check.measured, row.check.reference or 0)


def _severity(row: Row) -> tuple[bool, bool, Decimal]:
    change = _ratio(row)
    return row.check.status == "failed", row.unmet, abs(change.ln()) if change else Decimal("Infinity")


def only_case(project: Project, request: RunRequest) -> Case:
    """The one case that `request` names, without those that it is bound to."""
    (pattern,) = request.cases
    selected = select_cases(project, request)
    named = [case for case in selected if case.id == pattern]
    named = named or [case for case in selected if matcher(pattern).fullmatch(case.id)]
    if len(named) > 1:
        raise error("bisect.manyCases", f"--case matches {some(case.id for case in named)}. Name one.")
    return named[0]


@dataclass
class Stepper:
    project: Project
    request: RunRequest
    case: Case
    told: Callable[[Step], None]
    taken: int = 0

    def step(self, head: str, base: str, metric: str | None, tolerance: str | None = None) -> Step:
        """With no metric, it is the worst of those that the gate compares, under the gate's tolerances."""
        self.taken += 1
        seed = int(digest([head, base, self.taken])[:8], 16)
        request = revised(self.request, head=head, against=base, adapter=self.case.adapter, seed=seed)

        def revise(inputs: RunInputs) -> tuple[Case, ...]:
            (case,) = (case for case in inputs.cases if case.id == self.case.id)
            return (replace(case, performance=_question(case.performance, metric, tolerance)),)

        with opened(self.project, request) as gate:
            report = run(gate, revise)
        step = _read(report, head, base, archive.store(self.project.reports, report))
        if (fault := runs(report.inputs)[0].fault) and fault.code == "run.interrupted":
            raise KeyboardInterrupt
        self.told(step)
        return step


def _question(given: Performance | None, metric: str | None, tolerance: str | None) -> Performance:
    """An accepted slowdown is still a slowdown, and a bound to another case says nothing about when."""
    given = given or Performance()
    own = {name: Bounds(metrics=bounds.metrics) for name, bounds in given.profiles.items()}
    metrics = given.metrics
    if metric:
        metrics = {metric: Compared(tolerance=tolerance) if tolerance else metrics.get(metric, Compared())}
    return replace(given, accept=(), profiles=own, metrics=metrics)


def _read(report: Report, head: str, base: str, path: Path) -> Step:
    rows = [row for row in rows_of(report.cases) if row.check.kind == "base"]
    if not rows or report.status == "error" or any(case.mismatches for case in report.cases):
        return Step(head, base, "skipped", None, _cause(report), path)
    row = max(rows, key=_severity)
    if row.check.status == "failed":
        return Step(head, base, "bad", row, "", path)
    if any(each.unmet for each in rows):
        return Step(head, base, "skipped", row, explain("performance.inconclusive", [row.metric]), path)
    return Step(head, base, "good", row, "", path)


def _cause(report: Report) -> str:
    """A fault first, then what is wrong with the case, then what is wrong with the run."""
    reasons = [report.reason] if runs(report.inputs)[0].fault else []
    for case in report.cases:
        reasons += [case.not_compared, Reason(code=case.code, facts=case.facts) if case.code else None]
    reason = next(filter(None, [*reasons, report.reason]), Reason(code="base.nothingCompared"))
    return explain(reason.code, reason.facts)
