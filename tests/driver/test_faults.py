"""A broken adapter gives an error with the right code: never a pass, never a regression."""

import json
import signal
import subprocess
import time

import pytest

from tests.driver.cases import LAP, bounded, codes, counted
from tests.fakes import faults
from tests.support import PERFGATE


@pytest.mark.parametrize("fault", faults.ALL, ids=lambda fault: fault.__name__)
def test_a_fault_is_an_error_with_its_code(fake, fault):
    fake.configure(fault.__name__)
    case, expect = bounded(lap={"maximum": 1000, "unit": LAP})
    fake.suite(({**case, "input": {"padding": "x" * 200_000}}, expect))
    fake.write("profiles/moon-7.toml", "[limits]\nmemoryMib = 150\n")
    report = fake.gate(profiles=("moon-7",), timeout_seconds=1.5 if fault.code == "limit.timeout" else None)
    assert (report.status, codes(report)) == ("error", [("error", fault.code)])
    assert (report.receipt is None) == fault.interrupted
    assert "s/a" in report.inputs.fault.message
    if fault.interrupted:
        assert "the last words" in report.inputs.fault.message
    assert fake.survivors() == []


def test_evidence_of_a_refused_reply_is_not_kept(fake):
    fake.configure("other_unit")
    fake.suite(counted())
    assert fake.gate(profiles=("moon-7",)).measurement_evidence == {}


def test_an_adapter_that_does_not_start_is_named(fake):
    fake.write("perfgate.toml", '[adapters.fake]\ncommand = ["./missing"]')
    fake.suite(counted())
    done = fake.run()
    assert (done.returncode, done.report["reason"]["code"]) == (2, "adapter.notStarted")
    assert "./missing" in done.stdout


def test_a_child_that_keeps_the_pipes_open_neither_stalls_the_run_nor_outlives_it(fake):
    fake.configure("leaves_a_child")
    fake.suite(counted())
    assert fake.gate(profiles=("moon-7",), timeout_seconds=30).status == "passed"
    assert fake.survivors() == []


def test_the_deadline_restarts_with_each_announced_case_and_names_the_one_that_hangs(fake):
    fake.configure("announces_and_dawdles")
    fake.suite(*(counted(name) for name in ("a", "b", "c", "stuck", "e")))
    report = fake.gate(timeout_seconds=1.5)
    assert [case.id for case in report.cases if case.code == "limit.timeout"] == ["s/stuck"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_ending_the_driver_ends_the_whole_tree(fake, ending):
    fake.configure("hangs_with_children")
    fake.suite(counted())
    driver = subprocess.Popen(
        [*PERFGATE, "run"],
        cwd=fake.root,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while len(fake.children()) < 2:
        assert driver.poll() is None
        time.sleep(0.02)
    driver.send_signal(ending)
    output, _ = driver.communicate()
    assert fake.survivors() == []
    if ending != signal.SIGKILL:
        [path] = (fake.root / "reports").glob("*.json")
        assert (driver.returncode, json.loads(path.read_bytes())["receipt"]) == (2, None)
        assert "run.interrupted" in output
        assert "s/a" in output


@pytest.mark.parametrize("fault", ["tells_secrets", "dies_telling_secrets"])
def test_secrets_and_local_paths_stay_out_of_the_report(fake, fault):
    fake.configure(fault)
    fake.suite(counted())
    secrets = {"DEPLOY_TOKEN": "t0ken-of-deploy", "DATABASE_URL": "pg://app:hunter2hunter2@db/app"}
    done = fake.run("--profile", "moon-7", env=secrets)
    everything = done.output + done.report_path.read_text()
    assert "***" in everything
    assert not [leak for leak in ("t0ken", "hunter2", str(fake.root)) if leak in everything]


def test_a_secret_that_the_suite_spells_out_still_matches(fake, monkeypatch):
    monkeypatch.setenv("API_KEY", "placeholder")
    fake.code(values={"s/a": "placeholder"})
    fake.suite(counted(value="placeholder"))
    assert fake.gate(measure=False).status == "passed"


def test_an_archive_that_cannot_be_written_is_an_error_and_the_output_is_kept(fake):
    fake.suite(counted())
    fake.write("reports", "a file in the way")
    done = fake.run("--profile", "moon-7")
    assert (done.returncode, done.report["status"]) == (2, "passed")
    assert "file.unwritable" in done.stderr


def test_an_earlier_green_output_does_not_outlive_a_run_that_makes_none(fake):
    fake.suite(counted())
    assert fake.perfgate("run", "--no-measure", "--output", "out.json").returncode == 0
    assert fake.perfgate("run", "--case", "typo", "--output", "out.json").returncode == 2
    assert not (fake.root / "out.json").exists()


def test_the_output_never_replaces_a_suite(fake):
    before = fake.suite(counted()).read_bytes()
    assert fake.perfgate("run", "--output", "corpus/s.md").returncode == 2
    assert (fake.root / "corpus/s.md").read_bytes() == before
