"""Replay: judge a report's recorded inputs again, and require the same report, bit for bit.

The file is compared with the recomputed report, not with its own receipt, so an edited verdict shows
even under a fresh digest. Only white space, the order of keys and `context` are free to differ.
"""

import json

from perfgate.common.problems import PerfgateError, error
from perfgate.common.record import Json
from perfgate.report.codec import decode, encode, untrusted
from perfgate.report.difference import Difference, first_difference
from perfgate.report.model import Report, build_report, receipt_of, runs
from perfgate.version import VERSION

DIVERGED = "replay.diverged"


def replay(data: bytes, name: str) -> Report:
    """The report in `data`, if it has a receipt and all of it follows from its inputs."""
    stored = decode(data, name)
    require_receipt(stored, name)
    with untrusted(name):
        again = build_report(
            stored.inputs, stored.source_documents, stored.measurement_evidence, stored.context
        )
        expected = encode(again)
        if expected == data:
            return again
        difference = first_difference(_covered(expected), _covered(data))
    if difference:
        raise _diverged(difference, stored, name)
    return again


def require_receipt(report: Report, name: str) -> None:
    if report.receipt is None:
        message = "It has no receipt: its run was interrupted, so it is evidence of nothing. Run again."
        raise error("report.noReceipt", message, name)


def require_unedited(report: Report, name: str) -> None:
    """Less than a replay, for a report that is only looked at. Any release's will do, or a stopped run's."""
    with untrusted(name):
        unedited = report.receipt == receipt_of(report) if report.receipt else report.status == "error"
    if not unedited:
        raise error("report.edited", "It does not match its receipt. `perfgate replay` says where.", name)


def _covered(data: bytes) -> dict[str, Json]:
    """The document without its context. The receipt goes last, because any other difference explains it."""
    document: dict[str, Json] = json.loads(data.decode("utf-8-sig"), object_pairs_hook=_keep_repeats)
    del document["context"]
    document["receipt"] = document.pop("receipt")
    return document


def _keep_repeats(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    """Readers disagree on which of two equal keys counts, so a repeat must not equal either value."""
    mapping: dict[str, Json] = {}
    for key, value in pairs:
        mapping[key] = "(a repeated key)" if key in mapping else value
    return mapping


def _diverged(difference: Difference, stored: Report, name: str) -> PerfgateError:
    recomputed, recorded = difference.shown()
    message = f"{difference.path} is {recorded} in the file, but replay gives {recomputed}."
    others = {run.runner for run in runs(stored.inputs)} - {f"perfgate {VERSION}"}
    if others:
        message += f" If it was not edited, replay it with the release that wrote it, {min(others)}."
    else:
        message += " The report was edited; restore it or run again."
    return error(DIVERGED, message, name)
