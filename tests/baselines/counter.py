"""An adapter that reports whatever `readings.json` says, times each case's input."""

import json
import sys
from pathlib import Path

readings = json.loads(Path("readings.json").read_text())
reply = {"formatVersion": 1, "implementation": {"id": "counter", "version": "1"}, "capabilities": []}
METRICS = [
    {"id": "time", "unit": "ns/iteration", "primary": True, "exact": True, "pairedOnly": ["portable"]},
    {"id": "noisy", "unit": "B"},
    {"id": "calls", "unit": "count", "exact": True},
    {"id": "rate", "unit": "count/s", "direction": "higher", "profiles": ["machine"]},
]


def observe(case):
    observation = {"status": readings.get("status", "ok"), "value": 1, "snapshot": readings.get("snapshot")}
    if asked := case.get("measurement"):
        metrics = [{**metric, "value": readings[metric["id"]] * case["input"]} for metric in asked["metrics"]]
        observation["measurement"] = {"profile": asked["profile"], "metrics": metrics}
    return observation


if "--describe" in sys.argv:
    reply |= {"performanceProfiles": ["portable", "machine"], "metrics": METRICS}
elif "--discover" in sys.argv:
    reply["cases"] = [{"id": name, "input": 1, "path": "bench.py"} for name in readings["discovers"]]
else:
    request = json.loads(sys.stdin.readline())
    reply["requestDigest"] = request["requestDigest"]
    reply["observations"] = {case["id"]: observe(case) for case in request["cases"]}
print(json.dumps(reply))
