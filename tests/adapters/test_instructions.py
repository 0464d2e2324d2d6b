"""`run.instructions`, under the real Valgrind."""

import shutil

import pytest

from tests.adapters.worker import Worker, reading, slice_of

needs_valgrind = pytest.mark.skipif(not shutil.which("valgrind"), reason="valgrind is not installed")


@pytest.mark.parametrize("adapter", ["python", "command"])
def test_without_valgrind_the_description_says_so(project, adapter):
    description = Worker(adapter, project.root, env={"PATH": str(project.root)}).describe()
    assert "run.instructions" not in [metric["id"] for metric in description["metrics"]]
    assert "Valgrind" in description["notes"][0]


@needs_valgrind
def test_counts_are_absolute_only_under_a_profile_of_their_own(project):
    description = Worker("python", project.root).describe()
    *others, own = description["performanceProfiles"]
    assert own.startswith("valgrind-cpython-3.")
    metric = description["metrics"][-1]
    assert (metric["id"], metric["exact"], metric["pairedOnly"]) == ("run.instructions", True, others)


@needs_valgrind
def test_one_percent_more_python_work_shows_whatever_the_start_up_costs(project):
    work = "def work(n):\n    for i in range(n): i * i\n"
    project.write("light.py", work)
    project.write("heavy.py", work + "work(100_000)")
    usual, more = Worker("python", project.root).slices(
        slice_of({"call": "heavy:work", "args": [20_000]}, "run.instructions", name="a"),
        slice_of({"call": "light:work", "args": [20_200]}, "run.instructions", name="b"),
    )
    assert reading(more) / reading(usual) == pytest.approx(1.01, abs=0.002)
    assert usual["evidence"]["run.instructions"]["controls"]["empty"] < 1000


@needs_valgrind
def test_a_programs_children_are_counted_once_each(project):
    loop = "i=0; while [ $i -lt 1000 ]; do i=$((i + 1)); done"
    scripts = [loop, f"{loop}; ({loop}); sh -c '{loop}'; echo done"]
    once, thrice = Worker("command", project.root).slices(
        *(slice_of({"argv": ["sh", "-c", script]}, "run.instructions", name=script) for script in scripts)
    )
    assert reading(thrice) / reading(once) == pytest.approx(3, abs=0.1)
    assert (thrice["stdout"], thrice["stderr"]) == ("done\n", "")
