import pytest

from perfgate.common.problems import PerfgateError
from perfgate.driver.gate import run_gate
from perfgate.driver.options import RunRequest
from perfgate.driver.project import read_project
from perfgate.driver.scaffold import scaffold

PYTEST = "from work import work\n\ndef test_work(\n    benchmark,\n):\n    assert benchmark(work) > 0\n"
PYPERF = "import pyperf\nfrom work import work\n\npyperf.Runner().bench_func('work', work)\n"
GO = 'package w\n\nimport "testing"\n\nfunc BenchmarkWork(b *testing.B) {}\n'
GOOGLE = "#include <benchmark/benchmark.h>\n"
CARGO = '[dev-dependencies]\ncriterion = "0.3"\n'


def contents(project):
    return {path: path.read_bytes() for path in project.root.rglob("*") if path.is_file()}


def test_in_an_empty_project_init_and_run_measure_a_case(project):
    assert "perfgate run " in project.perfgate("init").stdout
    done = project.run()
    assert done.returncode == 0, done.output
    assert int(done.report["cases"][0]["performance"]["metrics"]["run.calls"]["measured"]) > 10


def test_in_a_git_project_the_first_suite_compares_with_main_and_reports_are_ignored(project):
    project.commit()
    project.write(".git/info/exclude", "")
    assert "perfgate run --against main" in project.perfgate("init").stdout
    assert project.run("--against", "main", "--tolerance", "300%").returncode == 0
    untracked = project.git("ls-files", "--others", "--exclude-standard").split()
    assert untracked == ["corpus/first.md", "perfgate.toml", "reports/.gitignore"]


@pytest.mark.parametrize(
    ("name", "source"), [("tests/test_work.py", PYTEST), ("bench.py", PYPERF)], ids=["pytest", "pyperf"]
)
def test_existing_benchmarks_are_gated_with_no_edit(project, name, source):
    project.write(name, source)
    project.write("work.py", "def work():\n    return sum(range(1000))\n")
    project.commit()
    project.write("work.py", "def work():\n    return sum(range(30000))\n")
    assert scaffold(project.root).written == ["perfgate.toml", "reports/.gitignore"]
    report = run_gate(read_project(project.root), RunRequest(against="main"))
    assert [case.code for case in report.cases] == ["performance.regression"]


@pytest.mark.parametrize(
    ("files", "adapter", "args"),
    [
        ({"go.mod": "", "a/w_test.go": GO}, "go", ()),
        ({"Cargo.toml": CARGO}, "criterion", ()),
        ({"Cargo.toml": "\ufeff[workspace]\r\n", "a/Cargo.toml": CARGO}, "criterion", ("--workspace",)),
        ({"CMakeLists.txt": "", "b.cc": GOOGLE}, "google-benchmark", ("build/perfgate/**",)),
        ({"Makefile": "", "b.cpp": GOOGLE}, "google-benchmark", ("**",)),
        ({'bench/größe "1".py': "\ufeff" + PYPERF, ".tox/b.py": PYPERF}, "pyperf", ('bench/größe "1".py',)),
        (
            {"t/test_a.py": PYTEST, "t/u/test_b.py": PYTEST, "t/bench_c.py": PYTEST.replace("\n", "\r\n")},
            "pytest-benchmark",
            ("t", "t/bench_c.py"),
        ),
    ],
)
def test_each_harness_is_recognised(project, files, adapter, args):
    for name, text in files.items():
        project.write(name, text.encode())
    scaffold(project.root)
    adapters = read_project(project.root).config.adapters
    assert {name: settings.args for name, settings in adapters.items()} == {adapter: args}


def test_lookalikes_and_other_peoples_benchmarks_are_not_taken(project):
    project.write("tool.py", "def report(benchmark):\n    return benchmark()\n")
    project.write("go.mod", "")
    project.write("vendor/x/w_test.go", GO)
    project.write("env/pyvenv.cfg", "")
    project.write("env/lib/test_x.py", PYTEST)
    assert "corpus/first.md" in scaffold(project.root).written


def test_benchmarks_that_nothing_at_the_root_builds_are_pointed_out(project):
    project.write("service/go.mod", "")
    project.write("service/w_test.go", GO)
    (note,) = scaffold(project.root).notes
    assert "service/w_test.go" in note and "beside their build file" in note


def test_a_second_init_changes_nothing(project):
    scaffold(project.root)
    project.write("corpus/first.md", "my notes")
    project.write("reports/.gitignore", "mine")
    before = contents(project)
    assert scaffold(project.root).written == []
    assert contents(project) == before


def test_settings_in_pyproject_are_followed_and_not_shadowed(project):
    project.write("pyproject.toml", '[tool.perfgate.paths]\ncorpus = "perf"\nreports = "out"\n')
    done = scaffold(project.root)
    assert done.written == ["out/.gitignore", "perf/first.md"]
    assert done.commands[0][0] == "perfgate run --profile portable"
    assert run_gate(read_project(project.root), RunRequest(profiles=("portable",))).status == "passed"
    project.write("bench.py", PYPERF)
    assert '[tool.perfgate.adapters.pyperf]\nargs = ["bench.py"]' in scaffold(project.root).notes[0]


def test_a_configured_project_with_a_broken_profile_is_told_and_not_configured_twice(project):
    project.write("pyproject.toml", "[tool.perfgate]\n")
    project.write("profiles/ci.toml", "limts = 1\n")
    with pytest.raises(PerfgateError, match="limits"):
        scaffold(project.root)
    assert not (project.root / "perfgate.toml").exists()


def test_directories_that_hold_other_things_are_left_alone(project):
    for name in ("corpus/__init__.py", "profiles/Default User.toml", "reports/views.py"):
        project.write(name, "x = 1\n")
    before = contents(project)
    written = scaffold(project.root).written
    assert written == ["perfgate-corpus/first.md", "perfgate-reports/.gitignore", "perfgate.toml"]
    assert before.items() <= contents(project).items()
    assert run_gate(read_project(project.root), RunRequest()).status == "passed"
