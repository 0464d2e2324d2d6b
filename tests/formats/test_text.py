import pytest

from perfgate.formats.results import FormatError
from tests.formats.samples import figures, metrics, read


def test_go_keeps_same_named_benchmarks_of_two_packages_apart():
    text = "pkg: a\nBenchmarkX-8 1 10 ns/op\nok  a 1.0s\npkg: b\nBenchmarkX-8 1 20 ns/op\nok  b 1.0s\n"
    assert figures(text) == {"a.BenchmarkX-8": 10, "b.BenchmarkX-8": 20}


def test_go_takes_the_package_from_the_last_line_where_no_header_names_it():
    text = "BenchmarkX 1 10 ns/op\nPASS\nok  \ta\t1.0s\nBenchmarkX 1 20 ns/op\nFAIL\tb\t0.1s\n"
    assert figures(text) == {"a.BenchmarkX": 10, "b.BenchmarkX": 20}


def test_go_merges_neither_processor_counts_nor_names_that_end_in_a_number():
    names = [
        "BenchmarkX",
        "BenchmarkX-4",
        "BenchmarkX-8",
        "BenchmarkY/n-1",
        "BenchmarkY/n-2",
        "BenchmarkY/n-1-8",
    ]
    text = "".join(f"{name} 1 {index} ns/op\n" for index, name in enumerate(names))
    assert figures(text) == {name: index for index, name in enumerate(names)}


def test_go_repeats_are_samples_and_their_median_is_the_value():
    text = "BenchmarkX 1 10 ns/op\nseed: 1\nBenchmarkX 1 900 ns/op\nseed: 2\nBenchmarkX 1 12 ns/op\n"
    assert figures(text) == {"BenchmarkX": 12}
    assert read(text).cases()["BenchmarkX"].metrics["run.elapsed"].samples == [10, 900, 12]


def test_go_keeps_two_configurations_of_one_file_apart():
    text = "note: old\nBenchmarkX 1 10 ns/op\nnote: new\nBenchmarkX 1 20 ns/op\n"
    assert figures(text) == {"BenchmarkX [note=old]": 10, "BenchmarkX [note=new]": 20}


def test_go_reads_every_column_with_its_direction():
    text = "Unit hits/op better=higher\n"
    text += "BenchmarkX 9 2.5 ns/op 4.00 MB/s 7 rows/s 3 hits/op 16 B/op 2 allocs/op\n"
    assert metrics(text) == {
        "run.elapsed": (2.5, "ns/iteration", "lower"),
        "run.throughput": (4e6, "B/s", "higher"),
        "run.rows-per-s": (7, "rows/s", "higher"),
        "run.hits": (3, "count/iteration", "higher"),
        "run.allocated": (16, "B/iteration", "lower"),
        "run.allocations": (2, "count/iteration", "lower"),
    }


def test_go_drops_a_column_that_is_no_number_and_keeps_the_time():
    assert list(metrics("BenchmarkX 9 2.5 ns/op +Inf MB/s NaN hits/op\n")) == ["run.elapsed"]


@pytest.mark.parametrize("printed", ["connecting\n3 of 4\n2 files read\n", "no line end", "\n"])
def test_go_finds_figures_that_printing_has_parted_from_their_name(printed):
    assert figures(f"BenchmarkLong-8   \t{printed}     100\t  42.0 ns/op\n") == {"BenchmarkLong-8": 42}


def test_go_gives_no_figure_for_a_failure_a_skip_or_a_panic():
    text = """
        BenchmarkGood-2 1 5 ns/op
        BenchmarkLate-2 1 5 ns/op
        BenchmarkLate-2 \t--- FAIL: BenchmarkLate-2
        --- SKIP: BenchmarkSkip
        BenchmarkBoom-2 \tpanic: boom
    """
    assert figures(text) == {
        "BenchmarkGood-2": 5,
        "BenchmarkLate-2": "it failed",
        "BenchmarkSkip": "it was skipped",
        "BenchmarkBoom-2": "it failed",
    }


def test_go_gives_its_commit_and_time():
    results = read("commit: abc123\ncommit-time: 2026-02-03T04:05:06Z\nBenchmarkX 1 1 ns/op\n")
    assert (results.commit, results.time) == ("abc123", "2026-02-03T04:05:06Z")


def test_libtest_reads_separators_fractions_and_a_rate():
    assert metrics("test a ... bench:  13,967,756.30 ns/iter (+/- 266,769.64) = 1,024 MB/s") == {
        "run.elapsed": (13967756.3, "ns/iteration", "lower"),
        "run.throughput": (1024e6, "B/s", "higher"),
    }


def test_libtest_does_not_take_a_rate_or_cycles_for_a_time():
    assert metrics("test a ... bench: 9 frames/s (+/- 1)") == {"run.throughput": (9, "frames/s", "higher")}
    assert metrics("test a ... bench: 9 cycles/iter (+/- 1)") == {
        "run.cycles": (9, "count/iteration", "lower")
    }


def test_libtest_leaves_out_tests_and_gives_no_figure_for_a_failure():
    text = (
        "test t ... ignored\ntest u ... ok\ntest b ... FAILED\ntest a b ... hello\nbench: 5 ns/iter (+/- 0)\n"
    )
    assert figures(text) == {"b": "it failed", "a b": 5}


def test_libtest_keeps_one_name_in_two_binaries_apart():
    first, second = (f"running 1 test\ntest a ... bench: {time} ns/iter (+/- 0)\n" for time in (1, 2))
    named = f"  Running benches/x.rs (target/release/deps/x-0f)\n{first}"
    named += f"  Running target/release/deps/y-1e\n{second}"
    assert figures(named) == {"a [x]": 1, "a [y]": 2}
    assert figures(first + second) == {"a": 1, "a #2": 2}


@pytest.mark.parametrize(
    ("figure", "nanoseconds"),
    [("500 ps", 0.5), ("2 ns", 2), ("2 us", 2e3), ("2 µs", 2e3), ("2 μs", 2e3), ("2 ms", 2e6), ("2 s", 2e9)],
)
def test_criterion_takes_the_middle_figure_in_its_own_unit(figure, nanoseconds):
    assert figures(f"a  time:   [1.0 ps {figure} 9.0 s]") == {"a": nanoseconds}


def test_criterion_reads_a_wrapped_name_and_a_rate_but_no_change():
    text = """
        Benchmarking parse/a very long name: with a colon: Analyzing
        parse/a very long name: with a colon
        a log line, at this time: [3 s]
                                time:   [999.00 ns 1.0000 µs 1.1000 µs]
                                thrpt:  [1.0000 MiB/s 2.0000 MiB/s 3.0000 MiB/s]
                         change:
                                time:   [−3.4074% −0.6973% +1.6749%] (p = 0.62 > 0.05)
                                thrpt:  [-1.6473% +0.7022% +3.5276%]
    """
    assert list(figures(text)) == ["parse/a very long name: with a colon"]
    assert metrics(text) == {
        "run.elapsed": (1000, "ns/iteration", "lower"),
        "run.throughput": (2 << 20, "B/s", "higher"),
    }


def test_criterion_reads_a_wrapped_name_without_the_progress_lines():
    assert figures("group/long\n      time:   [1 ns 2 ns 3 ns]a log line\n") == {"group/long": 2}


def test_criterion_gives_no_figure_for_a_panic_or_a_negative_time():
    text = "a  time: [1 ns 2 ns 3 ns]\nb  time: [−3 ns −2 ns 1 ns]\nBenchmarking c: Warming up for 3.0 s"
    assert figures(text) == {"a": 2, "b": "its reading is -2", "c": "it started and gave no result"}


def test_one_run_of_cargo_can_hold_both_formats():
    assert figures("test a ... bench: 1 ns/iter (+/- 0)\nb  time: [1 ns 2 ns 3 ns]") == {"a": 1, "b": 2}


@pytest.mark.parametrize(
    "text",
    [
        "BenchmarkA 1 1 ns/op\nBenchmarkB 1 1,5 ns/op",
        "BenchmarkA 1 1 ns/op\nBenchmarkB\t1\t1 500 ns/op",
        "BenchmarkA 1 1 ns/op\nBenchmarkB\t1\t150",
        "test a ... bench: 1 ns/iter (+/- 0)\ntest b ... bench: 1.234,5 ns/iter (+/- 0)",
        "test a ... bench: 1 ns/iter (+/- 0)\ntest b ... bench: 1,2",
        "a  time: [1 ns 2 ns 3 ns]\nb  time: [1 ns 2",
    ],
)
def test_a_damaged_result_is_refused_with_its_line(text):
    with pytest.raises(FormatError) as refusal:
        read(text)
    assert (refusal.value.code, refusal.value.line) == ("import.line", 2)
