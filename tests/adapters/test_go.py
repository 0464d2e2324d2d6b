import shutil

import pytest

from tests.adapters.native_support import Native, tool_cache
from tests.adapters.worker import reading

pytestmark = pytest.mark.skipif(not shutil.which("go"), reason="needs Go")

CODE = """
    package {package}

    func Churn(n int) (x uint64) {{
        for i := 0; i < n*{work}; i++ {{
            x = (x ^ uint64(i)) * 6364136223846793005
        }}
        return x
    }}
"""
BENCHMARK = """
    package {package}

    import "testing"

    var sink uint64

    func BenchmarkChurn(b *testing.B) {{
        for i := 0; i < b.N; i++ {{
            sink = Churn(100)
        }}
    }}
"""
ODD = """
    package odd

    import ("fmt"; "log"; "os"; "testing")

    var kept []byte

    func BenchmarkAllocate(b *testing.B) {
        for _, name := range []string{"n-1", "n", "n-2", "a b/[c]+{2}", "n"} {
            b.Run(name, func(b *testing.B) {
                for i := 0; i < b.N; i++ { kept = make([]byte, 4096) }
            })
        }
    }
    func BenchmarkCount(b *testing.B) {
        if _, err := os.Stat("testdata/input"); err != nil { b.Fatal(err) }
        fmt.Print("count: ", b.N)
        b.ReportMetric(float64(b.N), "ns/op")
    }
    func BenchmarkSkip(b *testing.B) { b.Skip("no GPU") }
    func BenchmarkFatal(b *testing.B) { b.Run("inner", func(b *testing.B) { b.Fatal("wrong sum") }) }
    func BenchmarkPanic(b *testing.B) { panic("boom") }
    func BenchmarkExit(b *testing.B) { log.SetFlags(0); log.Fatal("gave up") }
    /*
    func BenchmarkGone(b *testing.B) {}
    */
"""


@pytest.fixture(scope="module", autouse=True)
def _go_cache():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GOCACHE", str(tool_cache("go")))
        yield


def write_package(project, package, work=10):
    project.write("go.mod", "module shop\n\ngo 1.18\n")
    project.write("perfgate.toml", "[adapters.go]\n")
    project.write(f"{package}/code.go", CODE.format(package=package, work=work))
    project.write(f"{package}/code_test.go", BENCHMARK.format(package=package))


@pytest.fixture(scope="module")
def go(tmp_path_factory):
    adapter = Native("go", tmp_path_factory)
    for package in ("a", "b"):
        write_package(adapter.project, package)
    adapter.project.write("a/helper_test.go", "package a\n")
    adapter.project.write(
        "a/unit_test.go", 'package a\nimport "testing"\nfunc TestA(t *testing.T) { t.Fail() }\n'
    )
    adapter.project.write("odd/odd_test.go", ODD)
    adapter.project.write("odd/testdata/input", "")
    return adapter.built()


@pytest.mark.parametrize("processors", ["1", "2"])
def test_discovery_gives_native_names_on_any_number_of_processors(go, processors):
    cases = go.discover(GOMAXPROCS=processors)["cases"]
    allocating = [f"Allocate/{name}" for name in ("n-1", "n", "n-2", "a_b/[c]+{2}", "n#01")]
    odd = [
        f"shop/odd.Benchmark{name}" for name in (*allocating, "Count", "Skip", "Fatal/inner", "Panic", "Exit")
    ]
    assert [case["id"] for case in cases] == ["shop/a.BenchmarkChurn", "shop/b.BenchmarkChurn", *odd]
    assert [case["id"] for case in cases if case["skip"]] == ["shop/odd.BenchmarkSkip"]
    assert (cases[0]["path"], cases[0]["line"]) == ("a/code_test.go", 7)


def test_benchmarks_and_their_helpers_are_sources_unless_they_are_all_the_code_there_is(go):
    assert go.discovery["benchmarkSources"] == ["a/code_test.go", "a/helper_test.go", "b/code_test.go"]
    assert go.cases["shop/a.BenchmarkChurn"]["embeddedIn"] == []
    assert go.cases["shop/odd.BenchmarkCount"]["embeddedIn"] == ["odd/odd_test.go"]


def test_correctness_goes_as_far_as_go_allows(go):
    others = {name.split("Benchmark")[1]: seen for name, seen in go.check().items() if seen["status"] != "ok"}
    assert others.pop("Skip")["status"] == "skipped"
    messages = {name: seen["diagnostics"][0]["message"] for name, seen in others.items()}
    assert set(messages) == {"Fatal/inner", "Panic", "Exit"}
    assert "wrong sum" in messages["Fatal/inner"]
    assert messages["Panic"] == "exit status 2: panic: boom"
    assert "gave up" in messages["Exit"]
    assert str(go.root / "a/code.go") in go.reply["origins"]


def test_a_slice_runs_the_count_that_was_asked_for(go):
    assert reading(go.take("shop/odd.BenchmarkCount", iterations=37, warmup=5)) == 37


def test_allocations_are_measured(go):
    units = {"run.allocated": "B/iteration", "run.allocations": "count/iteration"}
    seen = go.take("shop/odd.BenchmarkAllocate/a_b/[c]+{2}", iterations=2000, metrics=units)
    assert reading(seen, "run.allocated") == pytest.approx(4096, abs=64)
    assert reading(seen, "run.allocations") == 1


def test_a_slowdown_fails_and_a_package_that_the_base_cannot_compile_is_not_compared(project):
    for package in ("a", "b"):
        write_package(project, package)
    project.commit()
    write_package(project, "a", work=100)
    project.write("b/new.go", "package b\nfunc New() {}\n")
    project.write("b/code_test.go", BENCHMARK.format(package="b").replace("sink = ", "New(); sink = "))
    before = project.git("status", "--porcelain")
    done = project.run("--against", "HEAD", "--tolerance", "100%")
    slowed, new = done.report["cases"]
    assert (done.returncode, slowed["status"], slowed["mismatches"]) == (1, "failed", []), done.output
    assert new["notCompared"]
    assert project.git("status", "--porcelain") == before


def test_a_head_that_does_not_compile_is_an_error_even_if_it_did_before(project):
    write_package(project, "a")
    write_package(project, "b")
    assert project.run("--no-measure").returncode == 0
    for package in ("a", "b"):
        project.write(f"{package}/code.go", f"package {package}\n")
        done = project.run("--no-measure")
        assert done.returncode == 2
        assert "undefined: Churn" in done.output
