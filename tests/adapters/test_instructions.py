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
    # Mostly arithmetic, whose cost does not depend on the shell's heap or on how many variables it has.
    loop = f"for i in {'x ' * 100}; do : $(({'1 + ' * 1000}1)); done"
    scripts = [loop, f"{loop}; ({loop}); sh -c '{loop}'; echo done"]
    once, thrice = Worker("command", project.root).slices(
        *(
            slice_of({"argv": ["sh", "-c", script]}, "run.instructions", name=name)
            for name, script in zip("ab", scripts, strict=True)
        )
    )
    assert reading(thrice) / reading(once) == pytest.approx(3, abs=0.1)
    assert (thrice["stdout"], thrice["stderr"]) == ("done\n", "")


@needs_valgrind
def test_a_program_counts_the_same_wherever_its_checkout_lies(project):
    project.write("pyproject.toml", "")
    project.write("walk.sh", 'rest=$PWD$PYTHONPATH$0; while [ "$rest" ]; do rest=${rest#?}; done')
    case = {
        "id": "walk",
        "input": {"argv": ["sh", "walk.sh"]},
        "performance": {"metrics": ["run.instructions"]},
    }
    project.suite(case, adapter="command")
    base = shutil.copytree(project.root, project.root.with_name("far " * 40))
    done = project.run("--against", base)
    count = done.report["cases"][0]["performance"]["metrics"]["run.instructions"]
    assert float(count["measured"]) == pytest.approx(float(count["reference"]), rel=0.001)


@needs_valgrind
def test_a_program_beside_the_project_is_still_found_when_it_is_counted(project):
    project.write("../built/tool", "#!/bin/sh\necho ran").chmod(0o755)
    case = {
        "id": "tool",
        "input": {"argv": ["../built/tool"]},
        "performance": {"metrics": ["run.instructions"]},
    }
    project.suite((case, {"stdout": "ran\n"}), adapter="command")
    done = project.run("--against", shutil.copytree(project.root, project.root.with_name("base")))
    assert done.returncode == 0, done.output


@needs_valgrind
def test_what_an_import_leaves_on_the_heap_does_not_move_a_python_count(project):
    work = "def work():\n    return len([bytes(40 + i % 7 * 16) for i in range(5000)])\n"
    project.write("tidy.py", work)
    project.write("holes.py", work + "kept = [bytes(300 + i % 50 * 16) for i in range(20_000)][::2]")
    tidy, holes = Worker("python", project.root).slices(
        *(slice_of({"call": f"{name}:work"}, "run.instructions", name=name) for name in ("tidy", "holes"))
    )
    assert reading(holes) == pytest.approx(reading(tidy), rel=0.002)
