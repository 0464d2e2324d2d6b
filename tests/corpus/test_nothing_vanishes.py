"""A slip in the Markdown must be an error, never a smaller gate."""

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perfgate.common.record import canonical
from perfgate.corpus import syntax
from perfgate.corpus.suite import scan_suite
from tests.corpus.samples import FRONT, SUITE, codes, suite_text


def strength(text):
    """What a suite checks, or None if it is refused."""
    suite = scan_suite(text.encode(), "s.md")
    assert not suite.is_prose
    assert all(problem.line > 0 and problem.column > 0 for problem in suite.problems)
    return (
        None if suite.problems else [(case.id, sorted(case.expect), case.performance) for case in suite.cases]
    )


def slips(line):
    yield from ("", "    " + line, "\t" + line, "x" + line, "\xa0" + line, "<div>\n" + line, "<!--\n" + line)
    yield from (line.replace("`", mark) for mark in ("'", "´", "\\`", ""))
    for at in range(len(line)):
        yield line[:at] + line[at + 1 :]
        yield line[:at] + line[at + 1 : at + 2] + line[at] + line[at + 2 :]
        yield from (line[:at] + sign + line[at:] for sign in " -`")


def test_no_slip_in_a_fence_a_heading_or_the_front_matter_loses_anything():
    lines, clean, refused = SUITE.split("\n"), strength(SUITE), 0
    for row, line in enumerate(lines):
        if line.startswith(("```", "## ", "---")):
            for slip in set(slips(line)):
                found = strength("\n".join([*lines[:row], slip, *lines[row + 1 :]]))
                assert found in (None, clean), (row, slip)
                refused += found is None
    assert refused > 300


@pytest.mark.parametrize(
    ("more", "code"),
    [
        ("```yaml\nvalue: 1\n```\n", "unknownFence"),
        ("```\nvalue: 1\n```\n", "unknownFence"),
        ('```json\n{"value": 1}\n```\n', "unknownFence"),
        ("```snapshot\nx\n```\n", "unknownFence"),
        ("```yaml case\nid: b\n```\n", "repeatedBlock"),
        ("```text snapshot x\nx\n```\n", "unknownStep"),
        ("```sql source x\nx\n```\n", "unusedSource"),
        ("## Notes\n```yaml expect\nvalue: 1\n```\n", "outsideTest"),
        ("## Tset: B\n```yaml cas\nid: b\n```\n", "unknownFence"),
        ("## Test: B\n", "noCase"),
        ("```yaml expect```\nvalue: 1\n", "badFence"),
        ("```python\nx\n\n## Tests\n```yaml case\nid: b\n```\n", "badFence"),
    ],
)
def test_a_misplaced_block_has_its_code(more, code):
    assert codes(suite_text(more="\n" + more)) == [code]


@pytest.mark.parametrize(
    "prose",
    [
        "```python\nprint(1)\n```\n",
        "```yaml example\nvalue: 1\n```\n",
        "````markdown example\n```yaml case\nid: b\n```\n````\n",
        "<!--\n## Test: B\n\n```yaml case\nid: b\n```\n-->\n",
        "- take snapshot\n- the `yaml case` block\n\n---\nvalue: 1\n---\n",
    ],
)
def test_prose_stays_prose(prose):
    assert strength(suite_text(more="\n" + prose)) == [("s/a", [], None)]


def test_blocks_may_sit_in_lists_quotations_and_under_deeper_headings():
    text = (
        FRONT + "## Test: A\n1. ```yaml case\n   id: a\n   ```\n### So\n> ```yaml expect\n> value: 1\n> ```\n"
    )
    assert strength(text) == [("s/a", ["value"], None)]
    (problem,) = scan_suite(text.replace("value", "valeu").encode(), "s.md").problems
    assert (problem.line, problem.column) == (12, 3)


PIECES = [
    *"{}[]:,-#&*!|>'\"`~?%\n\t\r é\0",
    *("```", "\n```\n", "---\n", "&a ", "*a", "!!binary ", "$entries", "$fixture", "$source", "$quantity"),
    *(
        "steps: ",
        "performance: ",
        "metrics: ",
        "null",
        ".nan",
        "1e400",
        "<!--",
        "## Test:",
        "> ",
        "- ",
        "    ",
    ),
]


@settings(max_examples=400)
@given(
    st.lists(st.tuples(st.integers(0, len(SUITE)), st.integers(0, 12), st.sampled_from(PIECES)), max_size=4)
)
def test_a_damaged_suite_gives_sound_cases_or_placed_errors(damage):
    text = SUITE
    for at, length, piece in damage:
        text = text[:at] + piece + text[at + length :]
    suite = scan_suite(text.encode(), "s.md")
    assert all(0 < problem.line <= len(text.splitlines()) + 1 for problem in suite.problems)
    assert canonical(suite.cases)


ODD = [
    "null",
    "[]",
    "{}",
    "[[1]]",
    "[{}]",
    "{1: 2}",
    "{$x: 1}",
    "{a: {b: []}}",
    "true",
    "-1",
    "1.5",
    ".nan",
    "''",
]
ODD += [
    "!!binary AA==",
    "{$quantity: 1}",
    "{$source: []}",
    f"{{$fixture: {{path: a, sha256: '{'a' * 64}'}}}}",
]


@pytest.mark.parametrize("odd", ODD)
def test_no_kind_of_value_in_any_field_is_a_traceback(odd):
    case = [
        "id: X",
        "discovered: X",
        "steps: [{id: a, time: X}]",
        "randomness: {entropy: X}",
        "limits: {a: X}",
    ]
    case += [f"{name}: X" for name in fields(syntax.CaseBlock)]
    case += [f"performance: {{{name}: X}}" for name in fields(syntax.Workload)]
    expect = [f"{name}: X" for name in fields(syntax.ExpectBlock)]
    expect += ["warnings: [X]", "resources: {a: X}", "resources: {a: {minimum: X}}", "steps: {a: X}"]
    expect += [
        f"performance: {{profiles: {{p: {{metrics: {{m: {{{name}: X}}}}}}}}}}"
        for name in fields(syntax.Bound)
    ]
    texts = [suite_text(f"id: a\n{line}") for line in case] + [suite_text("id: a", line) for line in expect]
    for text in (*texts, suite_text("X"), suite_text("id: a", "X")):
        suite = scan_suite(text.replace("X", odd).encode(), "s.md")
        assert suite.problems or canonical(suite.cases) != b"[]"


def fields(record):
    return [field.encode_name for field in msgspec.structs.fields(record)]
