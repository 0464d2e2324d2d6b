"""The pytest-benchmark adapter against real pytest. Most tests share one suite: pytest starts slowly."""

import subprocess

import pytest

from tests.adapters.hosted import PYTHON, Hosted, message, milliseconds, whole_case
from tests.adapters.pytest_samples import ASPECTLIB, CONFTEST, FORMS, LIBRARY, PARAMETERS
from tests.support import Workspace

F = "tests/test_forms.py::"


def installed(module):
    script = f"import importlib.util as util; exit(not util.find_spec({module!r}))"
    return subprocess.call([PYTHON, "-c", script]) == 0


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("pytest") / "my projéct")
    workspace.write("src/library.py", LIBRARY)
    workspace.write("src/inline_module.py", "def test_inline(benchmark):\n    benchmark(int)\n")
    workspace.write("pytest.ini", "[pytest]\npython_files = test_*.py inline_*.py\n")
    workspace.write("tests/conftest.py", CONFTEST)
    workspace.write("tests/test_forms.py", FORMS)
    workspace.write("tests/deep/test_parameters.py", PARAMETERS)
    workspace.write("tests/test_optional.py", "import pytest\npytest.importorskip('absent')  # benchmark\n")
    workspace.write("tests/test_unit.py", "import conftest\nconftest.note('unit imported')\n")
    adapter = Hosted(workspace, "pytest_benchmark")
    adapter.discovery = adapter.discover()
    adapter.reply = adapter.check()
    return adapter


@pytest.fixture(scope="module")
def ask(suite):
    with suite.measuring() as ask:
        yield ask


@pytest.fixture
def notes(suite):
    log = suite.root.with_name("work.log")
    log.write_text("")
    return lambda: log.read_text().splitlines()


def test_discovery_lists_the_tests_that_use_the_fixture_by_node_id(suite):
    assert suite.cases[F + "TestClass::test_method[2]"].path == "tests/test_forms.py"
    assert suite.cases[F + "test_plain"].line == 4
    assert F + "test_not_a_benchmark" not in suite.cases
    skips = {case.id: case.skip for case in suite.cases.values() if case.skip}
    assert skips.pop(F + "test_skip") == "too slow"
    assert list(skips) == ["tests/test_optional.py"]


def test_the_base_takes_benchmark_files_from_the_head_but_never_code(suite):
    assert suite.discovery.benchmark_sources == (
        "tests/conftest.py",
        "tests/deep/test_parameters.py",
        "tests/test_forms.py",
    )
    assert suite.cases["src/inline_module.py::test_inline"].embedded_in == ("src/inline_module.py",)
    embedded = {
        case: seen["embeddedIn"] for case, seen in suite.reply.observations.items() if "embeddedIn" in seen
    }
    assert embedded == {F + "test_own_code": ["tests/test_forms.py"]}
    assert str(suite.root / "src/library.py") in suite.reply.origins


@pytest.mark.parametrize(
    "name",
    [
        *("test_plain", "test_decorator", "test_indirect", "test_late_request", "TestClass::test_method[1]"),
        *(
            "TestUnit::test_unit",
            "test_attributes",
            "test_real_statistics",
            "test_counted",
            "test_unrepeatable",
        ),
    ],
)
def test_every_way_to_use_the_fixture_is_checked_and_timed(suite, ask, name):
    assert suite.reply.observations[F + name] == {"status": "ok"}
    assert milliseconds(whole_case(ask, F + name)) > 0


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("test_wrong", "assert 4 == 5"),
        ("test_twice", "only once"),
        ("test_teardown", "OSError: cannot clean up (tests/test_forms.py:"),
        ("test_strict_xpass", "XPASS(strict)"),
    ],
)
def test_a_failing_test_is_rejected_with_its_cause(suite, name, text):
    assert text in message(suite.reply.observations[F + name])


@pytest.mark.parametrize(
    ("name", "detail"),
    [
        ("test_skips_itself", "no network"),
        ("test_xfail", "expected to fail: known"),
        ("test_expected_exception", "the benchmarked call raises, so there is nothing to time"),
        ("test_unused", "the test never calls the benchmark fixture"),
    ],
)
def test_a_test_that_gives_no_benchmark_is_skipped_with_its_reason(suite, name, detail):
    assert suite.reply.observations[F + name] == {"status": "skipped", "detail": detail}


def test_no_depth_of_calls_makes_the_interpreter_map_memory_for_each_call(suite):
    assert suite.reply.observations[F + "test_deep"] == {"status": "ok"}


def test_a_slice_is_the_time_of_one_call(ask):
    assert 9 < milliseconds(ask(F + "test_sleep", 10)) < 90


def test_setup_is_untimed_and_cuts_a_slice_short(ask):
    observation = ask(F + "test_slow_setup", 1000)
    assert milliseconds(observation) < 50
    assert observation["evidence"]["calls"] == 1


def test_a_result_that_goes_wrong_while_timed_replaces_the_last_measurement(suite, ask):
    assert suite.reply.observations[F + "test_wrong_later"] == {"status": "ok"}
    assert "AssertionError" in message(whole_case(ask, F + "test_wrong_later"))


def test_a_wrong_result_that_no_reply_can_tell_ends_the_process_with_an_error(suite):
    with pytest.raises(AssertionError, match="test_wrong_later failed after its timed calls"):  # noqa: SIM117
        with suite.measuring() as ask:
            ask(F + "test_wrong_later", 2)


def test_an_exception_while_timed_is_rejected_and_the_next_case_is_served(ask):
    assert "IndexError" in message(ask(F + "test_raises_later", 3))
    assert ask(F + "test_plain")["status"] == "ok"


def test_a_timed_process_imports_only_what_it_needs_and_cleans_up_once(suite, notes):
    with suite.measuring() as ask:
        for case in (F + "test_plain", "src/inline_module.py::test_inline", F + "test_decorator"):
            whole_case(ask, case)
        assert notes() == ["database up"]
    assert notes() == ["database up", "database down"]


def test_a_case_is_the_same_workload_under_every_hash_seed(suite, notes):
    cases = [case for case in suite.cases if "test_parameters" in case]
    assert len(cases) == 10
    for seed in ("1", "2"):
        with suite.measuring(PYTHONHASHSEED=seed) as ask:
            assert {ask(case)["status"] for case in cases} == {"ok"}
    assert notes()[:8] == notes()[8:]
    assert sorted(notes()[:8]) == list("abcdefgh")


def test_options_that_would_stop_or_litter_a_gate_are_overridden(project):
    plugins = {"xdist": "-n 2", "pytest_cov": "--cov --cov-report=xml", "pytest_timeout": "--timeout=1000"}
    project.write(
        "pytest.ini",
        f"""
        [pytest]
        addopts = -x --lf --strict-markers --strict-config --benchmark-skip --benchmark-disable
            --benchmark-autosave --benchmark-json=out.json --benchmark-compare --junitxml=out.xml
            {" ".join(options for plugin, options in plugins.items() if installed(plugin))}
        filterwarnings = error
        log_file = out.log
        """,
    )
    project.write("library.py", LIBRARY)
    project.write(
        "test_it.py",
        """
        import sys, library

        def test_a(benchmark):
            assert benchmark(library.double, 1) == 3

        def test_b(benchmark, cache):
            cache.set("key", 1)
            assert not sys.gettrace() and benchmark(library.double, 1) == 2
        """,
    )
    before = set(project.root.rglob("*"))
    adapter = Hosted(project, "pytest_benchmark")
    adapter.discover()
    assert [seen["status"] for seen in adapter.check().observations.values()] == ["rejected", "ok"]
    with adapter.measuring() as ask:
        assert whole_case(ask, "test_it.py::test_b")["status"] == "ok"
    assert set(project.root.rglob("*")) == before


def test_selection_and_weaving_are_the_harness_s_own(project):
    project.write("library.py", LIBRARY)
    if not installed("aspectlib"):
        project.write("aspectlib.py", ASPECTLIB)
    project.write(
        "test_it.py",
        """
        import library

        def test_woven(benchmark):
            benchmark.weave(library.double)
            assert library.double(2) == 4

        def test_other(benchmark): ...
        """,
    )
    adapter = Hosted(project, "pytest_benchmark", "-k", "woven")
    assert [case.id for case in adapter.discover().cases] == ["test_it.py::test_woven"]
    with adapter.measuring() as ask:
        assert whole_case(ask, "test_it.py::test_woven")["status"] == "ok"


def test_a_file_that_cannot_be_collected_is_an_error_and_not_a_smaller_suite(project):
    project.write("test_good.py", "def test_a(benchmark):\n    benchmark(int)\n")
    project.write("test_bad.py", "def test_b(benchmark):\n    benchmark(int)\n")
    adapter = Hosted(project, "pytest_benchmark", "--continue-on-collection-errors")
    adapter.discover()
    project.write("test_bad.py", "import absent\n")
    assert "could not collect test_bad.py" in adapter.refusal()
    observations = adapter.check().observations
    assert observations["test_good.py::test_a"]["status"] == "ok"
    assert message(observations["test_bad.py::test_b"]).splitlines() == [
        "test_bad.py:1: in <module>",
        "E   ModuleNotFoundError: No module named 'absent'",
    ]


@pytest.mark.parametrize(
    ("args", "text"),
    [
        (["--no-such-flag"], "unrecognized arguments: --no-such-flag"),
        (["nowhere"], "not found: nowhere"),
        (["-p", "no:benchmark", "-p", "no:codspeed"], "has not loaded pytest-benchmark"),
    ],
)
def test_a_pytest_that_cannot_start_says_why(project, args, text):
    assert text in Hosted(project, "pytest_benchmark", *args).refusal()
