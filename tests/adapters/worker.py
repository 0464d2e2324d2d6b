"""A built-in adapter, spoken to over its pipes as the driver would."""

import json
import os
import subprocess
import sys

from tests.support import REPOSITORY

LAUNCH = REPOSITORY / "perfgate/adapters/launch.py"
UNITS = {"run.peak-allocated": "B", "run.peak-rss": "B"}
UNITS |= dict.fromkeys(("run.elapsed", "run.cpu"), "ns/iteration")
UNITS |= dict.fromkeys(("run.calls", "run.instructions"), "count/iteration")


def slice_of(given, *metrics, iterations=1, warmup=1, name="c"):
    """A case to measure. With no input it is a brief one."""
    asked = [{"id": metric, "unit": UNITS[metric]} for metric in metrics or ["run.elapsed"]]
    measurement = {
        "profile": "portable",
        "iterations": iterations,
        "warmupIterations": warmup,
        "metrics": asked,
    }
    return {"id": name, "measurement": measurement, **({"input": given} if given else {"brief": True})}


def reading(observation, metric=None):
    assert observation["status"] == "ok", observation
    values = {item["id"]: float(item["value"]) for item in observation["measurement"]["metrics"]}
    return values[metric] if metric else next(iter(values.values()))


class Worker:
    def __init__(self, name, root, python=sys.executable, env=None):
        self.argv, self.root = [python, LAUNCH, name], root
        self.env = {**os.environ, "PERFGATE_WORK": str(root.parent), "PERFGATE_PYTHON": python, **(env or {})}

    def talk(self, flags, *requests):
        """One process; each request is a list of cases."""
        lines = "".join(json.dumps({"requestDigest": "d", "cases": cases}) + "\n" for cases in requests)
        self.done = subprocess.run(
            [*self.argv, *flags], cwd=self.root, env=self.env, input=lines, capture_output=True, text=True
        )
        return [json.loads(line) for line in self.done.stdout.splitlines()]

    def describe(self):
        return self.talk(["--describe"])[0]

    def observe_all(self, *inputs, **directives):
        cases = [{"id": f"c{index}", "input": given, **directives} for index, given in enumerate(inputs)]
        [self.reply] = self.talk([], cases)
        return list(self.reply["observations"].values())

    def observe(self, given, **directives):
        return self.observe_all(given, **directives)[0]

    def slices(self, *cases):
        replies = self.talk(["--measure"], *([case] for case in cases))
        return [reply["observations"][case["id"]] for case, reply in zip(cases, replies, strict=True)]

    def measure(self, given, *metrics, **counts):
        return self.slices(slice_of(given, *metrics, **counts))[0]
