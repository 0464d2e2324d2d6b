"""A perfgate adapter in Python. It says what it observed, and never whether that is right."""

import json
import sys
import time

import primes

ENVELOPE = {
    "formatVersion": 1,
    "implementation": {"id": "primes-python", "version": "1"},
    "capabilities": ["stream"],
}
METRICS = [
    {"id": "run.elapsed", "unit": "ns/iteration", "primary": True, "pairedOnly": ["portable"]},
    {"id": "run.divisions", "unit": "count/iteration", "exact": True},
]


def measure(below: int, asked: dict) -> dict:
    for _ in range(asked["warmupIterations"]):
        primes.count_primes(below)
    primes.divisions = 0
    start = time.perf_counter_ns()
    for _ in range(asked["iterations"]):
        value = primes.count_primes(below)
    totals = {"run.elapsed": time.perf_counter_ns() - start, "run.divisions": primes.divisions}
    metrics = [{**metric, "value": totals[metric["id"]] / asked["iterations"]} for metric in asked["metrics"]]
    # With the last timed result, the driver can see that the timed code did the work.
    return {"status": "ok", "value": value, "measurement": {"profile": asked["profile"], "metrics": metrics}}


def observe(case: dict) -> dict:
    match case.get("input"):
        case {"below": int(below)}:
            pass
        case _:
            return {"status": "error", "detail": "The input must be {below: INTEGER}."}
    try:
        if "measurement" in case:
            return measure(below, case["measurement"])
        return {"status": "ok", "value": primes.count_primes(below)}
    except ValueError:
        return {"status": "rejected", "diagnostics": [{"phase": "runtime", "code": "negative-limit"}]}


def send(fields: dict) -> None:
    print(json.dumps(ENVELOPE | fields), flush=True)


if sys.argv[-1] == "--describe":
    send({"performanceProfiles": ["portable"], "metrics": METRICS})
else:
    for line in sys.stdin.buffer:
        request = json.loads(line)
        observations = {case["id"]: observe(case) for case in request["cases"]}
        origins = [primes.__file__]
        send({"requestDigest": request["requestDigest"], "observations": observations, "origins": origins})
