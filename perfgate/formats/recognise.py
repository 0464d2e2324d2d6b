"""Telling a file's format from its content."""

import re

from . import (
    benchmarkdotnet,
    criterion,
    go,
    google_benchmark,
    hyperfine,
    jmh,
    libtest,
    pyperf,
    pytest_benchmark,
)
from .document import parse
from .results import FormatError, Results
from .text import lines_of

_JSON = {
    "pytest-benchmark": (pytest_benchmark.recognises, pytest_benchmark.read),
    "google-benchmark": (google_benchmark.recognises, google_benchmark.read),
    "pyperf": (pyperf.recognises, pyperf.read),
    "hyperfine": (hyperfine.recognises, hyperfine.read),
    "jmh": (jmh.recognises, jmh.read),
    "benchmarkdotnet": (benchmarkdotnet.recognises, benchmarkdotnet.read),
}
_TEXT = {
    "go": (go.recognises, go.read),
    "criterion": (criterion.recognises, criterion.read),
    "libtest": (libtest.recognises, libtest.read),
}
_OPENS_JSON = re.compile(r"\s*(?:\{|\[\s*[\[{\]])")


def read_results(data: bytes) -> tuple[str, Results]:
    """A file's format and its results, of which at least one has a figure."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as cause:
        remedy = "Decompress it, or save it as UTF-8 (Windows PowerShell's `>` writes UTF-16)."
        line = data.count(b"\n", 0, cause.start) + 1
        raise FormatError("import.encoding", f"This is not UTF-8 text. {remedy}", line) from None
    results = Results()
    name = _read(text, results)
    cases = results.cases()
    if not any(case.metrics for case in cases.values()):
        why = "".join(f' For "{key}", {case.missing}.' for key, case in list(cases.items())[:3])
        raise FormatError("import.empty", f"This {name} file has no result.{why} Run the benchmarks again.")
    if "" in cases:
        raise FormatError("import.shape", "A benchmark has no name. Give the file as the tool wrote it.")
    return name, results


def _read(text: str, results: Results) -> str:
    broken = None
    if _OPENS_JSON.match(text):
        try:
            document = parse(text)
        except FormatError as cause:
            broken = cause  # It may yet be a log that begins with a line of JSON.
        else:
            for name, (recognises, read) in _JSON.items():
                if recognises(document):
                    read(document, results)
                    return name
            raise _unknown()
    lines = lines_of(text)
    # One run of `cargo bench` can print in two formats.
    names = [name for name, (recognised, _) in _TEXT.items() if recognised(lines)]
    for name in names:
        _TEXT[name][1](lines, results)
    if not names or (broken and not results.cases()):
        raise broken or _unknown()
    return names[0]


def _unknown() -> FormatError:
    known = f"the JSON export of {', '.join(_JSON)}, or the text output of {', '.join(_TEXT)}"
    return FormatError("import.unknownFormat", f"No benchmark result is recognised here. Give {known}.")
