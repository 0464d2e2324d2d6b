import copy
import json
import shutil
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perfgate.common.problems import PerfgateError
from perfgate.common.record import canonical
from perfgate.driver import archive
from perfgate.driver.audit import audit
from perfgate.judge.inputs import Fault
from perfgate.report.codec import decode, encode
from perfgate.report.replay import replay
from tests.reports.builders import (
    Entry,
    counted,
    document,
    imported,
    invoke,
    mixed,
    report_of,
    resealed,
    timed,
)

REPORT = mixed()
DATA = encode(REPORT)
INTERRUPTED = report_of(
    timed("s/a"), base={}, fault=Fault(code="run.interrupted", message="Ctrl-C", interrupted=True)
)
OTHER_VALUES = [
    None,
    True,
    0,
    -1,
    1.0,
    10**30,
    "",
    "0",
    "x",
    "NaN",
    "-1",
    "1e999",
    "passed",
    [],
    {},
    [1],
    {"a": 1},
]


def places(value, path=()):
    if path:
        yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


def edited(original, path, value=...):
    """A copy with one field replaced, or with no `value`, removed."""
    result = parent = copy.deepcopy(original)
    for key in path[:-1]:
        parent = parent[key]
    if value is ...:
        del parent[path[-1]]
    else:
        parent[path[-1]] = value
    return result


SMALL = document(report_of(timed("s/a", 2, rounds=6), counted("s/b", "99"), base={"removed": ("s/c",)}))
COVERED = [path for path in places(SMALL) if path[0] != "context"]
DECIDED = [path for path in COVERED if path[0] in ("status", "summary", "cases", "changes")]


def refusal(data):
    with pytest.raises(PerfgateError) as caught:
        replay(data, "r.json")
    return caught.value.problems[0]


@pytest.mark.parametrize(
    "report", [REPORT, imported(), report_of(), report_of(Entry("s/a", {"status": "ok"}))]
)
def test_a_report_replays_to_the_same_bytes(report):
    assert encode(replay(encode(report), "r.json")) == encode(report)


def test_every_single_field_edit_under_the_receipt_is_caught():
    for number, path in enumerate(COVERED):
        for value in (
            ...,
            OTHER_VALUES[number % len(OTHER_VALUES)],
            OTHER_VALUES[number * 7 % len(OTHER_VALUES)],
        ):
            if (data := canonical(edited(SMALL, path, value))) != canonical(SMALL):
                refusal(data)


def test_every_edit_to_a_verdict_is_caught_under_a_fresh_digest():
    for path in DECIDED:
        for value in (..., None, True, 0, "1", "passed"):
            if (data := resealed(edited(SMALL, path, value))) != canonical(SMALL):
                refusal(data)


@pytest.mark.parametrize(
    ("path", "value", "named"),
    [
        (("status",), "passed", 'status is "passed" in the file, but replay gives "failed"'),
        (
            ("cases", 0, "performance", "metrics", "run.elapsed", "rounds"),
            2,
            'metrics["run.elapsed"].rounds is 2',
        ),
        (("cases", 0, "declaredSkip"), False, "cases[0].declaredSkip is false"),
        (("inputs", "fixedLayout"), False, "inputs.fixedLayout is false"),
        (("inputs", "samples", "s/b", "base+once", "rounds", 0, "subject", "run.calls"), "200", "cases[1]"),
        (("inputs", "head", "descriptions", "lib", "extra"), 1, "inputs.head.descriptions.lib.extra is 1"),
        (("cases", 0, "extra"), 1, "`extra` - at `$.cases[0]`"),
    ],
)
def test_a_divergence_names_the_first_path_that_differs(path, value, named):
    assert named in refusal(resealed(edited(SMALL, path, value))).message


@pytest.mark.parametrize("key", [b'"seed":7', b'"clock":"steady"', b'"schemaVersion":1'])
def test_a_repeated_key_is_an_edit_even_with_the_same_value(key):
    assert "repeated key" in refusal(DATA.replace(key, key + b"," + key, 1)).message


def test_layout_and_context_are_outside_the_receipt():
    moved = edited(document(REPORT), ("context", "branch"), "elsewhere")
    text = json.dumps(dict(reversed(moved.items())), indent=2).replace("\n", "\r\n")
    assert replay(text.encode("utf-8-sig"), "r.json").receipt == REPORT.receipt


def test_an_interrupted_run_is_evidence_for_nothing(project):
    path = project.write("r.json", encode(INTERRUPTED))
    for command in (["replay"], ["diff", path], ["merge"], ["show", "--format", "pyperf"]):
        status, output = invoke(*command, path)
        assert status == 2 and "report.noReceipt" in output
    assert "ERROR (interrupted)" in invoke("show", path)[1]
    assert "receipt" in refusal(resealed(document(INTERRUPTED))).message


@pytest.mark.parametrize(
    "data",
    [
        *(b"", b"[]", b"{}", DATA[:-1], DATA + b"{}", DATA.decode().encode("utf-16"), b"[" * 100_000),
        *(DATA.replace(b'"steady"', odd) for odd in (b"NaN", b"1e999", b'"\\ud800"', b"9" * 5000)),
        DATA.replace(b'"steady"', b"[" * 100_000 + b"]" * 100_000),
    ],
    ids=lambda data: ascii(data[:12]),
)
def test_a_malformed_file_gets_a_message(data):
    assert refusal(data).code == "report.malformed"


@settings(max_examples=250)
@given(
    st.sampled_from(COVERED),
    st.sampled_from([..., *OTHER_VALUES]),
    st.sampled_from(["text", "markdown", "junit", "pyperf"]),
)
def test_nonsense_under_a_fresh_digest_never_ends_in_a_traceback(tmp_path_factory, path, value, form):
    file = tmp_path_factory.getbasetemp() / "nonsense.json"
    file.write_bytes(resealed(edited(SMALL, path, value)))
    assert invoke("show", file, "--format", form)[0] in (0, 2)
    with suppress(PerfgateError):
        assert encode(replay(file.read_bytes(), "r.json")) == file.read_bytes()


def test_the_archive_names_a_report_by_its_bytes(tmp_path):
    path = archive.store(tmp_path, REPORT)
    assert archive.store(tmp_path, REPORT) == path == tmp_path / archive.name_for(path.read_bytes())
    (tmp_path / "README.md").touch()
    assert archive.archived(tmp_path) == [path]
    assert archive.load(path) == decode(DATA, "")
    path.write_bytes(DATA + b"\n")
    with pytest.raises(PerfgateError, match=r"archive\.altered"):
        archive.load(path)


@given(st.integers(0, len(DATA)), st.integers(0, 1), st.sampled_from([b"", b" ", b"0", b"9", b"\n"]))
def test_the_audit_catches_any_edit_at_all(tmp_path_factory, at, removed, inserted):
    root = tmp_path_factory.getbasetemp() / "audited"
    data = DATA[:at] + inserted + DATA[at + removed :]
    archive.store(root / "reports", REPORT).write_bytes(data)
    assert (audit(root, []).exit_code == 0) == (data == DATA)


def test_the_audit_names_each_bad_file_and_goes_on(project, monkeypatch):
    monkeypatch.chdir(project.root)
    reports = project.root / "reports"
    assert invoke("replay")[0] == 2
    archive.store(reports, INTERRUPTED)
    assert "replay.nothing" in invoke("replay")[1]

    shutil.copy(archive.store(reports, REPORT), reports / "latest.json")
    status, output = invoke("replay")
    assert status == 0 and "VERIFIED: 1 report replayed" in output and "interrupted" in output

    forged = resealed(edited(SMALL, ("status",), "passed"))
    (reports / archive.name_for(forged)).write_bytes(forged)
    (reports / "renamed.json").write_bytes(canonical(SMALL))
    status, output = invoke("replay")
    assert status == 1 and "1 replayed" in output
    assert f"{archive.name_for(forged)} error[replay.diverged] status" in output
    assert "renamed.json error[archive.stray]" in output


def test_replay_needs_nothing_but_the_file_in_any_locale_and_time_zone(project):
    project.write("perfgate.toml", "not even TOML")
    path = project.write("r.json", DATA)
    env = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0", "TZ": "Asia/Kathmandu", "PATH": ""}
    done = project.perfgate("replay", path.name, env=env | {"PYTHONHASHSEED": "99"})
    assert done.returncode == 0 and REPORT.receipt in done.stdout
