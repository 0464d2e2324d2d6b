import json
import shutil
import subprocess

import pytest

from perfgate.adapters.google_benchmark_sources import Sources
from perfgate.formats.recognise import read_results
from tests.adapters.native_support import Native
from tests.adapters.worker import Worker, reading


def installed():
    probe = ["g++", "-print-file-name=libbenchmark.so"]
    return shutil.which("g++") and subprocess.check_output(probe).startswith(b"/")


needs_library = pytest.mark.skipif(not installed(), reason="needs g++ and Google Benchmark")

ODD = r"""
    #include <benchmark/benchmark.h>
    #include <cstdio>
    #include <cstdlib>
    static void BM_Fixed(benchmark::State& state) {
        for (auto _ : state) state.SetIterationTime(state.range(0) * 1e-3);
    }
    BENCHMARK(BM_Fixed)->Arg(1)->Arg(10)->UseManualTime()->Unit(benchmark::kMillisecond);
    BENCHMARK(BM_Fixed)->Arg(2)->UseManualTime()->Name("odd [a]{b}(c)<*>^$|+?.")
        ->Repetitions(2)->ReportAggregatesOnly();
    static void BM_Error(benchmark::State& state) { state.SkipWithError("wrong sum"); }
    BENCHMARK(BM_Error);
    static void BM_Crash(benchmark::State&) { std::abort(); }
    BENCHMARK(BM_Crash);
    static void BM_Empty(benchmark::State& state) { for (auto _ : state) benchmark::ClobberMemory(); }
    BENCHMARK(BM_Empty);
    BENCHMARK(BM_Error)->Name("BM_Empty");
    static int greeted = std::puts("hello");
    BENCHMARK_MAIN();
"""
BENCHMARK = """
    #include <benchmark/benchmark.h>
    #include "churn.h"
    static void BM_Churn(benchmark::State& state) { for (auto _ : state) churn(); }
    BENCHMARK(BM_Churn);
    BENCHMARK_MAIN();
"""
CODE = "inline void churn() {{ for (volatile int i = 0; i < {}; i = i + 1) {{}} }}\n"
LIBRARIES = ["-lbenchmark", "-lpthread"]
ODD_NAME = "odd [a]{b}(c)<*>^$|+?./2/repeats:2/manual_time"


@pytest.fixture(scope="module")
def google(tmp_path_factory):
    adapter = Native("google_benchmark", tmp_path_factory, "**")
    adapter.project.write("bench.cc", ODD)
    adapter.project.write("deploy.sh", "#!/bin/sh\n# --benchmark_list_tests\ntouch started\n").chmod(0o755)
    subprocess.run(["g++", "bench.cc", "-o", "bench", *LIBRARIES], cwd=adapter.root, check=True)
    return adapter.built(by_adapter=False)


@needs_library
def test_discovery_gives_native_names_and_starts_no_other_program(google):
    fixed = ["BM_Fixed/1/manual_time", "BM_Fixed/10/manual_time"]
    assert list(google.cases) == [*fixed, ODD_NAME, "BM_Error", "BM_Crash", "BM_Empty", "BM_Empty #2"]
    assert not (google.root / "started").exists()


@needs_library
def test_an_error_or_a_crash_rejects_its_own_case_only(google):
    others = {
        name: seen["diagnostics"][0]["message"]
        for name, seen in google.check().items()
        if seen["status"] != "ok"
    }
    assert set(others) == {"BM_Error", "BM_Crash", "BM_Empty #2"}
    assert others["BM_Error"] == "it failed: wrong sum"
    assert str(google.root / "bench") in google.reply["origins"]


@needs_library
@pytest.mark.parametrize(("name", "milliseconds"), [("BM_Fixed/1/manual_time", 1), (ODD_NAME, 2)])
def test_a_slice_is_in_nanoseconds_whatever_the_benchmarks_unit(google, name, milliseconds):
    assert reading(google.take(name, iterations=20)) == pytest.approx(milliseconds * 1e6)


@needs_library
def test_the_librarys_own_export_is_imported(google):
    flags = ["--benchmark_filter=Fixed|Error", "--benchmark_min_time=0.001", "--benchmark_repetitions=3"]
    subprocess.run(
        ["./bench", *flags, "--benchmark_out=out.json"], cwd=google.root, capture_output=True, check=True
    )
    cases = read_results((google.root / "out.json").read_bytes())[1].cases()
    assert list(cases) == ["BM_Fixed/1/manual_time", "BM_Fixed/10/manual_time", "BM_Error"]
    assert list(map(float, cases["BM_Fixed/10/manual_time"].metrics["run.elapsed"].samples)) == pytest.approx(
        [1e7] * 3
    )
    assert cases["BM_Error"].missing == "it failed: wrong sum"


@needs_library
def test_a_slowdown_fails(project):
    build = ["g++", "bench.cc", "-o", "bench", *LIBRARIES]
    project.write(
        "perfgate.toml", f'[adapters.google-benchmark]\nbuild = {json.dumps(build)}\nargs = ["bench"]\n'
    )
    project.write(".gitignore", "bench\n")
    project.write("bench.cc", BENCHMARK)
    project.write("churn.h", CODE.format(1000))
    project.commit()
    project.write("churn.h", CODE.format(30000))
    done = project.run("--against", "HEAD", "--tolerance", "100%")
    [case] = done.report["cases"]
    assert (done.returncode, case["id"], case["mismatches"]) == (1, "BM_Churn", []), done.output


@pytest.mark.parametrize(
    ("args", "cause"), [([], "Give the binaries"), (["build/*"], "matches no binary"), (["../b"], "outside")]
)
def test_binaries_must_be_named_present_and_inside_the_project(project, args, cause):
    adapter = Worker("google_benchmark", project.root)
    assert adapter.talk([*args, "--discover"]) == []
    assert cause in adapter.done.stderr


def test_a_file_that_may_hold_code_under_test_is_never_a_benchmark_source(project, monkeypatch):
    project.write("src/churn.h", "")
    project.write("bench/churn.cc", BENCHMARK)
    project.write("src/parser.cc", BENCHMARK.replace("BM_Churn", "BM_Parse"))
    project.write("bench/alone.cc", BENCHMARK.replace("BM_Churn", "BM_Alone").replace("churn.h", "vector"))
    project.write("vendor/include/benchmark/benchmark.h", BENCHMARK)
    monkeypatch.chdir(project.root)
    sources = Sources()
    assert sources.separable == ["bench/churn.cc"]
    assert sources.place("BM_Churn/8") == {"embeddedIn": [], "path": "bench/churn.cc", "line": 3}
    assert sources.place("BM_Parse<int>")["embeddedIn"] == ["src/parser.cc"]
    assert sources.place("renamed")["embeddedIn"] == ["bench/alone.cc", "src/parser.cc"]
