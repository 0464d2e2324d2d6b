import math

import pytest

from tests.formats.samples import dotnet_row, figures, google, google_row, jmh_row, metrics, pytest_file, read


def aggregate(name, kind, time):
    return google_row(f"{name}_{kind}", time, run_name=name, run_type="aggregate", aggregate_name=kind)


def test_google_takes_no_aggregate_for_a_sample_or_a_case():
    repetitions = [google_row("BM/8", time) for time in (10, 11, 30)]
    aggregates = [aggregate("BM/8", kind, 999) for kind in ("mean", "median", "stddev", "cv", "p99")]
    complexity = [
        {"name": f"BM_{kind}", "run_name": "BM", "run_type": "aggregate"} for kind in ("BigO", "RMS")
    ]
    file = google(*repetitions, *aggregates, *complexity)
    assert figures(file) == {"BM/8": 11}
    assert read(file).cases()["BM/8"].metrics["run.elapsed"].samples == [10, 11, 30]


def test_google_uses_the_median_where_it_reported_only_aggregates():
    file = google(aggregate("BM", "mean", 5), aggregate("BM", "median", 4), aggregate("BM", "stddev", 1))
    assert figures(file) == {"BM": 4}
    assert read(file).cases()["BM"].metrics["run.elapsed"].samples == []


def test_google_knows_an_old_versions_aggregates_from_a_benchmark_called_mean():
    times = {"BM": 10, "BM_mean": 10, "BM_stddev": 1, "BM_rolling_mean": 7}
    file = google(*({"name": name, "real_time": time} for name, time in times.items()))
    assert figures(file) == {"BM": 10, "BM_rolling_mean": 7}


def test_google_gives_no_figure_for_an_error_a_skip_or_a_bare_nan():
    file = google(
        google_row("good", 2, time_unit="us", ratio=math.nan),
        google_row("error", 0, error_occurred=True, error_message="no disk"),
        google_row("skip", 0, skipped=True, skip_message="no GPU"),
        google_row("nan", math.nan),
    )
    assert figures(file) == {
        "good": 2000,
        "error": "it failed: no disk",
        "skip": "it was skipped: no GPU",
        "nan": "its reading is nan",
    }


def test_google_keeps_two_registrations_of_one_name_apart():
    file = google(google_row("BM", 1, family_index=0), google_row("BM", 2, family_index=1))
    assert figures(file) == {"BM": 1, "BM #2": 2}


def test_google_rates_are_better_when_higher():
    assert metrics(google(google_row("BM", 1, cpu_time=2, bytes_per_second=3, items_per_second=4))) == {
        "run.elapsed": (1, "ns/iteration", "lower"),
        "run.cpu": (2, "ns/iteration", "lower"),
        "run.throughput": (3, "B/s", "higher"),
        "run.items-per-s": (4, "count/s", "higher"),
    }


@pytest.mark.parametrize(
    ("score", "unit"), [(6000, "ops/s"), (6, "ops/ms"), (0.006, "ops/us"), (360000, "ops/min")]
)
def test_jmh_throughput_is_one_rate_whatever_its_unit(score, unit):
    [(value, *rest)] = metrics([jmh_row("a.B.c", "thrpt", score, unit)]).values()
    assert (value, *rest) == (6000, "count/s", "higher")


def test_jmh_keeps_parameters_threads_and_modes_apart():
    rows = [
        jmh_row("c", "avgt", 1, "ns/op", params={"n": "1", "kind": "x"}),
        jmh_row("c", "avgt", 2, "ns/op", params={"n": "2", "kind": "x"}),
        jmh_row("c", "avgt", 3, "ns/op", threads=4),
        jmh_row("c", "ss", 4, "ns/op"),
        jmh_row("c", "avgt", "NaN", "ns/op"),
    ]
    assert figures(rows) == {
        "c [kind=x, n=1]": 1,
        "c [kind=x, n=2]": 2,
        "c [threads=4]": 3,
        "c [mode=ss]": 4,
        "c": "its reading is NaN",
    }


def test_jmh_reads_allocation_and_no_percentile():
    others = {
        "·gc.alloc.rate.norm": {"score": 24, "scoreUnit": "B/op"},
        "p0.99": {"score": 9, "scoreUnit": "s/op"},
    }
    assert metrics([jmh_row("c", "avgt", 1, "ms/op", secondaryMetrics=others)]) == {
        "run.elapsed": (1e6, "ns/iteration", "lower"),
        "run.allocated": (24, "B/iteration", "lower"),
    }


def test_dotnet_keeps_classes_parameters_and_jobs_apart_and_gives_no_figure_for_null():
    rows = [
        dotnet_row("Add", 1, Parameters="N=1"),
        dotnet_row("Add", 2, Parameters="N=2", FullName="Shop.Cart.Add(N: 2)"),
        dotnet_row("Add", 3, Namespace=None, Type="Shelf"),
        dotnet_row("Sum", 4, DisplayInfo="Cart.Sum: .NET 8.0"),
        dotnet_row("Sum", 5, DisplayInfo="Cart.Sum: .NET 9.0"),
        dotnet_row("Boom", 0, Statistics=None, Memory={"BytesAllocatedPerOperation": 0}),
    ]
    assert figures({"Benchmarks": rows}) == {
        "Shop.Cart.Add(N=1)": 1,
        "Shop.Cart.Add(N: 2)": 2,
        "Shelf.Add": 3,
        "Shop.Cart.Sum [.NET 8.0]": 4,
        "Shop.Cart.Sum [.NET 9.0]": 5,
        "Shop.Cart.Boom": "it failed",
    }


def test_hyperfine_keeps_parameters_apart_and_gives_no_figure_for_a_failed_command():
    rows = [
        {"command": "sort -n 3", "median": 1, "parameters": {"n": "3"}},
        {"command": "sort", "median": 2, "parameters": {"size": "10"}},
        {"command": "sort", "median": 3, "parameters": {"size": "20"}},
        {"command": "crash", "median": 0.001, "exit_codes": [0, None, 1]},
    ]
    assert figures({"results": rows}) == {
        "sort -n 3": 1e9,
        "sort [size=10]": 2e9,
        "sort [size=20]": 3e9,
        "crash": "it failed in 2 of 3 runs",
    }


def test_pytest_benchmark_uses_full_names_and_gives_no_figure_for_null():
    file = pytest_file({"a.py::test[1]": 1e-6, "b.py::test[1]": 2e-6, "b.py::test[2]": None})
    assert figures(file) == {
        "a.py::test[1]": 1000,
        "b.py::test[1]": 2000,
        "b.py::test[2]": "its reading is null",
    }


def test_pytest_benchmark_outside_a_repository_has_no_commit():
    assert (
        read(pytest_file({"t": 1}, commit_info={"id": "unversioned", "branch": "(unknown)"})).commit is None
    )


def test_pyperf_inherits_metadata_and_takes_no_warm_up_for_a_sample():
    runs = [{"warmups": [[1, 9.0]]}, {"warmups": [[8, 9.0]], "values": [1.0, 2.0]}, {"values": [4.0]}]
    file = {"version": "1.0", "metadata": {"name": "a", "loops": 8}, "benchmarks": [{"runs": runs}]}
    assert figures(file) == {"a": 2e9}
    file["metadata"]["unit"] = "byte"
    assert metrics(file) == {"run.peak-memory": (2, "B", "lower")}
