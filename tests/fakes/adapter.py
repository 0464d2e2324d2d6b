"""A fake adapter whose "code under test" is code.json in its working directory.

    {"describe": {…overrides}, "values": {ID: value}, "costs": {ID: number or {metric: number}}, …}

`python adapter.py FAULT` breaks the protocol in the way that faults.py defines under that name.
If FAKE_LOG is set, each start and each request is appended to that file.
"""

import json
import os
import sys

METRICS = [
    {"id": "lap", "unit": "us/iteration", "primary": True},
    {"id": "steps", "unit": "count/iteration", "exact": True},
]
IDENTITY = {"id": "fake", "version": "1"}
done = [0]


def log(text):
    if path := os.environ.get("FAKE_LOG"):
        with open(path, "a", encoding="utf-8") as file:  # noqa: PTH123
            file.write(text)


def observe(case, code):
    name = case["id"]
    if "measurement" not in case:
        return code.get("observations", {}).get(
            name, {"status": "ok", "value": code.get("values", {}).get(name, 1)}
        )
    asked, cost = case["measurement"], code.get("costs", {}).get(name, 100)
    metrics = []
    for metric in asked["metrics"]:
        value = cost[metric["id"]] if isinstance(cost, dict) else cost
        if code.get("environment"):  # it costs as much as its environment is long
            value = sum(map(len, os.environ.values()))
        if every := code.get("rare"):  # one iteration in so many costs as much as all of them
            first = done[0] + asked["warmupIterations"]
            done[0] = first + asked["iterations"]
            value *= 1 + every * (done[0] // every - first // every) / asked["iterations"]
        if code.get("jitter") and metric["id"] == "lap":  # the same for every slice of a process
            value *= 1 + code["jitter"] * (int(os.environ["FAKE_SEED"]) % 201 - 100) / 100
        metrics.append({**metric, "value": str(value)})
    return {
        "status": "ok",
        "measurement": {"profile": asked["profile"], "metrics": metrics},
        "evidence": {"source": "code.json"},
        **code.get("timed", {}).get(name, {}),
    }


def main():
    mode = sys.argv[-1] if sys.argv[-1].startswith("--") else ""
    with open("code.json", encoding="utf-8") as file:  # noqa: PTH123
        code = json.load(file)
    log(f"start {mode} {code.get('label', '')}\n")
    envelope = {"formatVersion": 1, "implementation": IDENTITY, "capabilities": ["stream"]}
    if mode == "--describe":
        offer = {"performanceProfiles": ["moon-7", "any"], "metrics": METRICS, "seedVariables": ["FAKE_SEED"]}
        return print(json.dumps(envelope | offer | code.get("describe", {})))
    if mode == "--discover":
        return print(json.dumps(envelope | code["discover"]))
    fault = None
    if sys.argv[1:] and not sys.argv[1].startswith("--"):
        import faults

        fault = getattr(faults, sys.argv[1])
        if fault.mode != mode:
            fault = None
        elif fault is faults.never_reads:
            fault(None)
    for line in sys.stdin:
        log(f"asked {code.get('label', '')}\n{line}")
        request = json.loads(line)
        reply = envelope | {
            "requestDigest": request["requestDigest"],
            "observations": {case["id"]: observe(case, code) for case in request["cases"]},
            "origins": code.get("origins", ["code.json"]),
        }
        raw = fault and fault(reply)
        sys.stdout.buffer.write(
            (raw.encode(errors="surrogateescape") if raw else json.dumps(reply).encode()) + b"\n"
        )
        sys.stdout.flush()
    return None


if __name__ == "__main__":
    main()
