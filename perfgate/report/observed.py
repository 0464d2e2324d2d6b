"""Two observations of one case, compared as typed values: two spellings of one number are equal.

Words meant for people (an error's `detail`, a diagnostic's `message`) never count, as in the oracle.
"""

from collections.abc import Iterable

from perfgate.common.record import Json, canonical
from perfgate.protocol.messages import CHANNELS, Observation
from perfgate.protocol.values import from_float, from_int, unpack
from perfgate.report.difference import ABSENT, Difference, first_difference


def differences(first: Observation, second: Observation, channels: Iterable[str]) -> dict[str, Difference]:
    """The first difference in each channel. If the statuses differ, that is the only one."""
    if canonical(first) == canonical(second):
        return {}
    one, other = _observation(first), _observation(second)
    return {
        name: found
        for name in (channels if first["status"] == second["status"] else ["status"])
        if (found := first_difference(one.get(name, ABSENT), other.get(name, ABSENT), name))
    }


def _observation(observed: Json) -> Json:
    if not isinstance(observed, dict):
        return observed
    return {name: _channel(name, observed[name]) for name in ("status", *CHANNELS) if name in observed}


def _channel(name: str, value: Json) -> Json:
    kind, content = unpack(value)
    if kind == "list" and name in ("steps", "instances"):
        return list(map(_observation, content))
    if kind == "list" and name in ("diagnostics", "warnings"):
        return [_spelled(each | {"message": None} if isinstance(each, dict) else each) for each in content]
    if kind == "bytes" and name in ("stdout", "stderr", "snapshot"):
        return content.decode(errors="surrogateescape")
    return _spelled(value)


def _spelled(value: Json) -> Json:
    kind, content = unpack(value)
    if kind == "integer":
        return from_int(int(content))
    if kind == "float":
        return from_float(content)
    if kind == "list":
        return list(map(_spelled, content))
    return {key: _spelled(item) for key, item in value.items()} if isinstance(value, dict) else value
