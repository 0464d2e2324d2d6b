"""The manual names what the code has, and its links lead somewhere."""

import ast
import re

import pytest

from perfgate.judge.reasons import SENTENCES
from tests.support import REPOSITORY

PAGES = sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")])
SOURCES = [path.read_text(encoding="utf-8") for path in REPOSITORY.glob("perfgate/**/*.py")]
LISTED = set(re.findall(r"`([a-z*]+\.[a-zA-Z0-9]+)`", (REPOSITORY / "docs/errors.md").read_text("utf-8")))
RAISERS = {
    "error",
    "refuse",
    "rejected",
    "Breach",
    "FormatError",
    "Problem",
    "Rejected",
    "Unmet",
    "_Unreadable",
}
TAILS = {"Flaw", "report", "_refusal"}
"""These take a code without its area, as their second argument."""


def raised():
    for call in (node for text in SOURCES for node in ast.walk(ast.parse(text)) if type(node) is ast.Call):
        name = getattr(call.func, "id", None) or getattr(call.func, "attr", None)
        given = [*call.args[:2], *(keyword.value for keyword in call.keywords if keyword.arg == "code")]
        texts = [each.value for each in given if isinstance(getattr(each, "value", None), str)]
        if name in RAISERS | TAILS:
            pattern = r"[a-z]+\.[a-z]\w*" if name in RAISERS else r"(?:[a-z]+\.)?[a-z]\w*"
            yield from (text for text in texts if re.fullmatch(pattern, text))


def test_every_error_code_is_listed():
    codes = {*raised(), *SENTENCES}
    assert len(codes) > 150
    tails = {code.partition(".")[2] for code in LISTED}
    assert not [code for code in codes - LISTED - tails if f"*.{code.partition('.')[2]}" not in LISTED]


def test_every_listed_code_exists():
    source = "".join(SOURCES)
    stems = {code: re.sub("(Case|Metric)$", "", code.partition(".")[2]) for code in LISTED}
    assert not [
        code for code, stem in stems.items() if not re.search(rf'[."]{stem}(Case|Metric)?["{{]', source)
    ]


def prose(page):
    return re.sub(r"(?ms)^(`{3,}).*?^\1$", "", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (REPOSITORY / "README.md").read_text(encoding="utf-8")
    assert not [
        page.name for page in PAGES if page.parent.name == "docs" and f"docs/{page.name}" not in readme
    ]
