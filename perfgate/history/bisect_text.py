"""A bisection in words: a line for each step, and the finding."""

import os
from pathlib import Path

from perfgate.driver.git import git
from perfgate.history.bisect import Finding
from perfgate.history.bisect_steps import Step
from perfgate.report import numbers

_LISTED = 20


def step_text(step: Step) -> str:
    outcome = step.cause.partition("\n")[0] if step.mark == "skipped" else _change(step)
    heading = f"{step.head[:10]} against {step.base[:10]}   {step.mark:7}   {outcome}"
    return f"{heading}\n  report: {os.path.relpath(step.report)}"


def finding_text(finding: Finding, root: Path) -> str:
    def named(commit: str) -> str:
        return "  " + git(root, "log", "-1", "--no-show-signature", "--format=%H %s", commit, "--")

    count = len(finding.commits)
    heading = {
        "commit": "The slowdown came with this commit:",
        "range": f"Skipped steps leave {numbers.counted(count, 'suspect')}:",
        "gradual": "No one commit explains the slowdown. It built up gradually, and passed half its size at:",
    }[finding.kind]
    lines = [heading, *map(named, finding.commits[:_LISTED])]
    if count > _LISTED:
        lines.append(f"  and {count - _LISTED} more, up to {finding.commits[-1]}")
    if finding.merges:
        lines += ["Merged by:", *map(named, finding.merges)]
    if finding.own:
        lines.append(f"Against its parent:   {_change(finding.own)}")
    return "\n".join([*lines, f"From good to bad:     {_change(finding.whole)}"])


def _change(step: Step) -> str:
    assert step.row
    _, metric, values, change, *_ = step.row.cells()
    return f"{metric}   {values}   {change}".rstrip()
