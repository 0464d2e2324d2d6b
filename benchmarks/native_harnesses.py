"""Gates a Go, a Google Benchmark and a Criterion suite, each beside its harness's default run.

    python -m benchmarks.native_harnesses [go] [google-benchmark] [criterion]

Each suite times three functions: a chain of multiplications, a sort, and building strings. The
slowdown gives the chain 10% more steps.
"""

import argparse
import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness_trial import Trial, add_counts, print_trials, trial


class Suite(NamedTuple):
    files: dict[str, str]
    """The first has the code under test."""
    prepare: Sequence[str]
    own_command: Sequence[str]


GO = {
    "work.go": """package work

import ("sort"; "strconv")

func Chain(x uint64) uint64 {
	for i := uint64(0); i < 20000; i++ { x = (x ^ i) * 6364136223846793005 }
	return x
}
func Sorted(n int) []int {
	values := make([]int, n)
	for i := range values { values[i] = i * 7919 % 10007 }
	sort.Ints(values)
	return values
}
func Labels(n int) (labels []string) {
	for i := 0; i < n; i++ { labels = append(labels, "item number "+strconv.Itoa(i)) }
	return labels
}
""",
    "work_test.go": """package work

import "testing"

var sink int

func BenchmarkChain(b *testing.B)  { for i := 0; i < b.N; i++ { sink = int(Chain(uint64(i))) } }
func BenchmarkSorted(b *testing.B) { for i := 0; i < b.N; i++ { sink = Sorted(1000)[1] } }
func BenchmarkLabels(b *testing.B) { for i := 0; i < b.N; i++ { sink = len(Labels(200)) } }
""",
    "go.mod": "module work\n\ngo 1.18\n",
    "perfgate.toml": "[adapters.go]\n",
}
GOOGLE = {
    "work.cc": """#include "work.h"
#include <algorithm>
unsigned long chain(unsigned long x) {
  for (unsigned long i = 0; i < 20000; i++) x = (x ^ i) * 6364136223846793005UL;
  return x;
}
std::vector<int> sorted(int n) {
  std::vector<int> values(n);
  for (int i = 0; i < n; i++) values[i] = i * 7919 % 10007;
  std::sort(values.begin(), values.end());
  return values;
}
std::vector<std::string> labels(int n) {
  std::vector<std::string> all;
  for (int i = 0; i < n; i++) all.push_back("item number " + std::to_string(i));
  return all;
}
""",
    "work.h": """#include <string>
#include <vector>
unsigned long chain(unsigned long x);
std::vector<int> sorted(int n);
std::vector<std::string> labels(int n);
""",
    "bench.cc": """#include <benchmark/benchmark.h>
#include "work.h"
static void BM_Chain(benchmark::State& state) { for (auto _ : state) chain(1); }
static void BM_Sorted(benchmark::State& state) { for (auto _ : state) sorted(1000); }
static void BM_Labels(benchmark::State& state) { for (auto _ : state) labels(200); }
BENCHMARK(BM_Chain);
BENCHMARK(BM_Sorted);
BENCHMARK(BM_Labels);
BENCHMARK_MAIN();
""",
    "Makefile": "bench: bench.cc work.cc work.h\n\t$(CXX) -O2 bench.cc work.cc -o $@ -lbenchmark -lpthread\n",
    "perfgate.toml": '[adapters.google-benchmark]\nbuild = ["make"]\nargs = ["bench"]\n',
}
CRITERION = {
    "src/lib.rs": """pub fn chain(x: u64) -> u64 {
    (0..20000).fold(x, |x, i| (x ^ i).wrapping_mul(6364136223846793005))
}
pub fn sorted(n: u64) -> Vec<u64> {
    let mut values: Vec<u64> = (0..n).map(|i| i * 7919 % 10007).collect();
    values.sort();
    values
}
pub fn labels(n: u64) -> Vec<String> { (0..n).map(|i| format!("item number {}", i)).collect() }
""",
    "benches/work.rs": """use criterion::{black_box, criterion_group, criterion_main, Criterion};
fn all(c: &mut Criterion) {
    c.bench_function("chain", |b| b.iter(|| work::chain(black_box(1))));
    c.bench_function("sorted", |b| b.iter(|| work::sorted(black_box(1000))));
    c.bench_function("labels", |b| b.iter(|| work::labels(black_box(200))));
}
criterion_group!(benches, all);
criterion_main!(benches);
""",
    "Cargo.toml": """package = { name = "work", version = "0.1.0", edition = "2021" }
dev-dependencies = { criterion = "*" }
bench = [{ name = "work", harness = false }]
""",
    "perfgate.toml": "[adapters.criterion]\n",
}
_DEBIAN = Path("/usr/share/cargo/registry")
if any(_DEBIAN.glob("criterion-0*")):
    CRITERION[".cargo/config.toml"] = (
        f'source.crates-io.replace-with = "debian"\nsource.debian.directory = {json.dumps(str(_DEBIAN))}\n'
    )

SUITES = {
    "go": Suite(GO, ["go", "test"], ["go", "test", "-bench=."]),
    "google-benchmark": Suite(GOOGLE, ["make"], ["./bench"]),
    "criterion": Suite(CRITERION, ["cargo", "bench", "--no-run"], ["cargo", "bench"]),
}


def write_suite(suite: Suite, root: Path) -> None:
    for name, text in suite.files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def run_suite(suite: Suite, args: argparse.Namespace) -> Trial:
    def slow_down(root: Path) -> None:
        code = root / next(iter(suite.files))
        code.write_text(code.read_text().replace("20000", "22000"))

    with tempfile.TemporaryDirectory() as scratch:
        write_suite(suite, Path(scratch))
        return trial(
            Path(scratch),
            slow_down,
            None if args.no_own_run else suite.own_command,
            prepare=suite.prepare,
            runs=args.runs,
            slowed_runs=args.slowed_runs,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("harnesses", nargs="*", default=list(SUITES), help=", ".join(SUITES))
    parser.add_argument("--no-own-run", action="store_true", help="leave out the harness's default run")
    add_counts(parser)
    args = parser.parse_args()
    print_trials((name, run_suite(SUITES[name], args)) for name in args.harnesses)


if __name__ == "__main__":
    main()
