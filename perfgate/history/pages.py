"""The data behind the dashboard's pages: the overview, a series and a run. Pure."""

from pathlib import Path

import numpy as np

from perfgate.common.record import Json, digest
from perfgate.common.units import dimension
from perfgate.history.findings import Change, Shift, Story, is_worse, ratio_text, shown, values_text
from perfgate.history.load import History
from perfgate.history.readings import FIGURES
from perfgate.history.segments import Floats
from perfgate.history.series import BASE, Line, Series
from perfgate.history.timeline import Timeline
from perfgate.history.views import ImportedView, ReportView, machine_text
from perfgate.judge.reasons import explain

_SPARK_POINTS = 60


def series_id(series: Series) -> str:
    """The same in every build, so that links last."""
    kind = (series.paired, series.direction, dimension(series.unit))
    return digest((series.case, series.metric, series.profile, *kind))[:16]


def overview(history: History, title: str) -> Json:
    runs = history.timeline.runs
    return {
        "title": title,
        "branch": history.branch,
        "runs": len(runs),
        "latest": _run_row(history.timeline, len(runs) - 1) if runs else None,
        "notes": history.timeline.notes,
        "leftOut": [{"file": Path(each.path).name, "cause": each.message} for each in history.problems],
        "series": [_row(story, history.timeline) for story in history.stories],
    }


def _row(story: Story, timeline: Timeline) -> Json:
    series = story.series
    off = story.unconfirmed
    latest, allowed = series.figures[[0, 3], -1].tolist()
    return {
        "id": series_id(series),
        "case": series.case,
        "formerIds": series.former_ids,
        "metric": series.metric,
        "profile": series.profile,
        "paired": series.paired,
        "unit": series.unit,
        "dimension": dimension(series.unit),
        "direction": series.direction,
        "runs": len(series.runs),
        "latest": shown(latest, series.unit),
        "time": timeline.runs[series.runs[-1]].time,
        "spark": _spark(series),
        "worse": story.worse and _shift(story.worse, series, timeline),
        "better": story.better and _shift(story.better, series, timeline),
        "near": story.near and {"used": story.near, "allowed": shown(allowed, series.unit)},
        "noise": story.noise,
        "unconfirmed": None
        if off is None
        else {"size": max(off, 1 / (off or 1e-9)), "percent": ratio_text(off)},
    }


def _change(change: Change, series: Series) -> dict[str, Json]:
    return {
        **{name: getattr(change, name) for name in ("kind", "start", "end", "percent", "commits", "remark")},
        "minor": change.minor,
        "size": min(change.size, 1000),
        "values": values_text(change, series.unit),
        "worse": is_worse(series, change),
    }


def _shift(shift: Shift, series: Series, timeline: Timeline) -> Json:
    time = timeline.runs[series.runs[shift.latest]].time
    return {**_change(shift.net, series), "parts": shift.parts, "current": shift.current, "time": time}


def _own(line: Line) -> slice:
    return slice(int(line.points[0] == BASE), None)


def _spark(series: Series) -> list[list[int]]:
    """The latest lines as x, y, x, y, … from 0 to 100. A point is the median of the runs near it."""
    count = len(series.runs)
    drawn = []
    for line in series.lines[-_SPARK_POINTS:]:
        points = line.points[_own(line)]
        width = -(-len(points) // max(_SPARK_POINTS * len(points) // count, 1))
        groups = points[len(points) % width :].reshape(-1, width)
        drawn.append((groups[:, -1], np.sort(series.figures[0, groups], axis=1)[:, width // 2]))
    low, high = min(y.min() for _, y in drawn), max(y.max() for _, y in drawn)
    scale = max(high - low, high / 10) or 1  # Small noise stays small.
    start = min(x[0] for x, _ in drawn)
    return [
        np.column_stack(
            (100 * (x - start) / max(count - 1 - start, 1), 50 + 100 * (y - (low + high) / 2) / scale)
        )
        .round()
        .astype(int)
        .ravel()
        .tolist()
        for x, y in drawn
    ]


def _listed(values: Floats, *, exact: bool) -> Json:
    """Nothing for a row that is all NaN. Chained values get no more digits than were measured."""
    if np.isnan(values).all():
        return None
    return (values if exact else values.round(5)).tolist()


def series_page(story: Story) -> Json:
    series = story.series
    rows = dict(zip(FIGURES, series.figures, strict=True))
    return {
        "runs": series.runs.tolist(),
        **{name: _listed(rows[name], exact=not series.paired) for name in FIGURES[:4]},
        "status": rows["status"].astype(int).tolist(),
        "lines": [_line(line) for line in series.lines],
        "changes": [_change(change, series) for change in story.changes],
    }


def _line(line: Line) -> Json:
    points, level = line.points[_own(line)], line.trend.level[_own(line)]
    moves = np.concatenate(([True], np.diff(level) != 0, [True]))
    corners = moves[:-1] | moves[1:]
    return {
        "points": points.tolist(),
        "corners": points[corners].tolist(),
        "level": level[corners].tolist(),
        "conditions": line.conditions,
        "cause": line.cause,
    }


def _run_row(timeline: Timeline, number: int) -> Json:
    run = timeline.runs[number]
    commit = timeline.commits.get(run.commit or "")
    return {
        "name": run.name,
        "place": timeline.place(number),
        "subject": commit.subject if commit else "",
        "time": run.time,
        "status": "imported" if run.kind == "imported" else run.status,
    }


def run_list(timeline: Timeline) -> Json:
    return [_run_row(timeline, number) for number in range(len(timeline.runs))]


def run_page(report: ReportView) -> Json:
    """It depends on the report alone. What a report says about its host is not published."""
    context, inputs, gates = report.context, report.inputs, report.gates
    imported = isinstance(inputs, ImportedView)
    return {
        "status": "imported" if imported else report.status,
        "reason": report.reason and explain(report.reason.code, report.reason.facts),
        "cases": report.cases,
        "explanations": {case.id: explain(case.code, case.facts) for case in report.cases if case.code},
        "notCompared": {
            case.id: explain(reason.code, reason.facts)
            for case in report.cases
            if (reason := case.not_compared)
        },
        "samples": [gate.samples for gate in gates],
        "adapters": {case.id: case.adapter for gate in gates for case in gate.cases},
        "sampleUnits": {
            adapter: {metric.id: metric.unit for metric in description.metrics}
            for gate in gates
            for adapter, description in gate.head.descriptions.items()
        },
        "imported": inputs.cases if isinstance(inputs, ImportedView) else [],
        "evidence": report.measurement_evidence,
        "sources": report.source_documents,
        "artifacts": {path: sha for gate in gates for path, sha in gate.head.artifacts.items()},
        "receipt": report.receipt,
        "facts": {
            "Commit": context.commit and context.commit + " with uncommitted changes" * context.dirty,
            "Branch": context.branch,
            "Base commit": context.base_commit,
            "Time": context.time,
            "CI job": context.job,
            "Machine": "; ".join(sorted({machine_text(gate.machine) for gate in gates})),
            "Runner": gates[0].runner if gates else None,
            "Source tree": gates[0].head.tree if gates else None,
            "Base tree": gates[0].base.side.tree if gates and gates[0].base else None,
        },
    }
