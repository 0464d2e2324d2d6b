"""Each gate through its real command line. `judge` gives its seconds and the workloads that it flags."""

import json
import re
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from benchmarks.duelling import workloads
from benchmarks.duelling.arena import NAMES, SOURCE, TOLERANCE, Arena, suite
from benchmarks.support import Timed, timed, tool


class Result(NamedTuple):
    seconds: float
    flagged: int
    green: bool


def _result(runs: list[Timed], flagged: set[str]) -> Result:
    return Result(sum(run.seconds for run in runs), len(flagged), not flagged)


def _must(run: Timed, *statuses: int) -> Timed:
    if run.exit_status not in (0, *statuses):
        raise RuntimeError(run.output)
    return run


class Perfgate:
    name = "perfgate"
    profile = ""

    def __init__(self, root: Path) -> None:
        cases = ((f.__name__, {"call": f"workloads:{f.__name__}"}, {"value": f()}) for f in workloads.ALL)
        files = {"corpus/duel.md": suite("python", cases), "profiles/portable.toml": self.profile}
        self.arena = Arena(root, {"workloads.py": SOURCE, **files})

    def judge(self, source: str) -> Result:
        run, report = self.arena.gate({"workloads.py": source})
        return Result(run.seconds, report["summary"]["failed"], run.exit_status == 0)


class PerfgateRandomLayout(Perfgate):
    name = "perfgate-aslr"
    profile = "[sampling]\nfixedLayout = false\n"


class PytestBenchmark:
    """A saved run of the base, then the head compared with it on the median."""

    name = "pytest-benchmark"

    def __init__(self, root: Path) -> None:
        tests = (
            f"def test_{f.__name__}(benchmark):\n    assert benchmark(workloads.{f.__name__}) == {f()!r}\n"
            for f in workloads.ALL
        )
        self.arena = Arena(root, {"test_duel.py": "import workloads\n" + "".join(tests)})

    def judge(self, source: str) -> Result:
        root = self.arena.root
        shutil.rmtree(root / "out", ignore_errors=True)
        # Only its own plugin is loaded, so that it pays for none of this environment's others.
        argv = [sys.executable, "-m", "pytest", "-q", "-p", "benchmark", "--benchmark-storage=out"]
        runs, medians = [], []
        for side, code, options in (("base", SOURCE, []), ("head", source, ["--benchmark-compare"])):
            self.arena.write({"workloads.py": code})
            env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
            runs.append(_must(timed([*argv, f"--benchmark-save={side}", *options], root, env)))
            saved = json.loads(next(root.glob(f"out/*/*_{side}.json")).read_bytes())
            medians.append({each["name"]: each["stats"]["median"] for each in saved["benchmarks"]})
        # --benchmark-compare-fail takes whole percents only, so its rule is applied to its saved medians.
        base, head = medians
        return _result(runs, {name for name in base if head[name] > base[name] * (1 + TOLERANCE / 100)})


class Pyperf:
    """`--fast` on both sides, then its own significance test."""

    name = "pyperf"

    def __init__(self, root: Path) -> None:
        script = "import pyperf, workloads\nrunner = pyperf.Runner()\n"
        script += "for f in workloads.ALL:\n    runner.bench_func(f.__name__, f)\n"
        self.arena = Arena(root, {"bench.py": script})

    def judge(self, source: str) -> Result:
        root, runs = self.arena.root, []
        for side, code in (("base.json", SOURCE), ("head.json", source)):
            (root / side).unlink(missing_ok=True)
            self.arena.write({"workloads.py": code})
            runs.append(_must(timed([sys.executable, "bench.py", "--fast", "-q", "-o", side], root)))
        compare = [tool("pyperf"), "compare_to", "base.json", "head.json", "-G", f"--min-speed={TOLERANCE}"]
        runs.append(_must(timed(compare, root)))
        return _result(runs, set(re.findall(r"(?m)^- (\w+): .* slower$", runs[-1].output)))


class Asv:
    """`asv continuous` over two commits, with a copy in place of a build and its environment made before."""

    name = "asv"

    def __init__(self, root: Path) -> None:
        target = "{env_dir}/lib/python" + "{}.{}".format(*sys.version_info) + "/site-packages/workloads.py"
        config = {
            "version": 1,
            "project": "duel",
            "repo": ".",
            "branches": ["main"],
            "environment_type": "virtualenv",
            "build_command": [],
            "install_command": [f"/bin/cp {{build_dir}}/workloads.py {target}"],
            "uninstall_command": [],
            "env_dir": "out/env",
            "results_dir": "out/results",
        }
        timers = "".join(f"def time_{name}():\n    workloads.{name}()\n" for name in NAMES)
        files = {"asv.conf.json": json.dumps(config), "benchmarks/__init__.py": ""}
        self.arena = Arena(
            root, files | {"workloads.py": SOURCE, "benchmarks/duel.py": f"import workloads\n{timers}"}
        )
        self.env = {"HOME": str(root / "out")}
        _must(timed([tool("asv"), "setup"], root), 1)  # It exits with 1 when it succeeds.
        _must(timed([tool("asv"), "machine", "--yes"], root, self.env))

    def judge(self, source: str) -> Result:
        for code in (SOURCE, source):
            self.arena.write({"workloads.py": code})
            self.arena.commit()
        argv = [tool("asv"), "continuous", "--factor", str(1 + TOLERANCE / 100), "HEAD~1", "HEAD"]
        run = _must(timed(argv, self.arena.root, self.env), 1)
        if "BENCHMARKS" not in run.output and "PERFORMANCE" not in run.output:
            raise RuntimeError(run.output)
        return _result([run], set(re.findall(r"(?m)^\W*\+ .*time_(\w+)", run.output)))


GATES = {gate.name: gate for gate in (Perfgate, PerfgateRandomLayout, PytestBenchmark, Pyperf, Asv)}
