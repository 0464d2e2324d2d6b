"""perfgate from Python. The command line is a thin layer over these; docs/api.md has an example."""

from pathlib import Path

from perfgate.common.problems import PerfgateError, error
from perfgate.corpus.model import Case
from perfgate.driver import archive, files
from perfgate.driver.archive import load_evidence as read_report
from perfgate.driver.gate import run_gate, select_cases
from perfgate.driver.gathering import Progress
from perfgate.driver.options import RunRequest
from perfgate.driver.project import Project, find_project
from perfgate.driver.tree import is_own_message
from perfgate.report.codec import encode
from perfgate.report.model import Report

__all__ = [
    "Case",
    "PerfgateError",
    "Project",
    "Report",
    "RunRequest",
    "find_project",
    "read_report",
    "run",
    "save",
    "select_cases",
]


def run(
    project: Project, request: RunRequest, output: Path | None = None, progress: Progress | None = None
) -> tuple[Report, Path]:
    """Run the gate and archive its report. Returns the report and where it is archived."""
    clear_output(output)
    report = run_gate(project, request, progress)
    return report, save(project, report, output)


def save(project: Project, report: Report, output: Path | None = None) -> Path:
    """Archive a report, and write a copy to `output`. If one place fails, the other still gets it."""
    try:
        return archive.store(project.reports, report)
    finally:
        if output:
            files.write(output, encode(report))


def clear_output(output: Path | None) -> None:
    """An earlier run's report must not stand in for one that this run fails to make."""
    if output is None:
        return
    if archive.NAME.fullmatch(output.name) and output.exists():
        raise error(
            "output.archived", "An archived report is never overwritten. Choose another name.", str(output)
        )
    if output.suffix.lower() in (".md", ".toml") and output.exists() and not is_own_message(output):
        raise error(
            "output.source", "The report is JSON, and would replace this file. Choose another.", str(output)
        )
    if is_own_message(output) and not output.is_symlink() and output.read_bytes().startswith(b'{"cases":'):
        output.unlink()
