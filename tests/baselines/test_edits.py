import codecs
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from perfgate.common.problems import PerfgateError
from perfgate.corpus.edits import Revision, apply, edits_for
from perfgate.corpus.model import Bound
from perfgate.corpus.patch import patch
from perfgate.corpus.suite import parse_suite
from tests.corpus.samples import FRONT, SUITE, suite_text

NEW = Revision("3.10", {"m": Bound(unit="B", reference="5", tolerance_relative="0.1")})
OLD = "{metrics: {m: {unit: B, maximum: 1}}}"
LINES = st.lists(st.text("aé😀 \t#>-~:", max_size=6), max_size=4)
NUMBERS = st.decimals(0, 10**9, places=3).map(lambda number: f"{number.normalize():f}")


def rewrite(data, revisions):
    return apply(data, edits_for(data, parse_suite(data, "s.md"), revisions))


def saved(text, bom=False, ending="\n", quoted=False):
    front, body = text[: len(FRONT)], text[len(FRONT) :]
    if quoted:
        body = "".join(f"> {line}\n" if line else ">\n" for line in body.split("\n")[:-1])
    return codecs.BOM_UTF8 * bom + (front + body).replace("\n", ending).encode()


@given(NUMBERS, NUMBERS, LINES, st.booleans(), st.sampled_from(["\n", "\r\n", "\r"]), st.booleans())
def test_only_reference_tokens_and_snapshot_payloads_change(elapsed, memory, lines, bom, ending, quoted):
    data = saved(SUITE, bom, ending, quoted)
    old = parse_suite(data, "s.md").cases[0].performance.profiles["ci"].metrics
    values = {"run.elapsed": elapsed, "run.memory": memory}
    bounds = {name: replace(old[name], reference=value) for name, value in values.items()}
    snapshot = "".join(line + "\n" for line in lines)
    expected = SUITE.replace("reference: 640", f"reference: {memory}").replace("first\n\n  thïrd\n", snapshot)
    expected = expected.replace("reference: 1.90", f"reference: {'1.90' if elapsed == '1.9' else elapsed}")
    found = rewrite(data, {"s/count": Revision("ci", bounds, {"": snapshot})})
    assert found == saved(expected, bom, ending, quoted)


def test_a_quoted_reference_keeps_its_quotes():
    bound = Bound(unit="us/iteration", reference="3", tolerance_absolute="0.5")
    found = rewrite(SUITE.encode(), {"s/count": Revision("8-core", {"run.elapsed": bound})})
    assert found.decode() == SUITE.replace('"1.90"', '"3"')


@pytest.mark.parametrize("snapshot", ["no line end", "```\n", "a\0b\n"])
def test_a_snapshot_that_its_fence_cannot_hold_is_refused(snapshot):
    with pytest.raises(PerfgateError, match=r"received\.notEditable"):
        rewrite(SUITE.encode(), {"s/count": Revision(snapshots={"": snapshot})})


def test_a_reference_that_another_profile_shares_is_refused():
    text = suite_text(
        "id: a", "performance: {profiles: {p: &b {metrics: {m: {unit: B, reference: 1, maximum: 9}}}, q: *b}}"
    )
    with pytest.raises(PerfgateError, match="alias"):
        rewrite(text.encode(), {"s/a": Revision("p", {"m": Bound(unit="B", reference="2", maximum="9")})})


@pytest.mark.parametrize(
    "expect",
    [
        None,
        "",
        "# nothing yet",
        "{}",
        '{"value": 1}',
        "stdout: |+\n  a\n\n# end",
        "performance:\nvalue: 1",
        "performance: {}",
        "performance:\n    tolerance: 5%  # why\n# of the value\nvalue: 1",
        "performance:\n  accept:\n  - metric: m\n    upTo: 9%\n    reason: >\n      safer\nvalue: 1",
        f"performance:\n  profiles:\n    old: {OLD}\n\nvalue: 1",
        f"performance:\n  profiles:\n    old: &b {OLD}\n    older: *b\nvalue: 1",
        f"performance:\n  profiles: {{\n    old: {OLD}}}",
        "performance:\n  profiles:\n    3.10:\n      relative: [{metric: m, to: b, maximumRatio: 2}]",
    ],
)
@pytest.mark.parametrize(
    "form", [{}, {"bom": True, "ending": "\r\n", "quoted": True}], ids=["plain", "windows"]
)
def test_first_references_fit_any_layout_and_their_patch_applies(tmp_path, expect, form):
    data = saved(suite_text("id: a\nperformance: {}", expect), **form).rstrip()
    edits = edits_for(data, parse_suite(data, "s.md"), {"s/a": NEW})
    assert [edit.end - edit.start for edit in edits] == [0]
    (tmp_path / "a é.md").write_bytes(data)
    subprocess.run(["git", "apply"], input=patch("a é.md", data, edits), cwd=tmp_path, check=True)
    result = (tmp_path / "a é.md").read_bytes()
    assert result == apply(data, edits)
    assert parse_suite(result, "s.md").cases[0].performance.profiles["3.10"].metrics == NEW.bounds
    assert result.count(b"\r") == result.count(b"\n") * bool(form)
