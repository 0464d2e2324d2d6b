"""Both sides of a comparison meet the same machine."""

import os
import platform
import sys

import pytest

from perfgate.adapters.kit import heap
from perfgate.adapters.kit.processor import wait_on

pytestmark = pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="needs processor affinity")

WORK = """
import os, psutil

def allowed():
    return len(os.sched_getaffinity(0))

def partners():
    '''Notes where the other side's worker may run, while it waits.'''
    for other in psutil.Process().parent().children():
        if other.pid != os.getpid() and "--measure" in other.cmdline():
            with open(os.environ["NOTES"], "a") as notes:
                print(len(other.cpu_affinity()), file=notes)
"""


def test_a_worker_waits_on_one_processor_and_a_workload_may_use_them_all(project, tmp_path):
    project.write("work.py", WORK)
    every = {"value": len(os.sched_getaffinity(0))}
    project.suite(
        ({"id": "allowed", "input": {"call": "work:allowed"}, "performance": {}}, every),
        ({"id": "partners", "input": {"call": "work:partners"}, "performance": {}}, {"value": None}),
        adapter="python",
    )
    project.commit()
    project.write("work.py", WORK + "# edited\n")
    done = project.run("--against", "main", "--tolerance", "300%", env={"NOTES": str(tmp_path / "notes")})
    assert done.returncode == 0, done.output
    assert "1" in (tmp_path / "notes").read_text().split()


@pytest.mark.parametrize("processor", ["", "100000"])
def test_a_processor_that_cannot_be_used_is_ignored(processor):
    assert wait_on(processor, lambda: os.sched_getaffinity(0)) == os.sched_getaffinity(0)


FAULTS = """
import resource, sys

def refaults():
    '''Whether memory that was just freed must be fetched from the system again.'''
    for _ in range(3):
        before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
        blocks = [bytearray(100_000) for _ in range(100)]
        del blocks
    return "--measure" in sys.orig_argv and resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before > 500
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")
def test_a_timed_process_keeps_freed_memory_whatever_it_imported(project):
    project.write("work.py", FAULTS)
    case = {"id": "faults", "input": {"call": "work:refaults"}, "performance": {}}
    project.suite((case, {"value": False}), adapter="python")
    project.commit()
    project.write("work.py", FAULTS + "# edited\n")
    done = project.run("--against", "main", "--tolerance", "300%")
    assert done.returncode == 0, done.output


def test_filling_gaps_keeps_a_bounded_amount_however_many_modules_are_imported(monkeypatch):
    monkeypatch.setattr(heap, "_fillers", [])
    before = sys.getallocatedblocks()
    for _ in range(100):
        heap.fill_gaps()
    assert 10_000 < sys.getallocatedblocks() - before < 400_000
