import pytest
from msgspec.structs import replace

from perfgate.corpus.settings import Limits, Profile
from perfgate.judge.inputs import Fault
from perfgate.protocol.messages import Implementation
from perfgate.report.agreement import compare
from perfgate.report.codec import encode
from tests.reports.builders import DESCRIPTION, Entry, counted, imported, invoke, report_of, timed


def seeing(status="ok", **channels):
    return report_of(Entry("s/a", {"status": status, **channels}, expect={}))


def test_time_never_decides():
    fast, slow = (report_of(timed("s/a", ratio), base={}) for ratio in (1, 3))
    assert (fast.status, slow.status) == ("passed", "failed")
    assert compare(fast, slow).outcome == compare(fast, slow, ["value"]).outcome == "agree"


def test_two_implementations_agree_on_one_corpus():
    other = replace(DESCRIPTION, implementation=Implementation(id="rewrite", version="9"))
    first = report_of(Entry("s/a"), documents={"corpus/s.md": "1", "perfgate.toml": "2"})
    second = report_of(
        Entry("s/a"), documents={"corpus/s.md": "1", "perfgate.toml": "3"}, description=other, tree="x"
    )
    assert compare(first, second).outcome == "agree"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (seeing(value=[5, {"a": 0.5}]), seeing(value=[{"$int": "5"}, {"a": {"$float": "5e-1"}}])),
        (seeing(stdout="é"), seeing(stdout={"$bytes": "w6k="})),
        (
            seeing(warnings=[{"code": "w", "message": "Oh"}]),
            seeing(warnings=[{"code": "w", "message": "Ah"}]),
        ),
    ],
)
def test_spelling_and_wording_do_not_count(first, second):
    assert compare(first, second).outcome == "agree"


@pytest.mark.parametrize(
    ("first", "second", "said"),
    [
        (seeing(value={"a": [1]}), seeing(value={"a": [1.0]}), "value.a[0] is 1 in A, and 1.0 in B"),
        (seeing(value=1), seeing(value=True), "value is 1 in A, and true in B"),
        (seeing(value=0.0), seeing(value=-0.0), "value is 0.0 in A, and -0.0 in B"),
        (seeing(trace=[1]), seeing(trace=[1, 2]), "trace[1] is nothing in A, and 2 in B"),
        (seeing(value={"message": "a"}), seeing(value={"message": "b"}), "value.message"),
        (seeing(value=1), seeing("rejected", diagnostics=[]), 'status is "ok" in A, and "rejected" in B'),
        (seeing(steps=[{"status": "ok", "value": 1}]), seeing(steps=[{"status": "ok"}]), "steps[0].value"),
    ],
)
def test_a_mismatch_says_where(first, second, said):
    outcome, details = compare(first, second)
    assert outcome == "mismatch" and details[0].startswith(f"s/a: {said}")


def limited(seconds):
    profiles = {"portable": Profile(limits=Limits(timeout_seconds=seconds))}
    return report_of(Entry("s/a"), profiles=profiles, options={"profiles": ("portable",)})


PLAIN = report_of(Entry("s/a"))


@pytest.mark.parametrize(
    ("first", "second", "said"),
    [
        (
            PLAIN,
            report_of(Entry("s/a"), documents={"corpus/s.md": "0"}),
            'source: sourceDocuments["corpus/s.md"]',
        ),
        (PLAIN, report_of(Entry("s/a"), Entry("s/b")), 'selection: cases["s/b"]'),
        (PLAIN, report_of(Entry("s/a"), runner="perfgate 0"), "runner: "),
        (PLAIN, limited(1), "profile: selected"),
        (limited(1), limited(2), "profile: profiles.portable.limits.timeoutSeconds"),
        (seeing(value=1), seeing(value=1, trace=[]), "channels: A reports no trace"),
        (imported(), imported(), "observations: A is imported"),
        (
            PLAIN,
            report_of(Entry("s/a"), fault=Fault(code="x", message="")),
            "observations: the run of B stopped",
        ),
        (seeing("error"), seeing("error"), "observations: neither"),
        (report_of(), report_of(), "observations: no case ran"),
    ],
)
def test_runs_on_other_terms_are_not_comparable(first, second, said):
    outcome, details = compare(first, second)
    assert outcome == "not-comparable" and details[0].startswith(said)


def test_chosen_channels_are_the_only_ones_that_count_and_must_be_there():
    first, second = seeing(value=1, stdout="a"), seeing(value=1, stdout="b", trace=[])
    assert [compare(first, second, [name]).outcome for name in ("value", "stdout", "stderr")] == [
        "agree",
        "mismatch",
        "not-comparable",
    ]


def test_exact_metrics_count_when_asked_for():
    first, same, other = (report_of(counted("s/a", calls), base={}) for calls in ("99", "99.0", "98"))
    assert compare(first, other).outcome == compare(first, same, ["counts"]).outcome == "agree"
    assert compare(first, other, ["counts"]).details[0].startswith('s/a: counts["run.calls"]')


def test_the_command_exits_with_its_outcome(project):
    reports = (seeing(value=1), seeing(value=2), seeing(stdout=""))
    a, b, c = (project.write(f"{n}.json", encode(report)) for n, report in enumerate(reports))
    results = [invoke("diff", a, other) for other in (a, b, c)]
    assert [(status, text.split()[0]) for status, text in results] == [
        (0, "agree"),
        (1, "mismatch"),
        (3, "not-comparable"),
    ]
    assert 'Did you mean "value"?' in invoke("diff", a, b, "--channel", "valeu")[1]
    b.write_bytes(b.read_bytes().replace(b'"value":2', b'"value":1'))
    assert "replay.diverged" in invoke("diff", a, b)[1]
