import os
import pty
import shlex
import subprocess
import sys

import pytest
from msgspec.structs import replace

from perfgate.corpus.model import Performance
from perfgate.judge.inputs import Fault, Shard
from perfgate.judge.selection import select
from perfgate.report import numbers
from perfgate.report.codec import encode
from perfgate.report.text import render_text
from tests.reports.builders import DESCRIPTION, Entry, counted, imported, mixed, report_of, timed
from tests.support import PERFGATE


def words(report):
    return [" ".join(line.split()) for line in render_text(report).splitlines()]


@pytest.mark.parametrize(
    ("value", "unit", "shown"),
    [
        ("1870", "ns/iteration", "1.87 us"),
        ("999.7", "ns", "1.00 us"),
        ("0.25", "ns/iteration", "0.250 ns"),
        ("4000", "s", "4,000 s"),
        ("0", "B", "0 B"),
        ("1536", "B/iteration", "1.50 KiB"),
        ("12345678", "count/iteration", "12,345,678"),
        ("2.5", "count", "2.50"),
        ("1234567.8", "count/s", "1,234,568/s"),
        ("1e7", "B/s", "9.54 MiB/s"),
        ("3", "furlong", "3.00 furlong"),
    ],
)
def test_a_quantity_takes_the_unit_that_suits_it(value, unit, shown):
    assert numbers.quantity(value, unit) == shown


def test_a_slowdown_reads_in_two_lines():
    lines = words(mixed())
    at = lines.index("s/slower run.elapsed 1.87 us → 2.04 us +9.1% (+8.8 … +9.4) allowed +5% FAILED")
    assert lines[at + 1].startswith("corpus/s.md:9 · profile portable · ")
    assert lines[at + 1].endswith(" rounds · rerun: perfgate run --against main --case s/slower")
    assert lines[-1].startswith("FAILED: 2 failed, 1 inconclusive, 5 passed, 1 skipped as declared")


def test_all_that_a_reviewer_must_know_is_said():
    lines = words(mixed())
    assert any(line.startswith("s/faster") and "improved" in line for line in lines)
    assert "accepted slowdown: It checks its input now." in lines
    assert "not compared[base.wrong] The base gets it wrong, at value." in lines
    assert any("declared skip" in line and "needs a GPU" in line for line in lines)
    assert lines[lines.index("THIS CHANGE WEAKENS THE GATE") + 1] == "removed s/gone"


def test_an_undecided_case_says_how_long_a_decision_would_take():
    report = mixed()
    needed = next(case for case in report.cases if case.id == "s/unsure").performance.metrics["run.elapsed"]
    wait = numbers.duration(needed.rounds_needed * report.context.round_seconds)
    assert f"about {needed.rounds_needed} rounds in all, or {wait}." in render_text(report)


def test_one_round_gives_no_interval_and_only_a_least_wait():
    text = render_text(report_of(timed("s/a", rounds=1), base={}))
    assert "would take at least" in text and "-100" not in text


def test_a_value_just_past_its_limit_does_not_look_equal_to_it():
    report = report_of(counted("s/a", "1.00001", maximum="1"), options={"profiles": ("portable",)})
    assert words(report)[0] == "s/a run.calls 1.00001 at most 1 FAILED"


@pytest.mark.parametrize(
    ("report", "start"),
    [
        (report_of(timed("s/a"), base={"self_check": True}), "PASSED (self-check):"),
        (report_of(timed("s/a"), options={"measure": False}), "PASSED (correctness only):"),
        (
            report_of(Entry("s/a"), options={"shard": Shard(index=1, count=2, selection=("s/a", "s/b"))}),
            "SHARD 1/2 PASSED",
        ),
        (imported(), "IMPORTED (not checked):"),
    ],
)
def test_a_pass_that_means_less_says_so_on_the_last_line(report, start):
    assert words(report)[-1].startswith(start)


def test_a_harness_says_how_far_its_correctness_went():
    report = report_of(Entry("s/a"), description=replace(DESCRIPTION, checks="only that it does not panic"))
    assert "only that it does not panic" in render_text(report)


def test_a_run_that_measured_nothing_says_what_to_type():
    assert "perfgate run --against main # compare with a branch" in words(report_of(timed("s/a")))


def test_a_fault_is_told_once_for_all_its_cases():
    names = tuple(f"s/c{n}" for n in range(50))
    fault = Fault(
        code="adapter.crashed", message="It died.\nSegmentation fault", cases=names, interrupted=True
    )
    text = render_text(report_of(*(Entry(name, None) for name in names), fault=fault))
    assert text.count("Segmentation fault") == 1
    assert "50 cases: s/c0" in text
    assert text.splitlines()[-1].startswith("ERROR (interrupted)")


def test_a_snapshot_is_diffed_where_it_first_goes_wrong():
    same = "".join(f"line {n}\n" for n in range(5000))
    entry = Entry(
        "s/a", {"status": "ok", "snapshot": same + "end \nx"}, expect={"snapshot": same + "end\nx\n"}
    )
    lines = words(report_of(entry))
    assert f"snapshot differs, first at byte {len(same) + 3:,} (- expected, + actual)" in lines
    at = lines.index("@@ line 4,999")
    assert lines[at + 1 : at + 7] == ["line 4998", "line 4999", "- end", "- x", "+ end·", "+ x (no line end)"]


def test_an_unexpected_rejection_is_told_in_the_implementations_own_lines():
    diagnostic = {"phase": "call", "code": "pytest.failed", "message": "assert 0\nt.py:3: AssertionError"}
    lines = words(report_of(Entry("s/a", {"status": "rejected", "diagnostics": [diagnostic]})))
    at = lines.index('+ actual "rejected"')
    assert lines[at + 1 : at + 4] == [
        "code: pytest.failed, phase: call",
        "assert 0",
        "t.py:3: AssertionError",
    ]


def test_a_long_value_is_shown_around_its_difference():
    entry = Entry(
        "s/a", {"status": "ok", "value": "a" * 9999 + "WRONG"}, expect={"value": "a" * 9999 + "RIGHT"}
    )
    text = render_text(report_of(entry))
    assert "aRIGHT" in text and "aWRONG" in text and len(text) < 1000


def test_the_rerun_command_selects_the_case_through_a_shell():
    name = "t.py::test[a b-$(x)'\"]"
    report = report_of(timed(name, 2), timed("other"), base={}, options={"tolerance": "0.025"})
    command = shlex.split(render_text(report).split("rerun: ")[1].splitlines()[0])
    assert command == ["perfgate", "run", "--against", "main", "--tolerance", "2.5%", "--case", name]
    assert [case.id for case in select(report.inputs.cases, [name], report.inputs.cases)] == [name]


def test_names_cannot_steer_a_terminal_or_a_ci_log():
    text = render_text(report_of(timed("::error::a\n::stop-commands::\x1b[2J##[group]", 2), base={}))
    assert "\x1b" not in text and "##[" not in text
    assert not any(line.lstrip().startswith("::") for line in text.splitlines())


def test_ten_thousand_cases_fit_on_two_screens():
    entries = [counted(f"s/c{n}", str(90 + n % 20)) for n in range(9000)]
    entries += [Entry(f"s/k{n}", skip=f"reason {n}", performance=Performance()) for n in range(1000)]
    report = report_of(*entries, base={})
    lines = words(report)
    assert len(lines) < 140
    assert any(line.startswith("… and 1,785 more cases that did not pass") for line in lines)
    assert render_text(report, everything=True).count("FAILED") == 1800 + 1


def test_colour_and_rich_are_for_terminals_only(project):
    path = project.write("report.json", encode(mixed()))
    piped = project.perfgate("show", path, env={"PYTHONPROFILEIMPORTTIME": "1", "PYTHONIOENCODING": "ascii"})
    assert piped.stdout == render_text(mixed())
    assert " rich.console" not in piped.stderr

    ours, theirs = pty.openpty()
    env = {key: value for key, value in os.environ.items() if key != "NO_COLOR"} | {"TERM": "xterm"}
    with (
        subprocess.Popen([*PERFGATE, "show", path], stdout=theirs, env=env),
        os.fdopen(ours, "rb", 0) as screen,
    ):
        os.close(theirs)
        seen = b""
        while b"1 skipped as declared" not in seen:
            seen += screen.read(4096)
    assert b"\x1b[1;31mFAILED" in seen


def test_a_reader_that_leaves_does_not_change_the_verdict(project):
    path = project.write("report.json", encode(report_of(Entry("s/a"))))
    script = f"""
import pathlib, typer
from perfgate.cli.output import announce
from perfgate.driver.archive import load
typer.run(lambda: announce(load(pathlib.Path({str(path)!r})), None))"""
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([sys.executable, "-c", script], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")
