import hashlib
import re

import pytest

from perfgate.common.problems import PerfgateError
from perfgate.corpus.suite import parse_suite
from perfgate.driver import project as projects
from perfgate.driver.project import find_project, load_corpus, read_project
from tests.corpus.samples import FRONT, suite_text
from tests.support import REPOSITORY


def refusals(project, *paths):
    with pytest.raises(PerfgateError) as caught:
        load_corpus(read_project(project.root), paths)
    return [(each.code, each.path, each.line) for each in caught.value.problems]


def relation(target):
    return {
        "performance": {"profiles": {"p": {"relative": [{"metric": "m", "to": target, "maximumRatio": 2}]}}}
    }


def with_fixture(project, path, data=b"\x00\x01"):
    pin = {"$fixture": {"path": str(path), "sha256": hashlib.sha256(data).hexdigest()}}
    project.suite(({"id": "a", "input": [pin]}, {"stdout": pin}), adapter="command")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("perfgate.toml", 'profiles = ["a"]'),
        ("pyproject.toml", '\ufeff[tool.perfgate]\r\nprofiles = ["a"]\r\n'),
    ],
)
def test_configuration_is_found_upwards_past_other_tools_files(project, name, text):
    path = project.write(name, text.encode())
    start = project.write("sub/pyproject.toml", '[project]\ndependencies = ["perfgate"]').parent
    found = find_project(start)
    assert (found.root, found.config.profiles) == (project.root, ("a",))
    assert found.documents == {name: hashlib.sha256(path.read_bytes()).hexdigest()}


def test_without_configuration_the_root_has_the_suites_and_is_within_the_repository(project):
    project.suite({"id": "a"})
    start = project.write("src/corpus/__init__.py", "").parent
    assert find_project(start).root == project.root
    (project.root / "src/.git").mkdir()
    assert find_project(start).root == start


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "perfgate.toml",
            '\nprofile = ["a"]\n[adapters.x]\ncommand = "a b"',
            [("unknownField", 2), ("badValue", 4)],
        ),
        ("perfgate.toml", "[adapters.pyton]", [("unknownAdapter", 1)]),
        ("perfgate.toml", '[adapters.x]\ncommand = ["a"]\nuse = "go"', [("conflict", 3)]),
        ("perfgate.toml", "\nprofiles = [“a”]", [("badToml", 2)]),
        ("perfgate.toml", "a." * 50 + "a = 1", [("badToml", 1)]),
        ("perfgate.toml", "a = " + "[" * 5000, [("badToml", 0)]),
        ("pyproject.toml", "[tool.x]\npath = 1\n[tool.perfgate]\npath = 1", [("unknownField", 4)]),
        (
            "profiles/a.toml",
            "[sampling]\ntolerance = 5\nbudget_seconds = 1",
            [("badValue", 2), ("unknownField", 3)],
        ),
        (
            "profiles/a.toml",
            "[limits]\ntimeoutSeconds = nan\nmemoryMib = 0",
            [("badValue", 2), ("badValue", 3)],
        ),
        ("profiles/My Mac.toml", "", [("badId", 0)]),
    ],
    ids=range(10),
)
def test_faults_in_settings_have_a_code_and_a_line(project, name, text, expected):
    project.write(name, text.encode())
    area = "profile" if name.startswith("profiles/") else "config"
    assert refusals(project) == [(f"{area}.{code}", name, line) for code, line in expected]


@pytest.mark.parametrize("tolerance", ['"2.5%"', "0.025"])
def test_a_profiles_tolerance_is_an_exact_fraction(project, tolerance):
    project.write("profiles/ci.toml", f"[sampling]\ntolerance = {tolerance}")
    assert read_project(project.root).profiles["ci"].sampling.tolerance == "0.025"


def test_two_configurations_are_refused(project):
    project.write("perfgate.toml", "")
    project.write("pyproject.toml", "[tool.perfgate]")
    assert refusals(project) == [("config.conflict", "perfgate.toml", 0)]


def test_only_the_default_corpus_directory_may_be_absent(project):
    assert load_corpus(read_project(project.root)).cases == ()
    project.write("perfgate.toml", 'paths.corpus = "suits"')
    assert refusals(project)[0][0] == "file.unreadable"


def test_a_readme_is_no_suite_unless_it_is_named_and_a_file_counts_once(project):
    suite = project.suite({"id": "a"}, adapter="python")
    readme = project.write("corpus/README.md", "# Suites\n\n```sh\nperfgate run\n```\n")
    (project.root / "corpus/loop").symlink_to(".")
    corpus = load_corpus(read_project(project.root), [suite.parent, suite])
    assert ([case.id for case in corpus.cases], list(corpus.documents)) == (["s/a"], ["corpus/s.md"])
    assert refusals(project, readme) == [("corpus.noFrontMatter", "corpus/README.md", 1)]


def test_errors_of_all_files_come_together(project):
    project.write("corpus/copy.md", project.suite({"id": "a"}, adapter="python").read_bytes())
    project.suite({"id": "a"}, {"id": "b"}, {"ip": "c"}, adapter="pyhton", suite_id="t")
    assert refusals(project) == [
        ("corpus.duplicateId", "corpus/s.md", 10),
        ("corpus.unknownAdapter", "corpus/t.md", 4),
        ("corpus.unknownField", "corpus/t.md", 22),
    ]


def test_a_relation_finds_its_target_outside_the_named_file(project):
    path = project.suite(({"id": "a"}, relation("t/b")), adapter="python")
    project.suite({"id": "b"}, {"id": "c"}, adapter="python", suite_id="t")
    corpus = load_corpus(read_project(project.root), [path])
    assert [[case.id for case in cases] for cases in (corpus.cases, corpus.related)] == [["s/a"], ["t/b"]]
    assert list(corpus.documents) == ["corpus/s.md", "corpus/t.md"]


@pytest.mark.parametrize("target", ["a", "missing", "t/b"])
def test_a_relation_needs_another_case_of_the_same_adapter(project, target):
    path = project.suite(({"id": "a"}, relation(target)), adapter="python")
    project.suite({"id": "b"}, adapter="command", suite_id="t")
    assert refusals(project, path) == [("corpus.badRelation", "corpus/s.md", 14)]


def test_a_fixture_becomes_bytes_and_a_source_document(project):
    project.write("data/a.bin", b"\x00\x01")
    with_fixture(project, "data/a.bin")
    corpus = load_corpus(read_project(project.root))
    assert (corpus.cases[0].input, corpus.cases[0].expect) == (
        [{"$bytes": "AAE="}],
        {"stdout": {"$bytes": "AAE="}},
    )
    assert corpus.documents["data/a.bin"] == hashlib.sha256(b"\x00\x01").hexdigest()


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("../outside", "Outside"),
        ("link", "Outside"),
        ("absent", "Missing"),
        ("corpus", "Missing"),
        ("changed", "Changed"),
        ("large", "TooLarge"),
    ],
)
def test_a_fixture_is_pinned_bounded_and_confined(project, path, code):
    (project.root / "link").symlink_to(project.write("../outside", b"\x00\x01"))
    project.write("changed", b"other")
    with project.write("large", b"").open("wb") as file:
        file.truncate((projects.FIXTURE_MIB << 20) + 1)
    with_fixture(project, path)
    assert refusals(project) == [(f"corpus.fixture{code}", "corpus/s.md", 10)]


def test_every_use_of_a_fixture_counts_towards_one_limit(project, monkeypatch):
    monkeypatch.setattr(projects, "ALL_FIXTURES_MIB", 1)
    project.write("half", bytes(600_000))
    with_fixture(project, "half", bytes(600_000))
    assert refusals(project) == [("corpus.fixtureTooLarge", "corpus/s.md", 14)]


def test_list_and_validate_show_the_selection_and_start_nothing(project):
    project.write("perfgate.toml", '[adapters.fake]\ncommand = ["touch", "started"]')
    project.suite({"id": "a"}, {"id": "b", "performance": {}})
    listed = project.perfgate("list", "--case", "*/b")
    assert listed.stdout.split() == ["s/b", "fake", "corpus/s.md:13", "measured"]
    assert project.perfgate("validate").stdout == "Valid: 2 cases, 1 measured.\n"
    project.suite({"id": "a", "imput": 1})
    refused = project.perfgate("validate")
    assert refused.returncode == 2
    assert refused.stderr.startswith('corpus/s.md:10:13 error[corpus.unknownField] "imput" is not')
    assert not (project.root / "started").exists()


@pytest.mark.parametrize("page", ["suites.md", "expectations.md"])
def test_the_manuals_examples_are_valid(page):
    examples = re.findall(
        r"(?ms)^(`{3,})(markdown|yaml)\n(.*?)^\1$", (REPOSITORY / "docs" / page).read_text()
    )
    assert examples
    for _, language, text in examples:
        if language == "yaml":
            text = suite_text("id: a", text)
        elif not text.startswith("---"):
            text = f"{FRONT}## Test: A\n{text}" if "yaml case" in text else suite_text(more=text)
        assert len(parse_suite(text.encode(), page).cases) == 1
