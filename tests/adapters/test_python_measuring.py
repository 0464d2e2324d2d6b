"""The `python` adapter's slices and counts. Nothing here depends on how fast the machine is."""

import os
import shutil
import subprocess
import sys

import pytest

from perfgate.adapters.kit import timer
from perfgate.adapters.kit.replies import CaseError
from tests.adapters.worker import Worker, reading, slice_of

LINUX = pytest.mark.skipif(not timer.RunQueue().known, reason="needs Linux's schedstat")


@pytest.fixture
def worker(project):
    return Worker("python", project.root)


def test_setup_runs_once_off_the_clock_and_brief_slices_carry_only_readings(project, worker):
    project.write(
        "m.py",
        """
        import time
        setups = calls = 0
        def setup():
            global setups
            setups += 1
            time.sleep(0.2)
            return [1]
        def f(items):
            global calls
            calls += 1
            print("x" * 1000)
            return [setups, calls]
        """,
    )
    given = {"call": "m:f", "setup": "m:setup"}
    first, brief, last = worker.slices(
        slice_of(given, warmup=3), slice_of(None, iterations=10, warmup=0), slice_of(given, warmup=0)
    )
    assert (first["value"], last["value"]) == ([1, 4], [1, 15])
    assert reading(first) < 0.2e9
    assert set(brief) == {"status", "measurement"}
    assert set(last["evidence"]["controls"]) >= {"empty", "busy", "asleep"}
    assert worker.done.stderr == "perfgate-case: c\n" * 2


def test_sleep_is_elapsed_time_and_not_cpu_time(worker):
    inputs = [{"call": "time:sleep", "args": [0.02]}, {"call": "asyncio:sleep", "args": [0.02]}]
    for slept in worker.slices(*(slice_of(i, "run.elapsed", "run.cpu", name=i["call"]) for i in inputs)):
        assert reading(slept, "run.elapsed") > 15e6 > reading(slept, "run.cpu")


MUTATORS = """
import io, sqlite3
calls = 0
def take(items): return items.pop()
def later(items):
    global calls
    calls += 1
    size = len(items)
    if calls % 20 == 0: items.pop()
    return size
class Box:
    def __init__(self): self.inner = {"n": [0], "self": self}
    def __getstate__(self): return {}
def bump(box):
    box.inner["n"][0] += 1
    return box.inner["n"][0]
def lazy(): return (n for n in range(4))
def text(): return io.StringIO("abc")
def read(file): return file.read()
def database():
    made = sqlite3.connect(":memory:")
    made.execute("create table t(n)")
    return made
def count(db): return db.execute("select count(*) from t").fetchone()[0]
def insert(db):
    db.execute("insert into t values (1)")
    return count(db)
def large(): return list(range(200_000))
SHARED = [1, 2, 3]
def shared(): return SHARED
"""


def test_a_workload_that_changes_its_arguments_gets_fresh_ones(project, worker):
    project.write("m.py", MUTATORS)
    cases = [
        ({"call": "m:take", "args": [[1, 2]]}, 2, "fresh"),
        ({"call": "m:take", "kwargs": {"items": [1, 2]}}, 2, "fresh"),
        ({"call": "m:later", "args": [[1, 2]]}, 2, "fresh"),
        ({"call": "m:bump", "setup": "m:Box"}, 1, "fresh"),
        ({"call": "builtins:sum", "setup": "m:lazy"}, 6, "fresh"),
        ({"call": "m:read", "setup": "m:text"}, "abc", "fresh"),
        ({"call": "m:insert", "setup": "m:database"}, 1, "fresh"),
        ({"call": "builtins:bool", "setup": "m:Box"}, True, "reused"),
        ({"call": "m:count", "setup": "m:database"}, 0, "reused"),
        ({"call": "builtins:len", "setup": "m:large"}, 200_000, "reused"),
    ]
    slices = (slice_of(case[0], iterations=300, name=f"c{index}") for index, case in enumerate(cases))
    seen = [(each["value"], each["evidence"]["arguments"]) for each in worker.slices(*slices)]
    assert seen == [case[1:] for case in cases]


def test_calls_that_may_have_met_changed_arguments_are_an_error(project, worker):
    project.write("m.py", MUTATORS)
    given = {"call": "m:later", "setup": "m:large"}
    *_, late, fresh, shared = worker.slices(
        slice_of(given),
        slice_of(None, iterations=30, warmup=0),
        slice_of(given),
        slice_of({**given, "fresh": True}, iterations=21, name="fresh"),
        slice_of({"call": "m:take", "setup": "m:shared"}, name="shared"),
    )
    assert "fresh: true" in late["detail"]
    assert fresh["value"] == 200_000
    assert "must make a new one" in shared["detail"]


def test_a_cache_that_the_call_fills_is_emptied_and_one_that_the_setup_filled_is_not(project, worker):
    project.write(
        "m.py",
        """
        from functools import cache
        done = []
        @cache
        def work(n):
            done.append(n)
            return done.count(n)
        def above(n): return work(n)
        def warm(): work(4)
        """,
    )
    inputs = [{"call": "m:work", "args": [1]}, {"call": "m:above", "args": [1]}]
    inputs.append({"call": "m:above", "args": [4], "setup": "m:warm"})
    slices = worker.slices(*(slice_of(each, iterations=9, name=str(n)) for n, each in enumerate(inputs)))
    assert [each["value"] for each in slices] == [10, 20, 1]
    assert [each["evidence"]["cachesEmptied"] for each in slices] == [["work"], ["work"], []]


def test_every_call_draws_the_same_random_numbers(worker):
    given = {"call": "random:random"}
    assert worker.measure(given, iterations=5)["value"] == worker.observe(given)["value"]


def test_a_failed_timed_call_is_no_sample(project, worker):
    project.write("m.py", "left = [1] * 5\ndef f(): return left.pop()")
    observation = worker.measure({"call": "m:f"}, iterations=10)
    assert observation == {"status": "error", "detail": "IndexError: pop from empty list (m.py:2)"}


COUNTED = """
import re
def leaf(): pass
def calls(n):
    for _ in range(n): leaf()
def churn(size):
    for _ in range(50): bytes(size)
def stream():
    for _ in range(1000): yield bytes(1000)
def words(text): return {word: [float(len(word))] for word in re.findall(r"\\w+", text)}
"""


def test_calls_are_counted_and_peak_memory_is_not_cumulative(project, worker):
    project.write("m.py", COUNTED)
    calls, churn, stream, empty = worker.slices(
        slice_of({"call": "m:calls", "args": [7]}, "run.calls", iterations=3, name="a"),
        slice_of({"call": "m:churn", "args": [100_000]}, "run.peak-allocated", name="b"),
        slice_of({"call": "m:stream"}, "run.peak-allocated", name="c"),
        slice_of({"call": "m:leaf"}, "run.peak-allocated", name="d"),
    )
    assert (reading(calls), reading(empty)) == (8, 0)
    assert 100_000 < reading(churn) < 101_000
    assert 1000 < reading(stream) < 5000
    assert calls["evidence"]["run.calls"]["controls"] == {"empty": 0, "known": 3, "knownRead": 3}


def test_exact_metrics_depend_on_neither_the_path_nor_other_cases(project, worker, tmp_path):
    project.write("m.py", COUNTED)
    elsewhere = shutil.copytree(project.root, tmp_path / ("a much longer name " * 5))
    counted = slice_of({"call": "m:words", "args": ["a bb ccc " * 9]}, "run.calls", "run.peak-allocated")
    [alone] = worker.slices(counted)
    other = slice_of({"call": "m:words", "args": ["x y z"]}, iterations=100, name="other")
    _, after = Worker("python", elsewhere).slices(other, counted)
    assert after["measurement"] == alone["measurement"]


def test_a_counter_that_the_workload_disables_gives_an_error_and_not_a_zero(worker):
    calls, peak = worker.slices(
        slice_of({"call": "sys:setprofile", "args": [None]}, "run.calls", name="a"),
        slice_of({"call": "tracemalloc:stop"}, "run.peak-allocated", name="b"),
    )
    assert (calls["status"], peak["status"]) == ("error", "error")


@pytest.mark.parametrize("clock", ["perf_counter_ns", "process_time_ns"])
def test_a_clock_that_fails_its_control_gives_an_error(monkeypatch, clock):
    stopwatch = timer.Timer()
    monkeypatch.setattr(timer, "_spin", lambda: sum(range(5000)))
    monkeypatch.setattr(timer, clock, int)
    with pytest.raises(CaseError, match="failed a control"):
        stopwatch.qualify()


SPINNER = """
import threading, time
def spin(seconds=0.03):
    end = time.thread_time() + seconds
    while time.thread_time() < end: pass
def with_thread():
    thread = threading.Thread(target=spin, args=[0.002])
    thread.start(), spin(), thread.join()
"""


@LINUX
def test_a_neighbours_share_is_taken_off_but_not_the_workloads_own_threads(project, worker):
    project.write("m.py", SPINNER)
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    neighbour = subprocess.Popen([sys.executable, "-c", "while True: pass"])
    try:
        alone, threaded = worker.slices(
            slice_of({"call": "m:spin"}, name="a"), slice_of({"call": "m:with_thread"}, name="b")
        )
    finally:
        neighbour.kill()
        neighbour.wait()
        os.sched_setaffinity(0, allowed)
    timing = alone["evidence"]["slice"]
    assert timing["runQueueWait"] == "subtracted"
    assert timing["cpuNs"] * 0.95 < reading(alone)
    assert reading(alone) == pytest.approx(timing["wallNs"] - timing["runQueueWaitNs"], rel=1e-5)
    assert timing["runQueueWaitNs"] > 5e6
    assert threaded["evidence"]["slice"]["runQueueWait"] == "kept: not alone"
    assert reading(threaded) == pytest.approx(threaded["evidence"]["slice"]["wallNs"], rel=1e-5)
