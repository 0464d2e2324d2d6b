"""A suite's Markdown: front matter, `Test:` sections and their fenced blocks, with original byte ranges.

pyromark says what the Markdown is. The rest of this module looks for what the author meant to be a case
or an expectation but Markdown reads as prose, because that would otherwise vanish without a word.
"""

import codecs
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

from perfgate.common.problems import Problem, did_you_mean

MAX_PROBLEMS = 1000
"""For one file. Past it, they are all of one kind, or the file is no suite."""
MAX_MARKS = 2_000_000
"""Each can cost the Markdown parser a hundred bytes or more. A usual case has 50."""

HEADING_ADVICE = "Start each case with a line `## Test: Title`, with plain spaces and nothing before it."

_MARKS = b"\r\n*_`[]<>&\\!+-"
_ROLES = ("case", "expect", "snapshot", "source", "yamlcase", "yamlexpect", "textsnapshot")

_FRONT_MATTER = re.compile(rb"(?s)[ \t\n]*+(?<![ \t])---[ \t]*\n(.*?)(?<=\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)")
_TEST = re.compile(r"(?i)test\s*:\s*(.*)")
_MARKER = re.compile(rb"`+|~+")
_OPENER = re.compile(
    r"""(?imx) ^ [ \t>]*+ (?:[-*+][ ]+)?
    (?P<start>) (?P<marker> (?: [`~'"\\] | ´ | ‘ | ’ | \xc2\xa0 | \xe2\x80\x8b | \xef\xbb\xbf )++ )? [ \t]*+
    (?: ya?ml [ \t]+ (?:case|expect) | (?(marker) \w++ [ \t]+ snapshot (?:[ \t]+[\w.-]+){0,2} | (?!) ) )
    [ \t]*+ (?:`{3,}[ \t]*)? $""".encode()
)
"""A line that was meant to open a block, whatever stands in place of its three backticks."""
_FIELD = re.compile(
    r"""(?m)\A(?:\s*+#.*\n)*+[\s{"']*+(?:id|discovered|input|value|stdout|stderr|exitStatus|rejected|diagnostics"""
    r"""|warnings|trace|resources|limitsHit|steps|performance)["']?:"""
)


class Block(NamedTuple):
    """The lines between two fences."""

    words: tuple[str, ...]
    """Of the opening fence: language, role, and what follows."""
    text: str
    """With LF line ends, and without the indentation of the fence."""
    line: int
    """Of the opening fence."""
    start: int
    """Where `raw` starts in the original bytes."""
    raw: bytes
    indent: str = ""
    """What a new line of the block starts with, where it is in a list or a quotation."""


class Section(NamedTuple):
    title: str
    line: int
    start: int
    """Of the heading, in the original bytes."""
    blocks: list[Block]


class Outline(NamedTuple):
    front_matter: Block | None
    sections: list[Section]
    problems: list[Problem]


class Place(NamedTuple):
    line: int
    column: int
    offset: int
    """In the original bytes."""


class Places:
    """Turns character indexes of a block's text into places in the file."""

    def __init__(self, block: Block) -> None:
        self._block = block
        self._lines = block.text.split("\n")
        self._raw = [*block.raw.splitlines(keepends=True), b""]
        self._indexes = [0, *accumulate(len(line) + 1 for line in self._lines)]
        self._offsets = [0, *accumulate(map(len, self._raw))]

    def __call__(self, index: int) -> Place:
        row = min(bisect_right(self._indexes, index), len(self._lines), len(self._raw)) - 1
        original = self._raw[row].rstrip(b"\r\n").decode()
        column = max(0, len(original) - len(self._lines[row]) + index - self._indexes[row])
        offset = self._block.start + self._offsets[row] + len(original[:column].encode())
        return Place(self._block.line + 1 + row, column + 1, offset)


def outline(data: bytes, name: str) -> Outline:
    """The structure of `data`, which is valid UTF-8."""
    marks = len(data) - len(data.translate(None, _MARKS)) + data.count(b". ") + data.count(b") ")
    if marks > MAX_MARKS:
        message = f"It has more than {MAX_MARKS:,} line ends and Markdown marks. Split it, or use fixtures."
        return Outline(None, [], [Problem(code="corpus.tooLarge", message=message, path=name)])
    return _Scanner(data, name).scan()


class _Scanner:
    """Works on a copy with LF line ends. Rows, counted from 0, are the same in both."""

    def __init__(self, data: bytes, name: str) -> None:
        self.data, self.name = data, name
        body = data.removeprefix(codecs.BOM_UTF8)
        self.text = body.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        self.text += b"" if self.text.endswith(b"\n") else b"\n"
        self.problems: list[Problem] = []
        self._bom = len(data) - len(body)
        self._originals = None
        if b"\r" in body:
            self._originals = [0, *accumulate(map(len, body.splitlines(keepends=True))), len(body)]
        self._offset = self._row = 0

    def row(self, offset: int) -> int:
        """Counts from the offset asked for last, so that a pass over the file is linear."""
        if offset >= self._offset:
            self._row += self.text.count(b"\n", self._offset, offset)
        else:
            self._row -= self.text.count(b"\n", offset, self._offset)
        self._offset = offset
        return self._row

    def original(self, offset: int) -> int:
        """Where the line that starts at `offset` starts in the original bytes."""
        return self._bom + (self._originals[self.row(offset)] if self._originals else offset)

    def line_start(self, offset: int) -> int:
        return self.text.rfind(b"\n", 0, offset) + 1

    def report(self, offset: int, code: str, message: str) -> None:
        if len(self.problems) > MAX_PROBLEMS:
            return
        column = len(self.text[self.line_start(offset) : offset].decode()) + 1
        line = self.row(offset) + 1
        self.problems.append(Problem(code=code, message=message, path=self.name, line=line, column=column))

    def block(self, words: tuple[str, ...], text: str, start: int, end: int) -> Block:
        line, first = self.row(start), self.original(start)
        return Block(words, text, line, first, self.data[first : self.original(end)])

    def scan(self) -> Outline:
        front = _FRONT_MATTER.match(self.text)
        front_matter = self.block((), front[1].decode(), *front.span(1)) if front else None
        sections: list[Section] = []
        level = 0  # of the open section's heading, or 0 outside any
        checked = front.end() if front else 0
        for kind, text, start, end in _elements(self.text, checked):
            if len(self.problems) > MAX_PROBLEMS:
                break
            if isinstance(kind, int):
                if test := _TEST.match(text):
                    start = self.line_start(start)
                    sections.append(Section(test[1], self.row(start) + 1, self.original(start), []))
                    level = kind
                elif kind <= level:
                    level = 0
                continue
            if kind is None:
                if "<!--" in text[4:] or "-->" not in text:
                    continue
            else:
                self.strays(checked, start)
                if block := self.fence(kind, text, start, end, inside=bool(level)):
                    if level:
                        sections[-1].blocks.append(block)
                    else:
                        message = f"This block is in no test. {HEADING_ADVICE}"
                        self.report(start, "corpus.outsideTest", message)
                checked = start
            self.strays(checked, start)
            checked = end
        self.strays(checked, len(self.text))
        return Outline(front_matter, sections, self.problems)

    def strays(self, start: int, end: int, marker: bytes = b"") -> None:
        """Report lines that look like an opening fence and are none. Inside a fence, pass its marker."""
        for stray in _OPENER.finditer(self.text, start, end):
            if not marker:
                message = (
                    "Markdown does not read this as a fence. Write three backticks at the start of the line, "
                    "and close any HTML above it with a blank line."
                )
            elif stray["marker"] and stray["marker"].startswith(marker):
                message = "This fence is inside the block above. Close that one, or give it a longer fence."
            else:
                continue
            self.report(stray.start("start"), "corpus.badFence", message)

    def fence(self, info: str, text: str, start: int, end: int, inside: bool) -> Block | None:
        """The block, unless it is prose or mistyped."""
        marker = _MARKER.search(self.text, start)
        assert marker
        first, last = self.text.index(b"\n", start) + 1, self.line_start(end - 1)
        closed = last >= first and self.text.count(b"\n", first, last) == text.count("\n")
        if not closed or not self.text[last:end].strip(b"> \t\n").startswith(marker[0]):
            self.report(start, "corpus.badFence", f"This block never ends. Add a line: {marker[0].decode()}")
            return None
        if marker[0].decode() in text:
            self.strays(first, last, marker[0])
        words = tuple(info.split())
        if len(words) > 1:
            words = (words[0].lower().replace("yml", "yaml"), words[1].lower(), *words[2:])
        if words in (("yaml", "case"), ("yaml", "expect")) or words[1:2] in (("snapshot",), ("source",)):
            block = self.block(words, text, first, last)
            indent = self.text[self.line_start(start) : marker.start()].decode()
            return block._replace(indent=re.sub(r"[^>\t]", " ", indent)) if indent else block
        if "example" not in words[:2] and _meant_as_data(words, text, inside):
            hint = did_you_mean(
                info.lower()[:100], ("yaml case", "yaml expect", "text snapshot", "text source")
            )
            message = (
                f'"{info[:100]}" is not a kind of block. {hint} If it is prose, write "LANGUAGE example".'
            )
            self.report(start, "corpus.unknownFence", message)
            return self.block(("", "mistyped"), text, first, last) if inside else None
        return None


def _meant_as_data(words: tuple[str, ...], text: str, inside: bool) -> bool:
    parts = re.findall(r"[a-z]+", " ".join(words).lower()[:100])
    if inside and (len(words) > 1 or parts in (["yaml"], ["yml"])):
        return True
    return bool(_FIELD.match(text)) or any(map(_near_a_role, parts))


@lru_cache
def _near_a_role(word: str) -> bool:
    import difflib

    return bool(difflib.get_close_matches(word, _ROLES, 1, 0.75))


def _elements(text: bytes, skip: int) -> Iterator[tuple[int | str | None, str, int, int]]:
    """Headings (by level), fenced blocks (by info string) and comments (None), with text and range."""
    import pyromark

    events: Any = pyromark.events_with_range(text[skip:].decode())
    kind: int | str | None = None
    parts: list[str] | None = None
    for event, span in events:
        if type(event) is not dict:
            continue
        ((name, content),) = event.items()
        if name == "Start":
            if content == "HtmlBlock":
                kind, parts = None, []
            elif type(content) is dict and "Heading" in content:
                kind, parts = int(content["Heading"]["level"][1]), []
            elif type(content) is dict and type(content.get("CodeBlock")) is dict:
                kind, parts = content["CodeBlock"]["Fenced"], []
        elif parts is None:
            continue
        elif name in ("Text", "Code", "Html"):
            parts.append(content)
        elif name == "End" and (content in ("CodeBlock", "HtmlBlock") or "Heading" in content):
            whole, parts = "".join(parts), None
            if kind is not None or whole.lstrip().startswith("<!--"):
                yield kind, whole, skip + span["start"], skip + span["end"]
