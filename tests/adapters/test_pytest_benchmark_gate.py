"""Existing Python benchmarks through the whole gate. Sleeps make the effects far larger than any noise."""

import pytest

LIBRARY = "import time\n\ndef work():\n    time.sleep({})\n    return 1\n"
TEST = "from library import work\n\ndef test_work(benchmark):\n    assert benchmark(work) == 1\n"
SCRIPT = "import library, pyperf\npyperf.Runner().bench_func('work', library.work)\n"
GATE = ("--against", "HEAD", "--tolerance", "100%")


def statuses(done):
    return {case["id"]: case["status"] for case in done.report["cases"]}


@pytest.mark.parametrize(
    ("adapter", "file", "text", "case"),
    [
        ("pytest-benchmark", "tests/test_work.py", TEST, "tests/test_work.py::test_work"),
        ("pyperf", "bench/work.py", SCRIPT, "work"),
    ],
    ids=["pytest-benchmark", "pyperf"],
)
def test_a_new_benchmark_catches_a_slowdown_of_the_same_change(project, adapter, file, text, case):
    project.write("src/library.py", LIBRARY.format(0.001))
    project.commit()
    project.write("perfgate.toml", f'[adapters.{adapter}]\nargs = ["{file}"]\n')
    project.write(file, text)
    project.write("src/library.py", LIBRARY.format(0.02))
    done = project.run(*GATE, env={"PYTHONPATH": str(project.root / "src")})
    assert (done.returncode, statuses(done)) == (1, {case: "failed"}), done.output
    assert not done.report["cases"][0]["mismatches"]


def test_a_slowdown_inside_the_benchmark_s_own_file_is_not_green(project):
    project.write("perfgate.toml", "[adapters.pytest-benchmark]\n")
    text = LIBRARY + TEST.partition("\n")[2]
    project.write("test_work.py", text.format(0.001))
    project.commit()
    project.write("test_work.py", text.format(0.02))
    done = project.run(*GATE)
    assert done.returncode == 2, done.output
    assert "test_work.py" in done.output
