"""What a person must learn from a report, in words and in order. Each renderer only lays it out.

A case with something of its own to show (a mismatch, a metric past its limit) is a `Finding`. What many
cases share (a fault, a reason to skip) is said once, as a `Notice`.
"""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import Literal, NamedTuple

from perfgate.common.problems import some
from perfgate.common.units import decimal_text
from perfgate.corpus.model import Case
from perfgate.judge.inputs import ImportedInputs, MergedInputs, RunInputs, Shard
from perfgate.judge.reasons import explain
from perfgate.judge.results import EXIT_CODES, SEVERITY, CaseResult, Change, Status
from perfgate.report import mismatches, numbers
from perfgate.report.model import Report, runs
from perfgate.report.rows import Row, rows_of

Tone = Literal["error", "warning", "note"]


class Notice(NamedTuple):
    tone: Tone
    title: str
    text: str
    """It may have several lines, as the end of an adapter's stderr does."""
    code: str = ""
    cases: tuple[str, ...] = ()

    @property
    def heading(self) -> str:
        return f"{self.title}[{self.code}]" if self.code else self.title

    def __str__(self) -> str:
        return f"{self.heading}{'' if self.code else ':'} {self.text.rstrip()}"


class Finding(NamedTuple):
    case: CaseResult
    rows: list[Row]
    """The checks that did not pass, worst first."""


class Outline:
    def __init__(self, report: Report) -> None:
        self.report = report
        self.runs = runs(report.inputs)
        self.sources: dict[str, Case] = {case.id: case for run in self.runs for case in run.cases}
        self.passed: list[Row] = []
        self.findings: list[Finding] = []
        self._shared: list[CaseResult] = []
        for case in report.cases:
            rows = rows_of([case])
            self.passed += (row for row in rows if not row.unmet)
            unmet = sorted((row for row in rows if row.unmet), key=Row.rank)
            if unmet or case.mismatches or case.status == "failed":
                self.findings.append(Finding(case, unmet))
            elif case.status != "passed" and case.code != "import.unchecked":
                self._shared.append(case)
        # A wrong result comes before a slow one.
        self.findings.sort(key=lambda f: (-SEVERITY[f.case.status], [row.rank() for row in f.rows[:1]]))

    @property
    def shard(self) -> Shard | None:
        """Set if the report is one part of a gate, and so no verdict on the whole."""
        inputs = self.report.inputs
        shard = inputs.options.shard if isinstance(inputs, RunInputs) else None
        return shard if shard and shard.count > 1 else None

    def verdict(self) -> str:
        """The outcome, with whatever keeps it from meaning "correct and not slower"."""
        if isinstance(self.report.inputs, ImportedInputs):
            return "IMPORTED (not checked)"
        word = self.report.status.upper()
        if self.shard:
            word = f"SHARD {self.shard.index}/{self.shard.count} {word}"
        limits = {
            "self-check": any(run.base and run.base.self_check for run in self.runs),
            "correctness only": any(not run.options.measure for run in self.runs)
            or (self.report.status == "passed" and not self.passed),
            "interrupted": self.report.receipt is None,
        }
        named = ", ".join(name for name, holds in limits.items() if holds)
        return f"{word} ({named})" if named else word

    def tally(self) -> str:
        report = self.report
        if isinstance(report.inputs, ImportedInputs):
            return f"{numbers.counted(len(report.cases), 'case')} from {report.inputs.format}"
        declared = sum(case.declared_skip for case in report.cases)
        counts: dict[str, int] = {status: report.summary.get(status, 0) for status in EXIT_CODES}
        counts["skipped"] -= declared
        counts["skipped as declared"] = declared
        said = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count) or "no cases"
        extras = {
            "improved": len({row.case.id for row in self.passed if row.outcome == "improved"}),
            "accepted": len({row.case.id for row in self.passed if row.outcome == "accepted"}),
            "not compared": sum(case.not_compared is not None for case in report.cases),
            "removed or loosened": len(report.changes),
        }
        parts = [said, *(f"{count:,} {name}" for name, count in extras.items() if count)]
        if report.context.against:
            commit = (report.context.base_commit or "")[:10]
            known = not commit or report.context.against.startswith(commit)
            parts.append(f"against {report.context.against}" + ("" if known else f" ({commit})"))
        if isinstance(report.inputs, MergedInputs):
            parts.append(f"merged from {numbers.counted(len(self.runs), 'shard')}")
        if report.context.seconds is not None:
            parts.append(numbers.duration(report.context.seconds))
        return " · ".join(parts)

    def notices(self) -> list[Notice]:
        """Errors, then warnings, then notes."""
        found = [*self._reasons(), *self._scope()]
        return sorted(found, key=lambda notice: ("error", "warning", "note").index(notice.tone))

    def _reasons(self) -> Iterator[Notice]:
        """Each distinct reason once, with the cases that it concerns."""
        report = self.report
        groups: dict[tuple[Tone, str, str, tuple[str, ...]], list[str]] = defaultdict(list)
        for fault in (run.fault for run in self.runs if run.fault):
            groups["error", "error", fault.code, (fault.message,)] = []
        if report.reason:
            groups[_tone(report.status), report.status, report.reason.code, report.reason.facts] = []
        for case in self._shared:
            tone: Tone = "note" if case.declared_skip else _tone(case.status)
            groups[
                tone, "declared skip" if case.declared_skip else case.status, case.code or "", case.facts
            ].append(case.id)
        for case in report.cases:
            if why := case.not_compared:
                groups["warning", "not compared", why.code, why.facts].append(case.id)
        for (tone, title, code, facts), ids in groups.items():
            yield Notice(tone, title, explain(code, facts), code, tuple(ids))

    def _scope(self) -> Iterator[Notice]:
        if shard := self.shard:
            share = f"{len(self.report.cases):,} of {numbers.counted(len(shard.selection), 'case')}"
            text = (
                f"It ran {share}. The gate's verdict comes from `perfgate merge` on all {shard.count} shards."
            )
            yield Notice("note", "one shard only", text)
        if any(run.base and run.base.self_check for run in self.runs):
            yield Notice("note", "self-check", "Both sides are the same code, so this judges no change.")
        if replaced := sorted({path for run in self.runs if run.base for path in run.base.replaced}):
            yield Notice(
                "warning",
                "benchmark sources",
                f"Both sides ran the head's {some(replaced)}, so those edits are not judged.",
            )
        checks = {(name, it.checks) for run in self.runs for name, it in run.head.descriptions.items()}
        yield from (
            Notice("note", "correctness", f"Under {name}: {text}") for name, text in sorted(checks) if text
        )

    def next_steps(self) -> list[str]:
        """What to type, when the run ended without a decision."""
        run = self.runs[0] if self.runs else None
        if not run or self.report.status != "skipped" or run.base or run.options.profiles:
            return []
        offered = (
            p for description in run.head.descriptions.values() for p in description.performance_profiles
        )
        bounded = (p for case in run.cases if case.performance for p in case.performance.profiles)
        steps = ["perfgate run --against main   # compare with a branch"]
        if profile := next(bounded, None):
            steps.append(f"{shlex.join(['perfgate', 'run', '--profile', profile])}   # check the bounds")
        elif profile := next(offered, None):
            steps.append(f"{shlex.join(['perfgate', 'baseline', '--profile', profile])}   # propose bounds")
        return [*steps, "perfgate run --no-measure   # check correctness alone"]

    def place(self, case: CaseResult) -> str:
        source = self.sources.get(case.id)
        return (
            ":".join(str(part) for part in (source.path, source.line) if part)
            if source and source.path
            else ""
        )

    def rerun(self, case: CaseResult) -> str:
        """A shell command that runs this case again, as it was run."""
        words = ["perfgate", "run"]
        if against := self.report.context.against:
            words += ["--against", against]
        for options in (run.options for run in self.runs[:1]):
            words += (word for profile in options.profiles for word in ("--profile", profile))
            if options.adapter:
                words += ["--adapter", options.adapter]
            if options.tolerance:
                words += ["--tolerance", f"{decimal_text(Decimal(options.tolerance) * 100)}%"]
            if options.timeout_seconds:
                words += ["--timeout", f"{options.timeout_seconds:g}"]
            if not options.measure:
                words.append("--no-measure")
        source = self.sources.get(case.id)
        if source and source.path and not source.discovered and not source.path.startswith("corpus/"):
            words += ["--corpus", source.path]
        return shlex.join([*words, "--case", case.id])

    def remarks(self, finding: Finding, most: int | None) -> list[str]:
        """Why a case did not pass, beyond what its rows say, with at most `most` of its mismatches."""
        case = finding.case
        lines = explain(case.code, case.facts).split("\n") if case.code and not finding.rows else []
        for mismatch in case.mismatches[:most]:
            lines += mismatches.describe(mismatch)
        if left := len(case.mismatches) - len(case.mismatches[:most]):
            lines.append(f"… and {left:,} more")
        return lines + [self._outlook(row) for row in finding.rows if row.check.status == "inconclusive"]

    def account(self, finding: Finding) -> str:
        """All of a finding as plain text."""
        rows = (row.sentence() for row in finding.rows)
        return "\n".join([*rows, *self.remarks(finding, 5), f"rerun: {self.rerun(finding.case)}"])

    def _outlook(self, row: Row) -> str:
        needed, pace = row.check.rounds_needed, self.report.context.round_seconds
        if not needed:
            return f"{row.metric} is too near its limit to say when more rounds would decide."
        wait = f", or {numbers.duration(needed * pace)}" if pace else ""
        rounds = numbers.counted(needed, "round")
        # Until there is an interval, the estimate knows nothing of the noise.
        guess = "about" if row.check.interval and row.check.interval[1] else "at least"
        return f"Deciding {row.metric} would take {guess} {rounds} in all{wait}. Raise --budget."


def _tone(status: Status) -> Tone:
    return "error" if status == "error" else "warning"


def change_text(change: Change) -> str:
    what = "" if change.what == "case" else f": {change.what}"
    if change.before is None and change.after is None:
        return f"{change.kind} {change.subject}{what}"
    return f"{change.kind} {change.subject}{what}, {change.before or 'none'} → {change.after or 'none'}"
