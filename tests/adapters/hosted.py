"""Talking to the pytest-benchmark and pyperf adapters as the driver does.

Set `PERFGATE_TEST_PYTHON` to try them in another environment, with other versions and plugins.
"""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

import msgspec

from perfgate.protocol.messages import Discovery, Reply
from tests.support import REPOSITORY

PYTHON = os.environ.get("PERFGATE_TEST_PYTHON", sys.executable)


class Hosted:
    def __init__(self, workspace, module, *args):
        self.root = workspace.root
        self.command = [PYTHON, str(REPOSITORY / "perfgate/adapters/launch.py"), module, *args]
        self.env = {**os.environ, "PERFGATE_WORK": str(self.root.with_name("work"))}

    def start(self, *mode, **env):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            [*self.command, *mode], cwd=self.root, env=self.env | env, encoding="utf-8", **pipes
        )

    def discover(self):
        """Keeps the cases by ID, for the requests that follow."""
        output, errors = self.start("--discover").communicate(timeout=60)
        assert output, errors
        discovery = msgspec.json.decode(output, type=Discovery)
        self.cases = {case.id: case for case in discovery.cases}
        return discovery

    def refusal(self):
        process = self.start("--discover")
        output, errors = process.communicate(timeout=60)
        assert (process.returncode, output) == (2, ""), errors
        return errors

    def check(self):
        """The correctness reply for every discovered case that is not skipped."""
        cases = [{"id": case.id, "input": case.input} for case in self.cases.values() if not case.skip]
        output, errors = self.start().communicate(_request(cases), timeout=60)
        assert output, errors
        return msgspec.json.decode(output, type=Reply)

    @contextmanager
    def measuring(self, **env):
        """Yields a function that asks for one slice. The process must then end well."""
        process = self.start("--measure", **env)

        def ask(case_id, iterations=1, *, warmup=0, brief=False):
            measurement = {
                "profile": "portable",
                "iterations": iterations,
                "warmupIterations": warmup,
                "metrics": [{"id": "run.elapsed", "unit": "ns/iteration"}],
            }
            detail = {"brief": True} if brief else {"input": self.cases[case_id].input}
            process.stdin.write(_request([{"id": case_id, "measurement": measurement, **detail}]))
            process.stdin.flush()
            line = process.stdout.readline()
            assert line, process.stderr.read()
            return msgspec.json.decode(line, type=Reply).observations[case_id]

        try:
            yield ask
            _, errors = process.communicate(timeout=60)
            assert process.returncode == 0, errors
        finally:
            process.kill()
            process.wait()


def whole_case(ask, case_id, iterations=3):
    """The slices of one round. Returns the last observation."""
    assert ask(case_id, iterations, warmup=1)["status"] == "ok"
    assert ask(case_id, iterations, brief=True)["status"] == "ok"
    return ask(case_id, iterations)


def milliseconds(observation):
    return float(observation["measurement"]["metrics"][0]["value"]) / 1e6


def message(observation):
    assert observation["status"] == "rejected", observation
    return observation["diagnostics"][0]["message"]


def _request(cases):
    return json.dumps({"formatVersion": 1, "requestDigest": "d", "cases": cases}) + "\n"
