"""Files in place of processes."""

import json
import subprocess

from tests.driver.cases import LAP, bounded, counted
from tests.driver.conftest import FAKE

PROFILE = ("--profile", "moon-7")
OBSERVED = ("--observations", "replies.jsonl")


def device(fake, *flag, requests=(b"",)):
    with (fake.root / "replies.jsonl").open("ab") as replies:
        for line in requests:
            subprocess.run([*FAKE, *flag], input=line, stdout=replies, cwd=fake.root, check=True)


def ask(fake, *options):
    assert fake.perfgate("requests", "--output", "requests.jsonl", *options).returncode == 0
    return (fake.root / "requests.jsonl").read_bytes().splitlines(keepends=True)


def verify(fake, *options):
    done = fake.perfgate("verify", *OBSERVED, "--output", "verified.json", *options)
    path = fake.root / "verified.json"
    return done, json.loads(path.read_bytes()) if path.exists() else None


def test_files_give_the_receipt_of_a_live_run(fake):
    fake.code(costs={"s/b": 101})
    fake.suite(counted("a"), counted("b"), {"id": "c", "optional": ["gpu"]})
    device(fake, "--describe")
    device(fake, requests=ask(fake, *PROFILE))
    assert verify(fake, *PROFILE)[0].returncode == 3
    device(fake, "--measure", requests=ask(fake, *PROFILE, *OBSERVED))
    done, report = verify(fake, *PROFILE)
    assert (done.returncode, report["receipt"]) == (1, fake.gate(profiles=("moon-7",)).receipt)


def test_a_time_bound_is_sampled_through_files_without_a_description(fake):
    fake.suite(bounded(lap={"maximum": 200, "unit": LAP}))
    device(fake, requests=ask(fake, *PROFILE))
    assert len(ask(fake, *PROFILE, *OBSERVED)) == 1  # nothing says that one reading is not enough
    device(fake, "--describe")
    device(fake, "--measure", requests=ask(fake, *PROFILE, *OBSERVED))
    assert ask(fake, *PROFILE, *OBSERVED) == []
    done, report = verify(fake, *PROFILE)
    assert (done.returncode, report["cases"][0]["performance"]["metrics"]["lap"]["rounds"] > 5) == (0, True)


def test_no_measurement_is_requested_after_a_wrong_result(fake):
    fake.suite(counted(value=2))
    device(fake, requests=ask(fake))
    assert ask(fake, *PROFILE, *OBSERVED) == []
    assert verify(fake, *PROFILE)[0].returncode == 1


def test_observations_of_other_code_or_another_selection_are_refused(fake):
    fake.suite(counted("a"), counted("b"))
    device(fake, requests=ask(fake))
    replies = fake.root / "replies.jsonl"
    replies.write_bytes(b"\xef\xbb\xbf\r\n" + json.dumps(json.loads(replies.read_bytes()), indent=2).encode())
    assert verify(fake, "--no-measure")[0].returncode == 0
    assert "observations.foreign" in verify(fake, "--no-measure", "--case", "s/a")[0].stderr
    fake.write("lib.c", "int x;")
    done, report = verify(fake, "--no-measure")
    assert (done.returncode, report, "observations.foreign" in done.stderr) == (2, None, True)
