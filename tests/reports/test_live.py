"""Replay, `diff` and GitHub's summary, on reports of real runs."""

import pytest

from tests.reports.builders import invoke

LIBRARY = """
    import time

    def steady():
        return sorted({"a", "b", "c"})

    def clock():
        return {"at": time.time_ns()}

    def unordered():
        return list(set("abcdefgh"))

    def long_clock():
        return [0] * 5000 + [time.time_ns()]

    def long_steady():
        return [0] * 5000
"""


@pytest.fixture
def record(project, monkeypatch):
    def run(*functions):
        project.write("lib.py", LIBRARY)
        project.suite(
            *({"id": name, "input": {"call": f"lib:{name}"}} for name in functions), adapter="python"
        )
        done = project.run()
        assert done.returncode == 0, done.output
        return done.report_path

    monkeypatch.chdir(project.root)
    return run


def test_a_hidden_input_is_named_by_case_and_channel(record):
    report = record("steady", "clock", "unordered", "long_clock")
    assert invoke("replay", report)[0] == 0
    status, output = invoke("replay", report, "--live")
    clock, long_clock, unordered = (line for line in output.splitlines() if "replay.hiddenInput" in line)
    assert status == 1
    assert "s/clock: value.at was" in clock and "the clock" in clock
    assert "s/long_clock: value" in long_clock
    assert "s/unordered: value[" in unordered and "PYTHONHASHSEED" in unordered


def test_steady_cases_replay_live_and_other_code_is_not_taken_for_a_hidden_input(project, record):
    report = record("steady", "long_steady")
    status, output = invoke("replay", report, "--live")
    assert status == 0 and "observed again" in output
    project.write("lib.py", LIBRARY.replace('"c"', '"changed"'))
    status, output = invoke("replay", report, "--live")
    assert status == 2 and "error[replay.otherCode] s/steady: value[2]" in output


def test_under_github_actions_a_run_writes_its_summary_and_annotates_the_suite(project, tmp_path):
    project.write("lib.py", LIBRARY)
    project.suite(
        ({"id": "a", "input": {"call": "lib:steady"}}, {"value": ["a", "b", "x"]}), adapter="python"
    )
    summary = tmp_path / "summary.md"
    summary.write_text("From an earlier command\n")
    env = {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(tmp_path), "GITHUB_STEP_SUMMARY": str(summary)}
    done = project.run(env=env)
    line = done.report["inputs"]["cases"][0]["line"]
    assert done.returncode == 1
    assert f"\n::error file=my projéct/corpus/s.md,line={line},title=" in done.stdout
    assert summary.read_text("utf-8").startswith("From an earlier command\n## ❌ perfgate: FAILED")

    done = project.run(env=env | {"GITHUB_STEP_SUMMARY": str(tmp_path / "no/such")})
    assert done.returncode == 1 and "The step summary was not written" in done.stdout
