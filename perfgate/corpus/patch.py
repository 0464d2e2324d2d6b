"""Edits as a patch for `git apply`.

The hunks come straight from the edits' ranges. A general diff would take quadratic time on a suite, whose
lines are much alike.
"""

import io
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate, takewhile

from perfgate.corpus.edits import Edit, apply

_CONTEXT = 3


def patch(path: str, data: bytes | None, edits: Sequence[Edit]) -> bytes:
    """`path` is from the repository's root. `data` is None for a new file."""
    if not edits:
        return b""
    before, after = _name(f"a/{path}"), _name(f"b/{path}")
    parts = [b"diff --git %s %s\n" % (before, after)]
    if data is None:
        parts.append(b"new file mode 100644\n")
    tab = b"\t" * (" " in path)
    parts.append(b"--- %s\n+++ %s\n" % (b"/dev/null" if data is None else before + tab, after + tab))
    lines = _split(data or b"")
    hunks: list[list[tuple[int, int, list[bytes]]]] = []
    for change in _changes(lines, edits):
        if hunks and change[0] - hunks[-1][-1][1] <= 2 * _CONTEXT:
            hunks[-1].append(change)
        else:
            hunks.append([change])
    shift = 0
    for hunk in hunks:
        first, last = max(hunk[0][0] - _CONTEXT, 0), min(hunk[-1][1] + _CONTEXT, len(lines))
        growth = sum(len(new) - (end - start) for start, end, new in hunk)
        counts = (first + bool(lines), last - first, first + shift + 1, last - first + growth)
        parts.append(b"@@ -%d,%d +%d,%d @@\n" % counts)
        for start, end, new in hunk:
            parts += _marked(b" ", lines[first:start]), _marked(b"-", lines[start:end]), _marked(b"+", new)
            first = end
        parts.append(_marked(b" ", lines[first:last]))
        shift += growth
    return b"".join(parts)


def _split(data: bytes) -> list[bytes]:
    """To git, only LF ends a line."""
    return io.BytesIO(data).readlines()


def _changes(lines: list[bytes], edits: Sequence[Edit]) -> Iterable[tuple[int, int, list[bytes]]]:
    """Ranges of whole lines, each with the lines that replace it."""
    offsets = [0, *accumulate(map(len, lines))]
    groups: list[tuple[int, int, list[Edit]]] = []
    for edit in sorted(edits):
        start, end = (min(bisect_right(offsets, at), len(lines)) for at in (edit.start, edit.end))
        start = max(start - 1, 0)
        if groups and start < groups[-1][1]:
            groups[-1][2].append(edit)
            groups[-1] = groups[-1][0], end, groups[-1][2]
        else:
            groups.append((start, end, [edit]))
    for start, end, group in groups:
        moved = [Edit(edit.start - offsets[start], edit.end - offsets[start], edit.data) for edit in group]
        old = lines[start:end]
        new = _split(apply(b"".join(old), moved))
        head = _shared(old, new)
        tail = _shared(old[head:][::-1], new[head:][::-1])
        yield start + head, end - tail, new[head : len(new) - tail]


def _shared(old: list[bytes], new: list[bytes]) -> int:
    return sum(takewhile(bool, map(bytes.__eq__, old, new)))


def _marked(sign: bytes, lines: list[bytes]) -> bytes:
    text = b"".join(sign + line for line in lines)
    return text if not text or text.endswith(b"\n") else text + b"\n\\ No newline at end of file\n"


def _name(path: str) -> bytes:
    """A path as git writes it: in quotes, with octal escapes, unless it is plain ASCII."""
    raw = path.encode(errors="surrogateescape")
    escaped = b"".join(
        b"%c" % byte if 32 <= byte < 127 and byte not in b'"\\' else b"\\%03o" % byte for byte in raw
    )
    return raw if escaped == raw else b'"%s"' % escaped
