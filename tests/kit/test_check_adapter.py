"""Each fault is a small edit of the example adapter, as its next author might make."""

import json
import shutil
import sys

import pytest

from perfgate.driver.conformance import check_adapter
from perfgate.driver.options import RunRequest
from perfgate.driver.project import read_project
from tests.support import REPOSITORY


@pytest.fixture
def example(project):
    shutil.copytree(REPOSITORY / "examples/adapters", project.root, dirs_exist_ok=True)
    project.write(
        "perfgate.toml", f"[adapters.py]\ncommand = {json.dumps([sys.executable, '-S', 'python/adapter.py'])}"
    )
    return project


def edit(project, old, new, name="python/adapter.py"):
    text = (project.root / name).read_text(encoding="utf-8")
    assert old in text
    project.write(name, text.replace(old, new))


def remarks(project, **options):
    findings = check_adapter(read_project(project.root), RunRequest(adapter="py", **options))
    return [" ".join(finding) for finding in findings if finding.outcome != "ok"]


PER_ITERATION = 'totals[metric["id"]] / asked["iterations"]'
FAULTS = {
    "log on stdout": ("import primes\n", "import primes\nprint('loaded')\n", "Send logs to stderr"),
    "stale digest": ('request["requestDigest"]', '"0" * 64', "protocol.staleDigest"),
    "unsteady version": ('"version": "1"', '"version": str(time.time_ns())', "Two descriptions differ"),
    "first case only": ('in request["cases"]}', 'in request["cases"][:1]}', "protocol.missingCase"),
    "wrong result": ('"value": primes.count_primes(below)', '"value": 668', "669"),
    "wrong timed result": ('"value": value,', '"value": 0,', "correctness.timedMismatch"),
    "latin-1": ("json.loads(line)", "json.loads(line.decode('latin-1'))", "Read and write UTF-8"),
    "own unit": ("{**metric, ", '{**metric, "unit": "ms", ', "protocol.wrongUnit"),
    "total time": (
        PER_ITERATION,
        'totals[metric["id"]] / (1 if metric["id"] == "run.elapsed" else asked["iterations"])',
        "run.elapsed grows with `iterations`",
    ),
    "total count": (PER_ITERATION, 'totals[metric["id"]]', "run.divisions grows with `iterations`"),
    "count that drifts": (
        "primes.divisions = 0",
        "log = open('runs', 'ab', 0); log.write(b'.'); primes.divisions = 1000 * log.tell()",
        "check.notExact",
    ),
    "pretty replies": ("ENVELOPE | fields)", "ENVELOPE | fields, indent=1)", "with one line"),
    "brief not kept": ('["stream"]', '["stream", "brief"]', "Keep each case's input"),
    "rate without direction": ('"count/iteration"', '"count/s"', '"direction": "higher"'),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named_with_its_remedy(example, fault):
    old, new, expected = FAULTS[fault]
    edit(example, old, new)
    assert any(remark.startswith("fix") and expected in remark for remark in remarks(example))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("flush=True", "flush=False", "flush stdout"),
        (
            '"origins": origins})\n',
            '"origins": origins})\n    time.sleep(60 * (number == 2))\n',
            "stdin closes",
        ),
    ],
)
def test_a_stream_that_stalls_is_told_from_one_that_does_not_end(example, monkeypatch, old, new, expected):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    edit(example, "for line in sys.stdin.buffer", "for number, line in enumerate(sys.stdin.buffer)")
    edit(example, old, new)
    assert expected in remarks(example, timeout_seconds=2)[-1].partition("[check.stream]")[2]


def test_what_the_protocol_allows_is_advice_and_passes(example):
    edit(example, '["stream"]', "[]")
    edit(
        example,
        '    match case.get("input"):',
        '    assert "primes/" in case["id"]\n    match case.get("input"):',
    )
    done = example.perfgate("check-adapter", "py")
    assert done.returncode == 0, done.output
    assert "advice  It does not stream" in done.stdout and "It crashes." in done.stdout


def test_an_adapter_that_chooses_its_workload_by_id_has_nothing_to_fix(example):
    known = '    assert case["id"] in ("primes/below-5000", "primes/below-7", "primes/negative")\n'
    edit(example, '    match case.get("input"):', known + '    match case.get("input"):')
    assert [remark.split()[0] for remark in remarks(example)] == ["advice"]


def test_the_exit_status_tells_a_fault_from_too_few_cases_and_from_an_unknown_name(example):
    assert example.perfgate("check-adapter", "py", "--case", "primes/below-7").returncode == 3
    assert 'Did you mean "python"?' in example.perfgate("check-adapter", "pyton").stderr
    (example.root / "python/adapter.py").unlink()
    done = example.perfgate("check-adapter", "py")
    assert done.returncode == 1 and "adapter.py" in done.stdout
