"""A project that uses the `benchmark` fixture in every way that pytest-benchmark allows."""

LIBRARY = """
    def double(number):
        return number * 2
"""
CONFTEST = """
    import os, pytest

    def note(text):
        with open(os.environ["PERFGATE_WORK"] + ".log", "a") as log:
            log.write(text + "\\n")

    @pytest.fixture(name="note")
    def note_fixture():
        return note

    @pytest.fixture(scope="session")
    def database():
        note("database up")
        yield
        note("database down")

    @pytest.fixture
    def timed(benchmark):
        return benchmark
"""
FORMS = """
    import gc, resource, time, unittest, pytest
    from library import double

    def test_plain(benchmark, database):
        print("not a reply")
        assert benchmark(double, number=2) == 4

    def test_decorator(benchmark, database):
        @benchmark
        def result():
            return double(1)
        assert result == 2

    def test_indirect(timed):
        timed(double, 1)

    @pytest.mark.benchmark
    def test_late_request(request):
        request.getfixturevalue("benchmark")(double, 1)

    class TestClass:
        @pytest.mark.parametrize("number", [1, 2])
        def test_method(self, benchmark, number):
            assert benchmark(double, number) == 2 * number

    class TestUnit(unittest.TestCase):
        @pytest.fixture(autouse=True)
        def keep(self, benchmark):
            self.benchmark = benchmark

        def test_unit(self):
            self.assertEqual(self.benchmark.pedantic(double, (2,)), 4)

    @pytest.mark.benchmark(group="g", disable_gc=True)
    def test_attributes(benchmark):
        benchmark.extra_info["size"] = 1
        assert benchmark.group == "g" and benchmark.enabled
        assert benchmark(lambda: double(gc.isenabled())) == 0
        assert gc.isenabled() and 0 < benchmark.stats["mean"] == benchmark.stats.stats.max

    @pytest.mark.benchmark(max_time=0.001, min_rounds=3)
    def test_real_statistics(benchmark):
        benchmark(double, 1)
        assert benchmark.stats.stats.rounds >= 3

    def test_counted(benchmark):
        calls = []
        benchmark.pedantic(lambda: calls.append(double(1)), rounds=4, warmup_rounds=1)
        assert len(calls) == 5

    def test_unrepeatable(benchmark):
        items = iter([1])
        assert benchmark.pedantic(lambda: double(next(items))) == 2

    def test_slow_setup(benchmark):
        def setup():
            time.sleep(0.1)
            return ([1],), {}
        assert benchmark.pedantic(lambda items: double(items.pop()), setup=setup, rounds=1000) == 2

    def test_sleep(benchmark):
        benchmark(lambda: time.sleep(double(0.005)))

    def test_wrong_later(benchmark):
        calls = []
        assert benchmark(lambda: calls.append(double(1)) or len(calls)) == 1

    def test_raises_later(benchmark):
        items = [1, 2]
        benchmark(lambda: double(items.pop()))

    def test_wrong(benchmark):
        assert benchmark(double, 2) == 5

    def test_twice(benchmark):
        benchmark(double, 1)
        benchmark(double, 1)

    @pytest.fixture
    def broken():
        yield
        raise OSError("cannot clean up")

    def test_teardown(benchmark, broken):
        benchmark(double, 1)

    @pytest.mark.skip(reason="too slow")
    def test_skip(benchmark): ...

    @pytest.mark.skipif(False, reason="never")
    def test_skips_itself(benchmark):
        pytest.skip("no network")

    @pytest.mark.xfail(reason="known")
    def test_xfail(benchmark):
        assert benchmark(double, 2) == 5

    @pytest.mark.xfail(strict=True)
    def test_strict_xpass(benchmark):
        benchmark(double, 2)

    def test_expected_exception(benchmark):
        with pytest.raises(TypeError):
            benchmark(double, None)

    def test_deep(benchmark):
        def faults(depth):
            if depth:
                return faults(depth - 1)
            before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
            for _ in range(1000):
                double(1)
            return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before
        assert benchmark(lambda: max(map(faults, range(400)))) < 500

    def test_unused(benchmark): ...

    def test_not_a_benchmark():
        assert False

    def own_square(number):
        return number * number

    def test_own_code(benchmark):
        benchmark(own_square, double(2))
"""
PARAMETERS = """
    import random, pytest

    @pytest.mark.parametrize("words", {(letter,) for letter in "abcdefgh"})
    def test_set(benchmark, note, words):
        note(words[0])
        benchmark(len, words)

    @pytest.mark.parametrize("thing", [object(), object()], ids=repr)
    @pytest.mark.parametrize("size", [random.randrange(10**9)])
    def test_unstable(benchmark, thing, size):
        benchmark(id, thing)
"""
ASPECTLIB = """
    import types, library

    def weave(target, aspect):
        library.double = aspect(target)
        return types.SimpleNamespace(rollback=lambda: setattr(library, "double", target))
"""
