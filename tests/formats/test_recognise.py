import copy
import gzip
import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perfgate.formats.recognise import read_results
from perfgate.formats.results import FormatError, apart
from tests.formats.samples import DOCUMENTS, FILES, TEXTS, figures, google, google_row, read


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", " \n\n"])
def test_each_format_is_recognised_however_an_editor_saved_it(name, ending):
    text = "\ufeff\n" + FILES[name].replace("\n", ending)
    assert read_results(text.encode())[0] == name
    assert list(figures(text).values()) == [1.5e6]


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize(
    "form",
    [
        "\x1b[1;32m{}\x1b(B\x1b[m\n",
        "2026-01-02T03:04:05.1234567Z {}\n",
        "[INFO] took 5 ms\n{}\n",
        '{{"level": "info"}}\n{}\n',
        "Benchmarks use 4 threads\n{}\nwarning: 1 of 2\n",
    ],
)
def test_colours_time_stamps_and_log_lines_change_nothing(name, form):
    assert figures("".join(map(form.format, TEXTS[name].splitlines()))) == figures(TEXTS[name])


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b"", "import.unknownFormat"),
        (b"Benchmark results\n1 2 three", "import.unknownFormat"),
        (b'{"name": "package"}', "import.unknownFormat"),
        (FILES["go"].encode("utf-16"), "import.encoding"),
        (gzip.compress(FILES["pyperf"].encode()), "import.encoding"),
        (FILES["jmh"][:-9].encode(), "import.json"),
        (b"[" * 200_000, "import.json"),
        (b'{"results": ' + b"9" * 9000 + b"}", "import.json"),
        (b'{"results": [{"command": 5}]}', "import.shape"),
        (b'{"results": []}', "import.empty"),
        (b"--- FAIL: BenchmarkX", "import.empty"),
        (json.dumps(google(google_row("BM", 1, time_unit="kg"))).encode(), "import.shape"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_without_results_is_refused_with_its_reason(data, code):
    with pytest.raises(FormatError) as refusal:
        read_results(data)
    assert refusal.value.code == code


def is_read_soundly_or_refused(content):
    with suppress(FormatError):
        for case in read(content).cases().values():
            assert bool(case.metrics) == (case.missing is None)
            assert all(each.value.is_finite() and each.value >= 0 for each in case.metrics.values())


WORDS = [
    *" ".join(TEXTS.values()).split(),
    "NaN",
    "−1",
    "1e999",
    "²",
    "٣",
    "/",
    "thrpt:",
    "\n",
    "\t",
    " ",
    "",
]


@given(
    st.lists(
        st.tuples(st.integers(0, 200), st.integers(0, 9), st.sampled_from(WORDS) | st.text()), max_size=5
    )
)
def test_damaged_text_is_read_soundly_or_refused(edits):
    for text in TEXTS.values():
        for at, length, word in edits:
            at %= len(text) + 1
            text = text[:at] + word + text[at + length :]
        is_read_soundly_or_refused(text)


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


SCALARS = st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5) | st.just(10**400)


@given(st.integers(0, 999), SCALARS | st.lists(SCALARS, max_size=2) | st.just({}))
def test_damaged_json_is_read_soundly_or_refused(choice, value):
    for document in copy.deepcopy(DOCUMENTS).values():
        found = list(places(document))
        holder, key = found[choice % len(found)]
        holder[key] = value
        is_read_soundly_or_refused(document)


@given(
    st.lists(st.tuples(st.sampled_from(["a", "a #2", "a [x]", "a #2 #2"]), st.sampled_from(["", "x", "y"])))
)
def test_ids_are_unique_whatever_the_names(named):
    assert len(set(apart(named))) == len(named)
