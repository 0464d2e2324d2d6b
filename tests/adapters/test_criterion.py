import os
import shutil
from pathlib import Path

import pytest

from tests.adapters.native_support import Native, tool_cache
from tests.adapters.worker import reading, slice_of

REGISTRY = Path("/usr/share/cargo/registry")
pytestmark = pytest.mark.skipif(
    not (shutil.which("cargo") and any(REGISTRY.glob("criterion-0*"))),
    reason="needs cargo and Debian's librust-criterion-dev",
)

CODE = "pub fn cost() -> u64 {{ {} }}\n"
# `iter_custom` says how long the iterations took, so readings are known on any machine.
BENCHMARK = """
    use criterion::{criterion_group, criterion_main, Criterion};
    use std::time::Duration;

    fn all(c: &mut Criterion) {
        c.bench_function("cost", |b| b.iter_custom(|n| Duration::from_micros(n * shop::cost())));
        // MORE
    }
    criterion_group!(benches, all);
    criterion_main!(benches);
"""
MORE = """
    let mut group = c.benchmark_group("long ".repeat(30));
    group.measurement_time(Duration::from_secs(3600));
    group.bench_function("one", |b| b.iter(|| print!("noise")));
    group.bench_function("two", |b| b.iter(|| std::fs::metadata("Cargo.toml").unwrap()));
    group.finish();
    c.bench_function("panics", |b| b.iter(|| assert!(shop::cost() == 0, "wrong sum")));
    c.bench_function("count (n)", |b| b.iter_custom(|n| Duration::from_nanos(n * n)));
"""


@pytest.fixture(scope="module", autouse=True)
def _dependencies(tmp_path_factory):
    """Only Criterion's part of the cache is kept between test runs. Unoptimised, it compiles sooner."""
    cache, kept = tmp_path_factory.mktemp("cache"), tool_cache("criterion")
    kept.mkdir(exist_ok=True)
    (cache / "criterion").symlink_to(kept)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PERFGATE_CACHE", str(cache))
        patch.setenv("CARGO_PROFILE_BENCH_OPT_LEVEL", "0")
        yield


def write_crate(project, **benches):
    manifest = '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n[lib]\nbench = false\n'
    manifest += '[dev-dependencies]\ncriterion = "*"\n'
    for name, source in benches.items():
        manifest += f'[[bench]]\nname = "{name}"\nharness = false\n'
        project.write(f"benches/{name}.rs", source)
    project.write("Cargo.toml", manifest)
    sources = f'[source.crates-io]\nreplace-with = "debian"\n[source.debian]\ndirectory = "{REGISTRY}"\n'
    project.write(".cargo/config.toml", sources)
    project.write("perfgate.toml", "[adapters.criterion]\n")
    project.write("src/lib.rs", CODE.format(10))


@pytest.fixture(scope="module")
def criterion(tmp_path_factory):
    adapter = Native("criterion", tmp_path_factory)
    write_crate(
        adapter.project,
        main=BENCHMARK.replace("// MORE", MORE),
        alone=BENCHMARK.replace("shop::cost()", "7").replace("// MORE", 'panic!("no data");'),
        other='fn main() { std::fs::write("started", "").unwrap() }',
    )
    return adapter.built()


def test_discovery_keeps_names_apart_and_leaves_the_project_as_it_was(criterion):
    long = "long " * 20 + "..."
    names = ["cost [shop/alone]", "shop/alone", "cost [shop/main]", long, f"{long} #2", "panics", "count (n)"]
    assert list(criterion.cases) == names
    files = {path.name for path in criterion.root.iterdir()}
    assert files == {".cargo", "Cargo.toml", "benches", "perfgate.toml", "src"}


def test_a_target_that_uses_none_of_the_project_is_no_benchmark_source(criterion):
    assert criterion.discovery["benchmarkSources"] == ["benches/main.rs"]
    assert criterion.cases["cost [shop/alone]"]["embeddedIn"] == ["benches/alone.rs"]


def test_a_panic_rejects_its_own_case_only(criterion):
    others = {name: seen for name, seen in criterion.check().items() if seen["status"] != "ok"}
    assert set(others) == {"shop/alone", "panics"}
    assert "no data" in others["shop/alone"]["diagnostics"][0]["message"]
    assert "wrong sum" in others["panics"]["diagnostics"][0]["message"]


def test_slices_run_the_count_that_was_asked_for_in_any_order(criterion):
    asked = [
        ("count (n)", 37),
        ("count (n)", 5),
        ("cost [shop/main]", 3),
        ("cost [shop/alone]", 2),
        ("count (n)", 9),
    ]
    taken = criterion.slices(
        *(slice_of(criterion.cases[name]["input"], iterations=count) for name, count in asked)
    )
    assert list(map(reading, taken)) == [37, 5, 10_000, 7000, 9]


def test_each_side_runs_its_own_code_even_after_an_edit_that_keeps_the_files_time(project):
    write_crate(project, main=BENCHMARK)
    project.commit()
    done = project.run("--against", "HEAD")
    assert done.returncode == 0, done.output

    before = (project.root / "src/lib.rs").stat()
    os.utime(project.write("src/lib.rs", CODE.format(11)), ns=(before.st_atime_ns, before.st_mtime_ns))
    done = project.run("--against", "HEAD")
    metric = done.report["cases"][0]["performance"]["metrics"]["run.elapsed"]
    assert (done.returncode, metric["reference"], metric["measured"]) == (1, "10000", "11000"), done.output
