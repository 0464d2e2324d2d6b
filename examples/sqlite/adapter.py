"""A perfgate adapter for SQLite. It needs Python 3.11 and nothing of perfgate's.

A case's input is `{database, schema}`, both optional: the bytes of a database file, and a script to run
on it. A step's input is `{sql, parameters, plan}`. The adapter says what happened, and judges nothing.
"""

import base64
import json
import math
import random
import sqlite3
import sys
from contextlib import closing

IDENTITY = {
    "formatVersion": 1,
    "implementation": {"id": "sqlite", "version": sqlite3.sqlite_version},
    "capabilities": ["steps", "instances", "limits", "randomness", "virtual-time"],
}
METRIC = {"id": "vm.steps", "unit": "count/iteration"}
LIMITS = {
    "length": sqlite3.SQLITE_LIMIT_LENGTH,
    "columns": sqlite3.SQLITE_LIMIT_COLUMN,
    "expression-depth": sqlite3.SQLITE_LIMIT_EXPR_DEPTH,
}
READERS = {"$int": int, "$float": float, "$bytes": base64.b64decode, "$quantity": lambda time: time["value"]}


def from_wire(mapping):
    tag = next(iter(mapping), None)
    return READERS[tag](mapping[tag]) if tag in READERS else mapping


def to_wire(cell):
    if isinstance(cell, bytes):
        return {"$bytes": base64.b64encode(cell).decode()}
    if isinstance(cell, int) and abs(cell) >= 2**53:
        return {"$int": str(cell)}
    if isinstance(cell, float) and not math.isfinite(cell):
        return {"$float": str(cell)}
    return cell


def rejection(phase, error):
    diagnostic = {"phase": phase, "code": error.sqlite_errorname, "message": str(error)}
    return {"status": "rejected", "diagnostics": [diagnostic]}


def random_numbers(randomness):
    if "sequence" in randomness:
        return iter(randomness["sequence"])
    generator = random.Random(repr(randomness.get("entropy", randomness.get("seed", 0))))
    return iter(lambda: generator.getrandbits(64) - 2**63, None)


class Instance:
    """One connection to a private database, whose clock and `random()` come from the case."""

    def __init__(self, case):
        self.case = case
        self.limits = case.get("limits", {})
        self.seconds = self.vm_steps = 0
        self.db = sqlite3.connect(":memory:", isolation_level=None, cached_statements=0)
        self.db.create_function("random", 0, random_numbers(case.get("randomness", {})).__next__)
        self.db.create_function("unixepoch", 0, lambda: self.seconds)

    def close(self):
        self.db.close()

    def run(self):
        given = self.case["input"] or {}
        try:
            if "database" in given:
                self.db.deserialize(given["database"])
            self.db.executescript(given.get("schema", ""))
            tables = [
                name for (name,) in self.db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")
            ]
        except sqlite3.DatabaseError as error:
            return rejection("open", error)
        for name, value in self.limits.items():
            self.db.setlimit(LIMITS[name], value)
        steps = [{"id": step["id"], **self.step(step)} for step in self.case.get("steps", [])]
        return {"status": "ok", "resources": {"tables": tables}, "steps": steps}

    def step(self, step):
        if "time" in step:
            self.seconds = step["time"] // 10**9
        statement = step["input"]["sql"], step["input"].get("parameters", [])
        phase, trace, changes = "prepare", [], self.db.total_changes
        try:
            plan = self.db.execute(f"EXPLAIN QUERY PLAN {statement[0]}", statement[1]).fetchall()
            phase = "execute"
            rows = self.watched(statement, trace)
        except sqlite3.DatabaseError as error:
            hit = {name: value for name, value in self.limits.items() if self.runs_without(name, statement)}
            return {**rejection(phase, error), "trace": trace, "resources": {"limitsHit": hit}}
        observation = {
            "status": "ok",
            "value": [[to_wire(cell) for cell in row] for row in rows],
            "trace": trace,
            "resources": {"changes": self.db.total_changes - changes, "limitsHit": {}},
        }
        if step["input"].get("plan"):
            observation["snapshot"] = "".join(f"{row[-1]}\n" for row in plan)
        return observation

    def watched(self, statement, trace):
        self.db.set_trace_callback(trace.append)
        self.db.set_progress_handler(self.count_step, 1)
        try:
            return self.db.execute(*statement).fetchall()
        finally:
            self.db.set_trace_callback(None)
            self.db.set_progress_handler(None, 0)

    def count_step(self):
        self.vm_steps += 1

    def runs_without(self, limit, statement):
        """SQLite names a limit only in English, so lift it and see whether the statement then runs."""
        self.db.execute("SAVEPOINT probe")
        self.db.setlimit(LIMITS[limit], 2**31 - 1)
        try:
            self.db.execute(*statement).fetchall()
            return True
        except sqlite3.DatabaseError:
            return False
        finally:
            self.db.execute("ROLLBACK TO probe")
            self.db.execute("RELEASE probe")
            self.db.setlimit(LIMITS[limit], self.limits[limit])


def run_once(case):
    with closing(Instance(case)) as instance:
        return instance.run(), instance.vm_steps


def observe(case):
    if "instances" in case:
        return {"status": "ok", "instances": [run_once(case)[0] for _ in range(case["instances"])]}
    return run_once(case)[0]


def measure(case):
    """Count the instructions of the case's steps. Nothing carries over, so there is nothing to warm up."""
    asked, total = case["measurement"], 0
    for _ in range(asked["iterations"]):
        observation, vm_steps = run_once(case)
        total += vm_steps
    metrics = [{**METRIC, "value": total / asked["iterations"]}]
    return {**observation, "status": "ok", "measurement": {"profile": asked["profile"], "metrics": metrics}}


def answer(action, case):
    try:
        return action(case)
    except Exception as error:
        return {"status": "error", "detail": repr(error)}


def main(mode):
    if mode == ["--describe"]:
        metrics = [{**METRIC, "primary": True, "exact": True}]
        return {"performanceProfiles": ["portable"], "metrics": metrics}
    request = json.loads(sys.stdin.buffer.readline(), object_hook=from_wire)
    action = measure if mode == ["--measure"] else observe
    observations = {case["id"]: answer(action, case) for case in request["cases"]}
    return {"requestDigest": request["requestDigest"], "observations": observations}


if __name__ == "__main__":
    print(json.dumps({**IDENTITY, **main(sys.argv[1:])}))
