import subprocess
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

import pyperf
import pyromark
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perfgate.judge.inputs import Fault, ImportedMetric
from perfgate.report.annotations import annotations
from perfgate.report.codec import encode
from perfgate.report.junit import render_junit
from perfgate.report.markdown import render_markdown
from perfgate.report.pyperf import render_pyperf
from tests.reports.builders import (
    Entry,
    accepted,
    counted,
    document,
    imported,
    invoke,
    mixed,
    report_of,
    resealed,
    timed,
)

PIECES = [
    "|",
    "`",
    "```",
    "\\",
    "\n",
    "\r",
    " ",
    "<b>",
    "</details>",
    "[a](b)",
    "![a](b)",
    "*",
    "_",
    "~~",
    "$",
    "&lt;",
]
PIECES += [
    "@octocat",
    "#1",
    "www.a.b",
    "http://a",
    "]]>",
    "\x00",
    "\x1b",
    "\uffff",
    "é",
    "x",
    ",",
    "::",
    "%0A",
]
awkward = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join)


def everywhere(text):
    """Reports with `text` in each place where users' words can appear."""
    yield report_of(
        timed(f"a{text}", 2, path=text),
        timed(f"b{text}"),
        accepted("c", text),
        Entry("d", skip=text),
        base={"removed": (text,), "added": ("c",)},
    )
    yield report_of(Entry(text, {"status": "ok", "value": f"{text}\n{text}"}, expect={"value": "1\n2"}))
    yield report_of(
        Entry("a", None), fault=Fault(code="adapter.crashed", message=f"{text}\n{text}", cases=("a",))
    )


class Page(HTMLParser):
    """Markdown as it renders: its tags, and the text inside and outside of code."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.code, self.prose, self.depth = [], [], "", 0
        options = pyromark.Options
        wanted = options.ENABLE_TABLES | options.ENABLE_STRIKETHROUGH | options.ENABLE_MATH
        self.feed(pyromark.html(markdown, options=wanted))

    def handle_starttag(self, tag, attrs):
        self.depth += tag == "code"
        self.tags += [tag] * (tag != "code")

    def handle_endtag(self, tag):
        self.depth -= tag == "code"
        self.tags += [f"/{tag}"] * (tag != "code")

    def handle_data(self, data):
        if self.depth:
            self.code.append(data)
        else:
            self.prose += data


@given(awkward)
def test_no_name_changes_the_structure_of_the_markdown(text):
    for report, plain in zip(everywhere(f"x{text}x"), everywhere("x"), strict=True):
        page = Page(render_markdown(report))
        blocks = [
            [tag for tag in each.tags if "pre" not in tag] for each in (page, Page(render_markdown(plain)))
        ]
        assert blocks[0] == blocks[1]
        assert not any(live in page.prose for live in ("@octocat", "#1", "www.", "http:"))


@pytest.mark.parametrize("name", ["a|b", "`a`", "a\\|b", "__init__", "<img src=x>", "a&amp;b"])
def test_a_name_comes_out_of_the_markdown_as_it_went_in(name):
    assert name in Page(render_markdown(report_of(timed(name, 2), base={}))).code


def test_the_markdown_puts_the_worst_first():
    text = render_markdown(mixed())
    order = ["FAILED", "s/much-slower", "`s/slower", "s/unsure", "s/gone", "s/safer", "s/faster", "s/same"]
    assert sorted(order, key=text.index) == order


def test_a_flood_of_every_kind_fits_in_a_comment_and_hides_no_kind():
    long = "名|" * 100
    entries = [counted(f"{long}{n}", str(90 + n % 20)) for n in range(1500)]
    entries += [Entry(f"k{n}", skip=f"{long}{n}") for n in range(300)]
    entries += [counted("the-worst", "900"), accepted("safer", long)]
    removed = tuple(f"gone{n}{long}" for n in range(300))
    text = render_markdown(report_of(*entries, base={"removed": removed, "added": ("safer",)}))
    assert len(text.encode()) < 65_536
    assert all(
        word in text for word in ("the-worst", "gone0", "safer", "Declared skip", "more; `perfgate show")
    )
    assert text.count("<details>") == text.count("</details>") == 2


@given(awkward)
def test_junit_is_valid_whatever_the_names_hold(text):
    for report in everywhere(text):
        root = ElementTree.fromstring(render_junit(report).encode())
        assert len(root.findall(".//testcase")) == int(root.get("tests")) == len(report.cases)


def test_junit_counts_what_it_lists():
    suite = ElementTree.fromstring(render_junit(mixed()).encode()).find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["9", "2", "0", "2"]
    assert "+9.1%" in suite.find("testcase[@name='s/slower']/failure").text


@pytest.mark.parametrize(
    "report", [report_of(timed("s/a")), report_of(timed("s/a", 1.03, 0.06), base={}), report_of(), imported()]
)
def test_junit_is_never_green_for_a_run_that_did_not_pass(report):
    assert ElementTree.fromstring(render_junit(report).encode()).get("errors") == "1"


@given(awkward)
def test_an_annotation_is_one_line_with_its_own_properties(text):
    for report in everywhere(text):
        for command in annotations(report, "."):
            assert "\n" not in command and "\r" not in command
            names = [each.split("=")[0] for each in command.split("::")[1].split(" ", 1)[1].split(",")]
            assert names in (["file", "line", "title"], ["title"])


def test_only_the_ten_worst_cases_are_annotated():
    commands = annotations(report_of(*(counted(f"s/c{n}", str(110 + n)) for n in range(30)), base={}), "lib")
    assert len(commands) == 10
    assert commands[0].startswith("::error file=lib/corpus/s.md,line=9,title=perfgate%3A s/c29%3A failed::")


def test_pyperf_itself_reads_and_compares_both_sides(project):
    path = project.write("report.json", encode(mixed()))
    head, base = project.root / "head.json", project.root / "base.json"
    assert invoke("show", path, "--format", "pyperf", "--output", head) == (0, "")
    assert invoke("show", path, "--format", "pyperf", "--output", base, "--base") == (0, "")

    def run(*args):
        return subprocess.check_output([sys.executable, "-m", "pyperf", *args], encoding="utf-8")

    assert "Number of run with values: 8" in run("stats", head)
    assert "s/counted run.calls" in run("hist", head)
    compared = next(line for line in run("compare_to", base, head).splitlines() if "s/much-slower" in line)
    assert "1.87 us" in compared and compared.endswith("2.00x slower")


def test_a_rate_becomes_a_time_and_a_zero_is_left_out_by_name():
    report = imported(
        rate=ImportedMetric(unit="count/ms", direction="higher", value="4"),
        memory=ImportedMetric(unit="KiB", value="2"),
        allocations=ImportedMetric(unit="count", value="0"),
    )
    text, left_out = render_pyperf(report)
    found = {b.get_name(): (b.get_unit(), b.mean()) for b in pyperf.BenchmarkSuite.loads(text)}
    assert found == {"Sort-8 rate": ("second", 0.00025), "Sort-8 memory": ("byte", 2048)}
    assert left_out == ["Sort-8 allocations"]


@pytest.mark.parametrize(
    ("data", "arguments", "said"),
    [
        (encode(report_of(Entry("s/a"))), ["--format", "pyperf"], "show.nothingMeasured"),
        (encode(mixed()), ["--base"], "goes with --format pyperf"),
        (encode(mixed()), ["--output", "report.json"], "would overwrite"),
        (encode(mixed()).replace(b'"status":"failed"', b'"status":"passed"'), [], "report.edited"),
        (
            resealed(document(mixed())).replace(b'"receipt":"', b'"receipt":null,"x":"'),
            [],
            "report.malformed",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_show_refuses_with_a_reason(project, monkeypatch, data, arguments, said):
    path = project.write("report.json", data)
    monkeypatch.chdir(project.root)
    status, output = invoke("show", path, *arguments)
    assert status == 2 and said in output
    assert path.read_bytes() == data
