"""New references and snapshots, as a copy of a suite or as a patch. No suite is ever written to."""

import os
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from perfgate.common.problems import error, some
from perfgate.corpus.edits import Edit, Revision, apply, edits_for, line_end, new_section, scalar
from perfgate.corpus.model import Case
from perfgate.corpus.patch import patch
from perfgate.corpus.suite import parse_suite
from perfgate.driver import archive, files
from perfgate.driver.gate import opened, run
from perfgate.driver.gathering import Progress
from perfgate.driver.git import ask_git
from perfgate.driver.options import RunRequest
from perfgate.driver.project import SUITE_MIB, Project
from perfgate.judge.bounds import allowed_value, within
from perfgate.judge.inputs import RunInputs
from perfgate.judge.selection import matcher
from perfgate.report import candidates
from perfgate.report.model import Report


class Baseline(NamedTuple):
    report: Report
    """Of a run without limits. It is no verdict on performance, and is not archived."""
    patch: bytes
    """Empty unless that run passed."""
    notes: list[str]


def write_received(
    project: Project, source: Path, names: Sequence[str], report_path: Path, output: Path
) -> list[str]:
    """Write a copy of `source` with what the report observed, and say what a reviewer should know."""
    report = archive.load_evidence(report_path)
    _guard(output, [source, report_path, *(project.root / name for name in report.source_documents)])
    data = files.read(source, SUITE_MIB)
    suite = parse_suite(data, project.name_of(source))
    revisions = candidates.received(suite, names, report)
    edits = edits_for(data, suite, revisions)
    files.write(output, apply(data, edits))
    done = f"with {len(edits)} of its references and snapshots replaced" if edits else "unchanged"
    return [*_past_limits(revisions), f"{output} is {suite.path} {done}. Review it, then copy it over."]


def _guard(output: Path, inputs: Sequence[Path]) -> None:
    target = Path(os.path.realpath(output))
    same = target.exists() and any(path.exists() and target.samefile(path) for path in inputs)
    if same or archive.NAME.fullmatch(target.name):
        message = "This is a report or one of its sources, which are never written to. Give a new path."
        raise error("received.sameFile", message, str(output))


def _past_limits(revisions: Mapping[str, Revision]) -> list[str]:
    return [
        f"{name}: {metric} is {bound.reference} {bound.unit}, past its own limit, which stays as it is."
        for name, revision in revisions.items()
        for metric, bound in revision.bounds.items()
        if not within(Decimal(bound.reference or 0), allowed_value(bound), bound.direction)
    ]


def baseline(project: Project, request: RunRequest, progress: Progress | None = None) -> Baseline:
    """Measure under the request's one profile, and make a patch that adds or refreshes its references."""
    plan = candidates.Wanted({}, {})

    def revise(inputs: RunInputs) -> tuple[Case, ...]:
        nonlocal plan
        # A case that was selected only as another's yardstick keeps its references.
        patterns = list(map(matcher, request.cases or ["*"]))
        asked = {case.id for case in gate.listing.cases if any(each.fullmatch(case.id) for each in patterns)}
        plan = candidates.wanted(inputs, asked, request.tolerance)
        if not plan.bounds:
            why = some(sorted(set(plan.left_out.values())), 3) or "no selected case has `performance`"
            raise error("baseline.nothing", f"No case can have a reference under this profile: {why}.")
        return candidates.unbounded(inputs, plan)

    with opened(project, request, progress) as gate:
        report = run(gate, revise)
    if report.status != "passed":
        return Baseline(report, b"", [])
    revisions = candidates.measured(plan, report)
    notes = [f"{name} gets no reference: {why}." for name, why in plan.left_out.items()]
    notes += [*_past_limits(revisions), *candidates.doubts(revisions, report)]
    return Baseline(report, _patch(project, gate.cases, gate.corpus.cases, revisions, report), notes)


def _patch(
    project: Project,
    selected: Sequence[Case],
    authored: Sequence[Case],
    revisions: Mapping[str, Revision],
    report: Report,
) -> bytes:
    written = {case.id for case in authored}
    sections: dict[str, list[str]] = {}
    adapters = {}
    for case in selected:
        if case.id in revisions and case.id not in written:
            stem = "-".join(("discovered", *re.findall("[a-z0-9]+", case.adapter.lower())))
            name = project.name_of(project.root / project.config.paths.corpus / f"{stem}.md")
            sections.setdefault(name, []).append(new_section(case.id, revisions[case.id]))
            adapters[name] = case.adapter
    edited = (case.path for case in selected if case.id in revisions and case.id in written)
    top = Path(ask_git(project.root, "rev-parse", "--show-toplevel") or project.root)
    parts = []
    for name in dict.fromkeys((*edited, *sections)):
        path, added = project.root / name, "".join(sections.get(name, ())).encode()
        data = files.read(path, SUITE_MIB) if path.exists() or not added else None
        if data is None:
            front = f"---\nformatVersion: 1\nsuiteId: {path.stem}\nadapter: {scalar(adapters[name])}\n---\n"
            edits = [Edit(0, 0, front.encode() + added)]
        else:
            suite = parse_suite(data, name)
            if report.source_documents.get(name) != suite.sha256:
                raise error("received.staleSource", "It is not the file that was measured. Run again.", name)
            edits = edits_for(data, suite, revisions)
            edits += [Edit(len(data), len(data), added.replace(b"\n", line_end(data)))] if added else []
        parts.append(patch(Path(os.path.relpath(path.resolve(), top)).as_posix(), data, edits))
    return b"".join(parts)
