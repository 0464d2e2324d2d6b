"""One small result file of each format, and a short way to look at what was read."""

import json

from perfgate.formats.recognise import read_results


def read(content):
    text = content if isinstance(content, str) else json.dumps(content)
    return read_results(text.encode())[1]


def figures(content, metric="run.elapsed"):
    """By case: the metric's value, or why the case has no result."""
    cases = read(content).cases()
    return {name: case.missing or float(case.metrics[metric].value) for name, case in cases.items()}


def metrics(content):
    """The only case's metrics, each as (value, unit, direction)."""
    [case] = read(content).cases().values()
    return {name: (float(each.value), each.unit, each.direction) for name, each in case.metrics.items()}


def google(*rows, **context):
    return {"context": context, "benchmarks": list(rows)}


def google_row(name, time, **more):
    return {
        "name": name,
        "run_name": name,
        "run_type": "iteration",
        "real_time": time,
        "time_unit": "ns",
        **more,
    }


def jmh_row(name, mode, score, unit, **more):
    return {"benchmark": name, "mode": mode, "primaryMetric": {"score": score, "scoreUnit": unit}, **more}


def pytest_file(medians, **more):
    rows = [{"fullname": name, "stats": {"median": median}} for name, median in medians.items()]
    return {"machine_info": {"node": "secret-host", "python_version": "3.12.4"}, "benchmarks": rows, **more}


def dotnet_row(method, median, **more):
    return {"Namespace": "Shop", "Type": "Cart", "Method": method, "Statistics": {"Median": median}, **more}


# In each, one case takes 1.5 ms.
TEXTS = {
    "go": "goos: linux\npkg: cart\nBenchmarkTotal-8 \t 800\t 1500000 ns/op\t 16 B/op\nok  \tcart\t1.3s\n",
    "libtest": "running 1 test\ntest cart::total ... bench:   1,500,000.00 ns/iter (+/- 1,200.50)\n",
    "criterion": "Benchmarking total: Analyzing\ntotal      time:   [1.4000 ms 1.5000 ms 1.6000 ms]\n",
}
DOCUMENTS = {
    "pytest-benchmark": pytest_file({"test_cart.py::test_total": 0.0015}, commit_info={"id": "abc123"}),
    "pyperf": {
        "version": "1.0",
        "metadata": {"name": "total"},
        "benchmarks": [{"runs": [{"values": [0.0015]}]}],
    },
    "hyperfine": {"results": [{"command": "total", "median": 0.0015, "times": [0.0015], "exit_codes": [0]}]},
    "google-benchmark": google(google_row("BM_Total", 1.5, time_unit="ms", cpu_time=1.0), num_cpus=2),
    "jmh": [jmh_row("shop.Cart.total", "avgt", 1500.0, "us/op", params={"size": "1"})],
    "benchmarkdotnet": {"HostEnvironmentInfo": {}, "Benchmarks": [dotnet_row("Total", 1500000)]},
}
FILES = TEXTS | {name: json.dumps(document, indent=1) for name, document in DOCUMENTS.items()}
