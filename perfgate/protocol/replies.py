"""The checks on everything that an adapter says. A reply that fails one decides nothing."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import TypeVar

import msgspec

from perfgate.common.problems import some
from perfgate.common.record import Json, Record, canonical
from perfgate.common.units import decimal_text, normal
from perfgate.protocol.messages import (
    FORMAT_VERSION,
    Description,
    Discovery,
    Implementation,
    Measurement,
    MeasurementRequest,
    Observation,
    Reply,
)
from perfgate.protocol.requests import Request

MAX_DEPTH = 200
_STATUSES = ("ok", "rejected", "error", "skipped")
_DECIMAL = re.compile(r"\+?(\d{1,40}\.?\d{0,40}|\.\d{1,40})([eE][+-]?\d{1,3})?", re.ASCII)
_PLAIN = re.compile(r"(0|[1-9]\d{0,19})(\.\d{1,20})?", re.ASCII)
_Message = TypeVar("_Message", bound=Record)


class Breach(Exception):
    """The adapter broke the protocol, or could not finish. `cases` are the ones it concerns, if known."""

    def __init__(
        self, code: str, message: str, cases: Iterable[str] = (), *, interrupted: bool = False
    ) -> None:
        super().__init__(message)
        self.code, self.message, self.cases, self.interrupted = code, message, tuple(cases), interrupted


def _unique_keys(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    mapping = dict(pairs)
    if len(mapping) != len(pairs):
        raise Breach(
            "protocol.repeatedKey", f"The JSON key {_repeated(key for key, _ in pairs)} is repeated."
        )
    return mapping


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        remedy = 'A metric must be finite; in a value, write {"$float": "nan"} or "inf".'
        raise Breach("protocol.badNumber", f"{text[:40]} is not a JSON number. {remedy}")
    return number


_DECODER = json.JSONDecoder(object_pairs_hook=_unique_keys, parse_float=_finite, parse_constant=_finite)


def _repeated(names: Iterable[str]) -> str:
    return some(f'"{name}"' for name, count in Counter(names).items() if count > 1)


def documents(data: bytes, most: int | None = None) -> list[Json]:
    """The JSON documents in `data`, read strictly. Bytes after the first `most` of them are a breach."""
    found: list[Json] = []
    try:
        text, at = data.decode("utf-8-sig"), 0
        while (at := json.decoder.WHITESPACE.match(text, at).end()) < len(text):  # type: ignore[attr-defined]
            if len(found) == most:
                remedy = "Send logs to stderr."
                raise Breach("protocol.trailingBytes", f"{text[at : at + 60]!r} follows the reply. {remedy}")
            document, at = _DECODER.raw_decode(text, at)
            found.append(document)
        if text.count("[") + text.count("{") > MAX_DEPTH:
            _check_depth(found)
        if "\\ud" in text or "\\uD" in text:
            canonical(found)
    except UnicodeError as cause:
        raise Breach("protocol.notUtf8", f"The reply is not valid UTF-8 text: {cause}.") from None
    except json.JSONDecodeError as cause:
        near = cause.doc[cause.pos : cause.pos + 60]
        place = f"line {cause.lineno}, column {cause.colno}"
        message = f"The reply is not JSON: {cause.msg} at {place}, near {near!r}. Send logs to stderr."
        raise Breach("protocol.notJson", message) from None
    except ValueError:
        raise Breach("protocol.badNumber", "The reply has a number with thousands of digits.") from None
    except RecursionError:
        raise _too_deep() from None
    return found


def _too_deep() -> Breach:
    return Breach("protocol.tooDeep", f"The reply nests deeper than {MAX_DEPTH} levels.")


def _check_depth(level: list[Json]) -> None:
    for _ in range(MAX_DEPTH + 1):
        level = [
            child
            for parent in level
            if isinstance(parent, list | dict)
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if type(child) in (list, dict)
        ]
        if not level:
            return
    raise _too_deep()


def document(data: bytes) -> Json:
    """The one JSON document in `data`."""
    if not (found := documents(data, 1)):
        raise Breach("protocol.noReply", "The adapter wrote nothing to stdout.")
    return found[0]


def line(data: bytes) -> Json:
    """A stream's reply. One of several lines would be read whole only if they happened to arrive together."""
    found = document(data)
    if b"\n" in data.strip():
        raise Breach("protocol.notJson", "A stream's reply must be one line. Write it without indentation.")
    return found


def _typed(value: Json, kind: type[_Message], what: str) -> _Message:
    version = value.get("formatVersion", FORMAT_VERSION) if isinstance(value, dict) else FORMAT_VERSION
    if version != FORMAT_VERSION:
        raise Breach(
            "protocol.version", f"{what} has formatVersion {version!r}; this driver speaks {FORMAT_VERSION}."
        )
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as cause:
        raise Breach("protocol.shape", f"{what} has the wrong shape: {cause}.") from None


def read_description(value: Json) -> Description:
    description = _typed(value, Description, "The description")
    offered = (
        f"{metric.id} under {profile}"
        for metric in description.metrics
        for profile in metric.profiles or description.performance_profiles
    )
    if repeated := _repeated(offered):
        raise Breach("protocol.repeatedMetric", f"The description declares {repeated} more than once.")
    return description


def read_discovery(value: Json, identity: Implementation) -> Discovery:
    discovery = _typed(value, Discovery, "The discovery")
    _check_identity(discovery.implementation, identity)
    if repeated := _repeated(case.id for case in discovery.cases):
        raise Breach("protocol.repeatedCase", f"The discovery lists {repeated} more than once.")
    return discovery


def read_reply(value: Json, request: Request, identity: Implementation) -> Reply:
    """A reply that answers exactly this request, from the implementation that described itself."""
    reply = _typed(value, Reply, "The reply")
    if reply.request_digest != request.digest:
        found = f"The reply has requestDigest {reply.request_digest[:16]!r}, not {request.digest[:16]!r}"
        raise Breach("protocol.staleDigest", f"{found}: it answers another request. Echo the one received.")
    _check_identity(reply.implementation, identity)
    _check_names("case", [item.id for item in request.items], list(reply.observations))
    for name, observation in reply.observations.items():
        if observation.get("status") not in _STATUSES:
            message = f"The status is {observation.get('status')!r}, not ok, rejected or error."
            raise Breach("protocol.status", message, [name])
        if observation["status"] == "rejected" and not isinstance(observation.get("diagnostics"), list):
            raise Breach("protocol.shape", "A rejection needs a list of diagnostics.", [name])
    return reply


def read_measurement(case: str, observation: Observation, asked: MeasurementRequest) -> dict[str, str]:
    """Each metric that was asked for, as a plain decimal."""
    try:
        measurement = _typed(observation.get("measurement"), Measurement, "The measurement")
        if measurement.profile != asked.profile:
            raise Breach(
                "protocol.wrongProfile", f"It was measured under {measurement.profile}, not {asked.profile}."
            )
        units = {metric.id: metric.unit for metric in asked.metrics}
        _check_names("metric", list(units), [metric.id for metric in measurement.metrics])
        for metric in measurement.metrics:
            if metric.unit != units[metric.id] and normal(metric.unit) != normal(units[metric.id]):
                raise Breach(
                    "protocol.wrongUnit", f"{metric.id} is in {metric.unit}, not {units[metric.id]}."
                )
        return {metric.id: _decimal(metric.id, str(metric.value)) for metric in measurement.metrics}
    except Breach as breach:
        breach.cases = (case,)
        raise


def _decimal(metric: str, text: str) -> str:
    if _PLAIN.fullmatch(text):
        return text
    if not _DECIMAL.fullmatch(text) or (Decimal(text) and abs(Decimal(text).adjusted()) > 40):
        raise Breach("protocol.badNumber", f"{metric} is {text[:40]!r}, not a finite, non-negative decimal.")
    return decimal_text(Decimal(text))


def _check_identity(found: Implementation, described: Implementation) -> None:
    if found != described:
        change = f"{described.id} {described.version} to {found.id} {found.version}"
        raise Breach("protocol.identityChanged", f"The implementation changed from {change} during the run.")


def _check_names(noun: str, asked: Sequence[str], given: Sequence[str]) -> None:
    if asked == given:
        return
    wanted, found = set(asked), set(given)
    if len(found) != len(given):
        raise Breach(f"protocol.repeated{noun.title()}", f"The reply repeats the {noun} {_repeated(given)}.")
    if missing := [name for name in asked if name not in found]:
        raise Breach(f"protocol.missing{noun.title()}", f"The reply lacks the {noun} {some(missing)}.")
    if extra := [name for name in given if name not in wanted]:
        raise Breach(
            f"protocol.extra{noun.title()}",
            f"The reply has the {noun} {some(extra)}, which was not asked for.",
        )
