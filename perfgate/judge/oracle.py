"""The correctness oracle: a case's expectations against what an adapter observed.

It knows no implementation. What a case omits asserts nothing, with two exceptions: nothing may be
rejected, and no exit status may be other than 0, unless the case says so. A channel that is expected
and was not observed is a mismatch, even if it was expected to be empty.
"""

from collections.abc import Iterator
from itertools import islice

from perfgate.common.record import Json
from perfgate.corpus.model import Case
from perfgate.judge.oracle_values import (
    ABSENT,
    compare,
    compare_bytes,
    constrain,
    differs,
    member,
    unequal_lengths,
)
from perfgate.judge.results import Mismatch
from perfgate.protocol.messages import Observation
from perfgate.protocol.values import octets

MAX_MISMATCHES = 20
"""For one case."""

_CHANNEL = {"rejected": "diagnostics", "limitsHit": "resources"}
_OPTIONS = ("ulps", "snapshotOf")


def check(case: Case, observation: Observation, *, timed: bool = False) -> tuple[Mismatch, ...]:
    """How an `ok` or `rejected` observation differs from what the case expects.

    With `timed`, it is the last timed iteration's, and only the channels that it has are checked.
    """
    return tuple(islice(_case(case, observation, timed), MAX_MISMATCHES))


def asserted_channels(case: Case) -> frozenset[str]:
    """The top-level channels that `check` reads for this case, besides `status`."""
    if "instances" in case.directives:
        return frozenset(("instances", "exitStatus"))
    channels = {_channel(key, case.expect) for key in case.expect if key not in _OPTIONS}
    return frozenset(channels | {"exitStatus"} | ({"steps"} & case.directives.keys()))


def snapshots(case: Case, observation: Observation) -> dict[str, set[str | None]]:
    """For each snapshot of the case (by step, "" for its own), the texts that its instances observed."""
    found: dict[str, set[str | None]] = {}
    for instance in observation["instances"] if "instances" in case.directives else [observation]:
        scopes = [("", case.expect, instance)]
        for step, observed in zip(case.directives.get("steps", ()), instance.get("steps", ()), strict=False):
            scopes.append((step["id"], case.expect.get("steps", {}).get(step["id"], {}), observed))
        for name, expect, observed in scopes:
            if "snapshot" in expect:
                found.setdefault(name, set()).add(_text(observed.get(_channel("snapshot", expect))))
    return found


def _channel(key: str, expect: dict[str, Json]) -> str:
    return str(expect.get("snapshotOf", key)) if key == "snapshot" else _CHANNEL.get(key, key)


def _case(case: Case, observation: Observation, timed: bool) -> Iterator[Mismatch]:
    count = case.directives.get("instances")
    if count is None or (timed and "instances" not in observation):
        yield from _instance("", case, observation, timed)
        return
    if outcome := list(_observed("", {}, observation, timed)):
        yield from outcome
        return
    instances = observation.get("instances", ABSENT)
    if not isinstance(instances, list) or len(instances) != count:
        yield differs("instances.length", count, len(instances) if isinstance(instances, list) else ABSENT)
        return
    for index, instance in enumerate(instances):
        yield from _instance(f"instances[{index}]", case, instance, timed)


def _instance(path: str, case: Case, observation: Json, timed: bool) -> Iterator[Mismatch]:
    """The initial observation, then each step's."""
    yield from _observed(path, case.expect, observation, timed)
    ids = [step["id"] for step in case.directives.get("steps", ())]
    if not ids or not isinstance(observation, dict) or observation.get("status", "ok") != "ok":
        return
    if timed and "steps" not in observation:
        return
    path, steps = member(path, "steps"), observation.get("steps", ABSENT)
    if not isinstance(steps, list):
        yield differs(path, ids, steps)
        return
    for name, step in zip(ids, steps, strict=False):
        if isinstance(step, dict) and step.get("id", name) != name:
            yield differs(member(member(path, name), "id"), name, step["id"])
        else:
            yield from _observed(member(path, name), case.expect.get("steps", {}).get(name, {}), step, timed)
    yield from unequal_lengths(path, ids, steps)


def _observed(path: str, expect: dict[str, Json], observed: Json, timed: bool) -> Iterator[Mismatch]:
    if not isinstance(observed, dict):
        yield differs(path, "an observation", observed)
        return
    wanted = "rejected" if "rejected" in expect else "ok"
    status = observed.get("status", "ok" if timed else ABSENT)
    # A measurement's own status is `ok` even where the workload is meant to be rejected.
    if status != wanted and not (timed and status == "ok" and "value" not in observed):
        why = {key: observed[key] for key in ("diagnostics", "detail") if key in observed}
        expected = {"status": wanted, **expect["rejected"]} if "rejected" in expect else wanted
        yield differs(member(path, "status"), expected, {"status": status, **why} if why else status)
        return
    if "exitStatus" in observed and "exitStatus" not in expect and wanted == "ok":
        yield from compare(member(path, "exitStatus"), 0, observed["exitStatus"], 0)
    for key in sorted(expect.keys() - {"steps", *_OPTIONS}):
        channel = _channel(key, expect)
        if channel in observed or not timed:
            actual = observed.get(channel, ABSENT)
            yield from _expectation(member(path, key), key, expect[key], actual, expect.get("ulps", 0))


def _expectation(path: str, key: str, expected: Json, actual: Json, ulps: int) -> Iterator[Mismatch]:
    if key in ("stdout", "stderr"):
        yield from compare_bytes(path, expected, actual)
    elif key == "snapshot":
        text = _text(actual)
        yield from [differs(path, expected, actual)] if text is None else compare_bytes(path, expected, text)
    elif key == "rejected":
        first = actual[0] if isinstance(actual, list) and actual else ABSENT
        yield from compare(path, expected, first, ulps, partial=True)
    elif key == "resources":
        for name, constraint in sorted(expected.items()):
            yield from constrain(member(path, name), constraint, _resource(actual, name), ulps)
    elif key == "limitsHit":
        yield from _limits(path, expected, _resource(actual, key))
    else:
        yield from compare(path, expected, actual, ulps, partial=key in ("diagnostics", "warnings"))


def _resource(resources: Json, name: str) -> Json:
    return resources.get(name, ABSENT) if isinstance(resources, dict) and resources is not ABSENT else ABSENT


def _limits(path: str, expected: Json, actual: Json) -> Iterator[Mismatch]:
    if actual is ABSENT or not isinstance(actual, dict) or (expected == "*" and not actual):
        yield differs(path, expected, actual)
    elif expected != "*":
        wild = {name for name, value in expected.items() if value == "*"}
        yield from compare(path, expected, actual | dict.fromkeys(wild & actual.keys(), "*"), 0)


def _text(value: Json) -> str | None:
    """A snapshot as it is compared: strict UTF-8, with LF line ends."""
    try:
        data = octets(value)
        return None if data is None else data.decode().replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError:
        return None
