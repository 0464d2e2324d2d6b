"""History for a terminal, worst first, and as JSON for programs. Pure."""

from collections.abc import Iterator

import numpy as np

from perfgate.common.record import Json
from perfgate.history.findings import Change, Story, is_worse, ratio_text, shown, values_text
from perfgate.history.load import History
from perfgate.history.series import BASE, Series
from perfgate.history.timeline import Timeline
from perfgate.report import numbers
from perfgate.report.text import Line, one_line

_BARS = "▁▂▃▄▅▆▇█"
_MOST_SERIES, _MOST_EVENTS = 30, 6


def as_json(history: History) -> list[Json]:
    return [_entry(story, history.timeline) for story in history.stories]


def _entry(story: Story, timeline: Timeline) -> Json:
    series = story.series

    def described(change: Change) -> dict[str, Json]:
        run = timeline.runs[series.runs[change.end]]
        return {
            "index": change.end,
            **({"startIndex": max(change.start, 0)} if change.kind == "drift" else {}),
            "ratio": change.ratio,
            "before": change.before,
            "after": change.after,
            "worse": is_worse(series, change),
            "commit": run.commit,
            "dirty": run.dirty,
            "previousCommit": change.previous_commit,
            "report": run.name,
        }

    return {
        "case": series.case,
        "metric": series.metric,
        "profile": series.profile,
        "paired": series.paired,
        "imported": timeline.runs[series.runs[-1]].kind == "imported",
        "unit": series.unit,
        "direction": series.direction,
        "runs": len(series.runs),
        "latest": float(series.figures[0, -1]),
        "changes": [described(change) for change in story.changes if change.kind == "step"],
        "drifts": [described(change) for change in story.changes if change.kind == "drift"],
        "breaks": [{"index": line.start, "cause": line.cause} for line in series.lines[1:]],
    }


def as_lines(history: History, *, everything: bool) -> list[Line]:
    return [Line(one_line(text), style) for text, style in _lines(history, everything)]


def _lines(history: History, everything: bool) -> Iterator[Line]:
    if not history.stories:
        yield Line("No measurements yet. Add some with perfgate run, perfgate import or perfgate sync.")
        return
    stories = sorted(history.stories, key=_rank)
    listed = stories if everything else stories[:_MOST_SERIES]
    for story in listed:
        yield _heading(story)
        events = sorted(_events(story, history.timeline, everything), key=lambda event: event[0])
        if not everything and len(events) > _MOST_EVENTS:
            yield Line(f"  … {len(events) - _MOST_EVENTS} earlier; see --case", "dim")
            events = events[-_MOST_EVENTS:]
        yield from (line for _, line in events)
        if story.unconfirmed is not None:
            yield Line(f"  latest {ratio_text(story.unconfirmed):>9}   too few runs to call it a step")
    if len(stories) > len(listed):
        yield Line(f"… and {len(stories) - len(listed):,} more series; see --case '*'", "dim")
    worse, better = sum(bool(each.worse) for each in stories), sum(bool(each.better) for each in stories)
    runs = numbers.counted(len(history.timeline.runs), "run")
    yield Line(f"{len(stories):,} series over {runs}: {worse:,} worse, {better:,} improved", "bold")


def _rank(story: Story) -> tuple[bool, float, bool, bool]:
    size = story.worse.net.size if story.worse else 0
    return not story.worse, -size, story.unconfirmed is None, not story.changes


def _heading(story: Story) -> Line:
    series = story.series
    profile = f"{series.profile}, paired" if series.paired else series.profile
    latest, runs = shown(float(series.figures[0, -1]), series.unit), numbers.counted(len(series.runs), "run")
    shift, word, style = (story.worse, "WORSE", "red") if story.worse else (story.better, "improved", "green")
    cells = (series.case, series.metric, f"[{profile}]", _sparkline(series), latest, runs)
    return Line(
        "   ".join(cells) + (f"   {shift.net.percent} {word}" if shift else ""), style if shift else ""
    )


def _sparkline(series: Series) -> str:
    """Of the line that the latest run is on."""
    points = max(series.lines, key=lambda line: line.points[-1]).points
    values = series.figures[0, points[points != BASE]]
    middles = np.array(
        [np.sort(part)[len(part) // 2] for part in np.array_split(values, min(len(values), 24))]
    )
    scale = max(np.ptp(middles), middles.max() / 10) or 1
    return "".join(_BARS[round(7 * height)] for height in (middles - middles.min()) / scale)


def _events(story: Story, timeline: Timeline, everything: bool) -> Iterator[tuple[int, Line]]:
    series = story.series
    for line in series.lines[1:]:
        yield line.start, Line(f"  break  at {timeline.place(series.runs[line.start])}   {line.cause}", "dim")
    for change in (change for change in story.changes if everything or not change.minor):
        cells = (f"{change.percent:>9}", values_text(change, series.unit), change.commits, change.remark)
        yield change.end, Line(f"  {change.kind:<6} {'   '.join(cells)}".rstrip())
