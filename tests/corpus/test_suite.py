import codecs

import pytest
from msgspec.structs import replace

from perfgate.corpus.model import Accept, Bound, Compared, Performance, Relation
from perfgate.corpus.numbers import fraction
from perfgate.corpus.suite import parse_suite
from tests.corpus.samples import SUITE, codes, one_case, problems, suite_text

SAVED = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "cr": lambda data: data.replace(b"\n", b"\r"),
    "bom": lambda data: codecs.BOM_UTF8 + data,
    "no final line end": bytes.rstrip,
    "blank lines first": lambda data: b"\n\n" + data,
    "tildes": lambda data: data.replace(b"```", b"~~~~"),
    "spaces after fences": lambda data: data.replace(b"```\n", b"```  \n").replace(b"---\n", b"--- \n"),
    "capitals": lambda data: data.replace(b"```yaml case", b"``` YML  Case").replace(b"Test:", b"TEST :"),
    "percent": lambda data: data.replace(b"Relative: 0.1", b"Relative: 10 %"),
    "exponent": lambda data: data.replace(b"1000", b"1e3").replace(b"1024", b"1_024"),
}


def bound(text):
    return f"performance: {{profiles: {{p: {{metrics: {{m: {{{text}}}}}}}}}}}"


def test_a_suite_becomes_cases_with_the_authors_decimals():
    first, second = parse_suite(SUITE.encode(), "corpus/s.md").cases
    assert (first.id, first.title, first.path, first.line) == ("s/count", "Counting wörds", "corpus/s.md", 9)
    assert first.input == {"call": "words:count", "args": ["tö be", "or not\n"]}
    assert first.expect == {"value": {"tö": 1, "be": 1.5}, "snapshot": "first\n\n  thïrd\n"}
    assert first.performance.iterations == 1000
    elapsed = first.performance.profiles["ci"].metrics["run.elapsed"]
    assert elapsed == Bound(unit="us/iteration", reference="1.9", tolerance_relative="0.1")
    assert (second.expect, second.performance) == ({"stdout": "2\n"}, None)


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_a_suite_means_the_same_however_it_is_saved_and_its_ranges_are_the_originals(save):
    data = save(SUITE.encode())
    suite, clean = parse_suite(data, "s.md"), parse_suite(SUITE.encode(), "s.md")
    assert [replace(case, line=0) for case in suite.cases] == [replace(case, line=0) for case in clean.cases]
    ((_, block),) = suite.layouts[0].snapshots
    assert data[block.start : block.start + len(block.raw)].splitlines() == [
        b"first",
        b"",
        "  thïrd".encode(),
    ]


@pytest.mark.parametrize("save", [bytes, SAVED["crlf"], SAVED["bom"]])
def test_every_error_comes_at_once_with_its_place_and_the_nearest_name(save):
    text = SUITE.replace("toleranceRel", "tolerenceRel").replace("unit: B", "unit: KB")
    text = text.replace("id: second", "id: Second\nid: b").replace("formatVersion: 1", "formatVersion: 2")
    found = problems(save(text.encode()))
    assert [(each.line, each.column, each.code) for each in found] == [
        (2, 16, "corpus.unknownVersion"),
        (32, 60, "corpus.unknownField"),
        (33, 44, "corpus.unknownUnit"),
        (52, 1, "corpus.repeatedKey"),
    ]
    assert 'Did you mean "toleranceRelative"?' in found[1].message
    assert 'Did you mean "KiB"?' in found[2].message


@pytest.mark.parametrize(
    ("text", "wire"),
    [
        ("no", "no"),
        ("010", 10),
        ("0o10", 8),
        ("0x1F", 31),
        ("1e-3", 0.001),
        ("1.", 1.0),
        ("-0.0", -0.0),
        ("1_000", "1_000"),
        ("12:30", "12:30"),
        ("2024-01-02", "2024-01-02"),
        ("~", None),
        ("TRUE", True),
        ("'1'", "1"),
        ("!!str 1", "1"),
        ("!!binary AAE=", {"$bytes": "AAE="}),
        ("-.inf", {"$float": "-inf"}),
        ("9007199254740993", {"$int": "9007199254740993"}),
        ("{1: a}", {"$entries": [[1, "a"]]}),
        ("{$ref: a}", {"$entries": [["$ref", "a"]]}),
        ("{$entries: [[b, 1], [a, 2], [b, 3]]}", {"$entries": [["b", 1], ["a", 2], ["b", 3]]}),
        ("[&x {a: 1}, *x]", [{"a": 1}, {"a": 1}]),
    ],
)
def test_input_follows_yaml_1_2_and_keeps_its_kinds(text, wire):
    assert repr(one_case(f"id: a\ninput: {text}").input) == repr(wire)


@pytest.mark.parametrize(
    ("case", "expect", "code"),
    [
        ("id: a\ninput: {a: 1, a: 2}", "", "repeatedKey"),
        ("id: a\ninput: [1", "", "badYaml"),
        ("id: a\ninput:\n\tx: 1", "", "badYaml"),
        ("id: a\ninput: !!python/object:os.system x", "", "badYaml"),
        ("id: a\ninput: &x [*x]", "", "badYaml"),
        ("id: a\ninput: {<<: {a: 1}}", "", "badYaml"),
        ("id: a\n---\nid: b", "", "badYaml"),
        ("id: a\ninput: 'a\x85b'", "", "badYaml"),
        ("id: a\ninput: \x1b", "", "badYaml"),
        ("id: a\ninput: 1e999", "", "badValue"),
        ("id: a\ninput: {$bytes: '!'}", "", "badValue"),
        (f"id: a\ninput: {{$sha256: '{'a' * 64}'}}", "", "badValue"),
        ("id: a\ninput: {$source: b}", "", "unknownSource"),
        ("id: a\ninput: {$fixture: {path: a}}", "", "missingField"),
        ("id: a--b", "", "badId"),
        ("input: 1", "", "missingField"),
        ("discovered: test_a\ninput: 1", "", "conflict"),
        ("id: a\nvalue: 1", "", "unknownField"),
        ("id: a\ninstances: 257", "", "badValue"),
        ("id: a\nrandomness: {seed: 9223372036854775808}", "", "badValue"),
        ("id: a\nrandomness: {seed: 1, sequence: [1]}", "", "conflict"),
        ("id: a\nsteps: [{id: x}, {id: x}]", "", "duplicateId"),
        ("id: a\nsteps: [{id: x, time: 5}]", "", "badValue"),
        ("id: a\nsteps: [{id: x}]", "steps: {y: {value: 1}}", "unknownStep"),
        ("id: a\nsteps: [{id: x}]", "rejected: {phase: a, code: b}", "conflict"),
        ("id: a\nperformance: {iterations: 0}", "", "badValue"),
        ("id: a\nperformance: {iterations: 1.000}", "", "badValue"),
        ("id: a\nperformance: {tolerance: 5}", "", "badValue"),
        ("id: a\nperformance: {tolerance: 5%}", "performance: {tolerance: 6%}", "conflict"),
        ("id: a", "stdout: 42", "badValue"),
        ("id: a", "exitStatus: true", "badValue"),
        ("id: a", "snapshotOf: stdout", "conflict"),
        ("id: a", "rejected: {code: E1}", "missingField"),
        ("id: a", "rejected: {phase: load, code: E1, message: oops}", "messageMatched"),
        ("id: a", "warnings: [{code: W1, message: oops}]", "messageMatched"),
        ("id: a", "resources: {heap: {minimun: 1}}", "unknownField"),
        ("id: a", "resources: {heap: {contains: []}}", "badValue"),
        ("id: a", "performance: {profiles: {p: {}}}", "badBound"),
        ("id: a", "performance: {profiles: {p: {relative: [{metric: m, to: b}]}}}", "badBound"),
        ("id: a", bound("unit: B, reference: 1"), "badBound"),
        ("id: a", bound("unit: B, toleranceRelative: 0.1"), "badBound"),
        ("id: a", bound("unit: B, minimum: 1"), "badBound"),
        ("id: a", bound("unit: B, maximum: 1, direction: higher"), "badBound"),
        ("id: a", bound("unit: B, maximum: 1, direction: up"), "badValue"),
        ("id: a", bound("unit: B, maximum: -1"), "badValue"),
        ("id: a", bound("unit: B, maximum: .inf"), "badValue"),
        ("id: a", bound("unit: B, maximum: 1,024"), "unknownField"),
        ("id: a", bound("maximum: 1"), "missingField"),
    ],
)
def test_each_fault_has_its_code(case, expect, code):
    assert codes(suite_text(case, expect)) == [code]


def test_bounds_alone_make_a_case_measured():
    assert (
        one_case("id: a", bound("unit: B, maximum: 0")).performance.profiles["p"].metrics["m"].maximum == "0"
    )
    assert one_case("id: a\nperformance:").performance == Performance()


def test_comparison_settings_go_in_either_block_and_short_ids_become_full():
    case = one_case(
        "id: a\nformerIds: [old, t/older]\nperformance: {metrics: [m], tolerance: 2.5%}",
        """
        performance:
          accept: [{metric: m, upTo: 30%, reason: safer}]
          profiles: {3.11: {relative: [{metric: m, to: b, maximumRatio: 0.2x}]}}
        """,
    )
    assert case.former_ids == ("s/old", "t/older")
    assert (case.performance.metrics, case.performance.tolerance) == ({"m": Compared()}, "0.025")
    assert case.performance.accept == (Accept(metric="m", up_to="0.3", reason="safer"),)
    assert case.performance.profiles["3.11"].relative == (
        Relation(metric="m", to="s/b", maximum_ratio="0.2"),
    )


def test_a_discovered_case_keeps_its_native_name_and_is_measured():
    case = one_case("discovered: tests/t.py::test_x[1]")
    assert (case.id, case.discovered, case.performance) == ("tests/t.py::test_x[1]", True, Performance())


def test_directives_hold_no_expectation_and_require_their_capabilities():
    case = one_case(
        "id: a\nsteps: [{id: x, input: 1, time: 1.5 s}]\nrandomness: {}\n"
        "limits: {depth: 3}\noptional: [limits]",
        "steps: {x: {value: 0.5, ulps: 2}}",
    )
    assert case.directives == {
        "steps": [{"id": "x", "input": 1, "time": {"$quantity": {"value": 1_500_000_000, "unit": "ns"}}}],
        "randomness": {"seed": 0},
        "limits": {"depth": 3},
    }
    assert (case.requires, case.optional) == (("steps", "randomness", "virtual-time"), ("limits",))


@pytest.mark.parametrize(
    ("text", "value"), [("5%", "0.05"), (" 2.5 % ", "0.025"), (".05", "0.05"), ("0", "0")]
)
def test_a_tolerance_is_a_percentage_or_a_fraction(text, value):
    assert fraction(text) == value


@pytest.mark.parametrize(
    ("text", "said"), [("5", "5% or 500%"), ("2,5%", "ambiguous"), ("-1%", "negative"), ("nan", "finite")]
)
def test_a_doubtful_tolerance_is_refused_with_the_cause(text, said):
    with pytest.raises(ValueError, match=said):
        fraction(text)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_another_encoding_is_named_as_the_cause(encoding):
    assert codes(SUITE.replace("µ", "u").encode(encoding)) == ["notUtf8"]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("[" * 70 + "]" * 70, "tooDeep"),
        ("[" * 100_000, "tooDeep"),
        ("[&a0 1, " + ", ".join(f"&a{n + 1} [*a{n}]" for n in range(99)) + "]", "tooDeep"),
        (f"[&a {'x' * 100_000}, " + "*a, " * 11 + "]", "tooManyAliases"),
        ("'" + "*" * 2_000_001 + "'", "tooLarge"),
        ("9" * 5000, "badValue"),
    ],
    ids=range(6),
)
def test_what_is_past_a_limit_is_refused(text, code):
    assert codes(suite_text(f"id: a\ninput: {text}")) == [code]


def test_a_flood_of_errors_ends_by_saying_so():
    found = codes(suite_text(more="\n## Test: B\n" * 1500))
    assert (len(found), found[-1]) == (1001, "tooManyErrors")
