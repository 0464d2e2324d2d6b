"""The documents that an adapter sends, as plain dictionaries."""

from __future__ import annotations

import os
import re

from ...version import VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence
    from typing import Any

    Document = dict[str, Any]

FORMAT_VERSION = 1
PORTABLE = "portable"

_ROOT = os.getcwd()
_DETAIL_CHARACTERS = 2000


class CaseError(Exception):
    """A case cannot be run or measured. The message is the observation's whole `detail`."""


def implementation(name: str) -> dict[str, str]:
    return {"id": name, "version": VERSION}


def time_metric(metric: str, *, primary: bool = False) -> Document:
    """Nanoseconds for each iteration: absolute on a known machine, a ratio on any."""
    return {"id": metric, "unit": "ns/iteration", "primary": primary, "pairedOnly": [PORTABLE]}


def exact_metric(metric: str, unit: str) -> Document:
    return {"id": metric, "unit": unit, "exact": True}


def description(
    identity: dict[str, str],
    capabilities: Sequence[str],
    profiles: Sequence[str],
    metrics: Iterable[Document],
    **optional: object,
) -> Document:
    """The reply to `--describe`. `portable` goes before `profiles`; `optional` is `notes=[…]` and so on."""
    return {
        "formatVersion": FORMAT_VERSION,
        "implementation": identity,
        "capabilities": list(capabilities),
        "performanceProfiles": [PORTABLE, *profiles],
        "metrics": list(metrics),
        **optional,
    }


def measured(case: Document, totals: Mapping[str, float], iterations: int | None = None) -> Document:
    """The `ok` observation of a slice; the caller adds `evidence` and channels.

    `totals` are for the whole slice, in ns, B or counts. One asked for `/iteration` is divided by
    `iterations`, which is the requested number unless given.
    """
    asked = case["measurement"]
    metrics = []
    for metric in asked["metrics"]:
        name, unit = metric["id"], metric["unit"]
        base, _, per = unit.partition("/")
        if name not in totals or base not in ("ns", "B", "count") or per not in ("", "iteration"):
            raise CaseError(f"this adapter does not measure {name} in {unit}")
        value = totals[name] / (iterations or asked["iterations"]) if per else totals[name]
        if base == "ns":
            value = float(f"{value:.6g}")
        metrics.append({"id": name, "unit": unit, "value": f"{value:.6f}".rstrip("0").rstrip(".")})
    return {"status": "ok", "measurement": {"profile": asked["profile"], "metrics": metrics}}


def failure(error: BaseException) -> Document:
    """The `error` observation for an exception."""
    return {"status": "error", "detail": scrub(str(error) if isinstance(error, CaseError) else told(error))}


def told(error: BaseException) -> str:
    """An exception in one phrase, with the innermost line of the project that it passed through."""
    place = ""
    trace = error.__traceback__
    while trace:
        path = trace.tb_frame.f_code.co_filename
        own = trace.tb_frame.f_globals.get("__name__", "").startswith(("_perfgate.", "__main__"))
        if path.startswith(_ROOT + os.sep) and "site-packages" not in path and not own:
            place = f" ({os.path.relpath(path, _ROOT)}:{trace.tb_lineno})"
        trace = trace.tb_next
    return f"{type(error).__name__}: {error}".rstrip(": ") + place


def scrub(text: str) -> str:
    """A message fit for a report: bounded, valid Unicode, with no address and no path to the checkout."""
    places = {_ROOT + os.sep: "", _ROOT: ".", os.path.expanduser("~") + os.sep: "~" + os.sep}
    for place, name in places.items():
        if place.strip(os.sep):
            text = text.replace(place, name)
    text = re.sub(r" at 0x[0-9a-fA-F]+", "", text)
    if len(text) > _DETAIL_CHARACTERS:
        half = _DETAIL_CHARACTERS // 2
        text = f"{text[:half]} … {text[-half:]}"
    return text.encode(errors="backslashreplace").decode()
