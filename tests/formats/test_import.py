import hashlib
import json
import shutil
import subprocess
import sys

import pytest

from perfgate.common.problems import PerfgateError
from perfgate.driver import archive
from perfgate.driver.importing import import_files
from perfgate.driver.project import read_project
from tests.formats.samples import FILES, pytest_file


def imported(project, *contents, **options):
    texts = [content if isinstance(content, str) else json.dumps(content) for content in contents]
    paths = [project.write(f"in/{index}", text) for index, text in enumerate(texts)]
    return import_files(read_project(project.root), paths, **options)


def refusal(project, *contents, **options):
    with pytest.raises(PerfgateError) as caught:
        imported(project, *contents, **options)
    assert not (project.root / "reports").exists()
    return [problem.code for problem in caught.value.problems]


def test_an_import_succeeds_and_its_report_replays_but_never_passes(project):
    path = project.write("bench.txt", FILES["go"] + "--- FAIL: BenchmarkBroken\n")
    done = project.perfgate("import", "bench.txt", "--output", "copy.json")
    assert done.returncode == 0
    assert done.stdout == "bench.txt: imported 1 result of go\n  BenchmarkBroken has no result: it failed\n"
    [stored] = archive.archived(project.root / "reports")
    assert stored.read_bytes() == (project.root / "copy.json").read_bytes()
    report = archive.load_evidence(stored)
    assert (report.status, report.summary["passed"]) == ("skipped", 0)
    assert report.cases[0].performance.metrics["run.elapsed"].measured == "1500000"
    assert report.source_documents == {"bench.txt": hashlib.sha256(path.read_bytes()).hexdigest()}


def test_history_finds_a_step_in_files_that_have_no_time_and_change_their_unit(project):
    times = ["990 µs", "0.991 ms"] * 8 + ["1.5 ms", "1501 us"] * 8
    paths = [
        project.write(f"{99 - index}.txt", f"a  time: [1 ns {time} 9 s]") for index, time in enumerate(times)
    ]
    assert project.perfgate("import", *paths).returncode == 0
    [series] = json.loads(project.perfgate("history", "--json").stdout)
    assert [change["index"] for change in series["changes"]] == [16]


def test_every_format_gives_a_report_that_replays_and_names_no_host(project):
    imported(project, *FILES.values())
    stored = archive.archived(project.root / "reports")
    assert {archive.load_evidence(path).inputs.format for path in stored} == set(FILES)
    assert not any(b"secret-host" in path.read_bytes() for path in stored)


def test_times_increase_in_the_order_given(project):
    dates = [
        "2026-01-02T01:00:00+01:00",
        "2026-01-02T00:00:00",
        "2025-01-01T00:00:00Z",
        "2026-03-01 00:00:00",
    ]
    items = imported(project, *(pytest_file({"t": 1}, datetime=date) for date in dates))
    assert [(item.report.context.time, item.redated) for item in items] == [
        ("2026-01-02T00:00:00.000000Z", False),
        ("2026-01-02T00:00:00.000001Z", False),
        ("2026-01-02T00:00:00.000002Z", True),
        ("2026-03-01T00:00:00.000000Z", False),
    ]


def test_a_file_with_no_time_does_not_displace_one_that_has_it(project):
    items = imported(project, FILES["go"], pytest_file({"t": 1}, datetime="2020-01-01T00:00:01"), FILES["go"])
    times = [item.report.context.time for item in items]
    assert times[:2] == ["2020-01-01T00:00:00.999999Z", "2020-01-01T00:00:01.000000Z"]
    assert times[2] > "2025"


def test_the_commit_comes_from_the_file_unless_it_is_given(project, monkeypatch):
    file = pytest_file({"t": 1}, commit_info={"id": "abc123", "branch": "topic", "dirty": True})
    context = imported(project, file)[0].report.context
    assert (context.commit, context.branch, context.dirty) == ("abc123", "topic", True)

    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-05-06T07:08:09Z")
    head = project.commit()
    context = imported(project, file, commit="HEAD", branch="main")[0].report.context
    assert (context.commit, context.branch, context.dirty) == (head, "main", False)
    assert context.time == "2020-05-06T07:08:09.000000Z"

    context = imported(project, file, commit="FEED1234", time="2021-01-01")[0].report.context
    assert (context.commit, context.time) == ("feed1234", "2021-01-01T00:00:00.000000Z")


def test_a_dated_file_imported_twice_is_one_report(project):
    for _ in range(2):
        imported(project, pytest_file({"t": 1}, datetime="2026-01-02T00:00:00"))
    assert len(archive.archived(project.root / "reports")) == 1


def test_nothing_is_archived_if_a_file_is_bad_and_every_bad_file_is_named(project):
    codes = refusal(
        project, FILES["go"], "hello", pytest_file({"t": 1}, datetime="1/2/26"), pytest_file({"\ud800": 1})
    )
    assert codes[:2] == ["import.unknownFormat", "import.time"]
    assert len(codes) == 3


def test_bad_arguments_are_refused(project):
    assert refusal(project, FILES["go"], time="yesterday") == ["import.time"]
    assert refusal(project, FILES["go"], commit="mian") == ["import.commit"]
    assert refusal(project, FILES["go"], FILES["go"], output=project.root / "r.json") == ["import.output"]


def read_after(project, *command):
    subprocess.run(command, cwd=project.root, check=True, capture_output=True)
    [item] = import_files(read_project(project.root), [project.root / "out.json"])
    return item.inputs, json.loads((project.root / "out.json").read_bytes())


@pytest.mark.skipif(not shutil.which("hyperfine"), reason="needs hyperfine")
def test_hyperfines_own_export_is_read(project):
    options = ["-N", "-i", "--runs=3", "--export-json=out.json"]
    inputs, file = read_after(project, "hyperfine", *options, "true", "false")
    good, bad = inputs.cases
    assert float(good.metrics["run.elapsed"].value) == pytest.approx(file["results"][0]["median"] * 1e9)
    assert bad.missing == "it failed in 3 of 3 runs"


def test_pyperfs_own_export_is_read(project):
    options = ["--processes=1", "--values=3", "--loops=2", "--name=sum", "--output=out.json"]
    inputs, file = read_after(project, sys.executable, "-m", "pyperf", "timeit", *options, "sum(range(99))")
    samples = [float(sample) / 1e9 for sample in inputs.cases[0].metrics["run.elapsed"].samples.split()]
    assert (inputs.cases[0].id, samples) == ("sum", pytest.approx(file["benchmarks"][0]["runs"][0]["values"]))


def test_pytest_benchmarks_own_export_is_read(project):
    project.write(
        "test_a.py", "def test_sum(benchmark):\n    benchmark.pedantic(sum, [range(99)], rounds=3)\n"
    )
    inputs, file = read_after(project, sys.executable, "-m", "pytest", "--benchmark-json=out.json")
    [case] = inputs.cases
    assert case.id == "test_a.py::test_sum"
    assert float(case.metrics["run.elapsed"].value) == pytest.approx(
        file["benchmarks"][0]["stats"]["median"] * 1e9
    )
