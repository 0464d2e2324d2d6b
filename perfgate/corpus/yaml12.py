"""One YAML 1.2 document as plain data.

libyaml supplies the events. Its Python binding resolves scalars by YAML 1.1 (`no` is false, `010` is 8),
so the core schema of 1.2 is applied here. A number with a point or an exponent becomes a `Decimal`, which
keeps the author's digits. Positions are looked up by path, and only when someone needs one.
"""

import base64
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

import yaml
from yaml._yaml import CParser

from perfgate.corpus.shapes import MAX_FLAWS

MAX_DEPTH = 64
MAX_ALIASED = 1_000_000
"""How many values and characters the aliases of one suite may stand for."""
TOO_MANY_ALIASES = f"Aliases stand for more than {MAX_ALIASED:,} values and characters. Use a fixture."
MAX_DIGITS = 3000

KeyPath = tuple[Any, ...]
Finding = tuple[int, str, str]
"""A character index, a code and a message."""

_WORDS: dict[str, Any] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), Decimal("nan")),
    **{sign + word: Decimal(sign + "inf") for sign in ("", "+", "-") for word in (".inf", ".Inf", ".INF")},
}
_NUMBER = re.compile(
    r"([-+]?[0-9]+)|(0x[0-9a-fA-F]+|0o[0-7]+)|[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?"
)
_NUMERIC = frozenset("0123456789+-.")
_OLD_BREAK = re.compile("[\x85\u2028\u2029\ufeff]")
"""Text to YAML 1.2, but line breaks or a byte order mark to libyaml."""
_TOO_DEEP = f"This is nested deeper than {MAX_DEPTH} levels. Use a fixture."
_NO_KEY = object()
_STANDARD = "tag:yaml.org,2002:"


class _Unreadable(Exception):
    """Its arguments are a code and a message."""


def plain(text: str) -> Any:
    """What an unquoted scalar means."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in _NUMERIC or not (number := _NUMBER.fullmatch(text)):
        return text
    if len(text) > MAX_DIGITS:
        raise _Unreadable("corpus.badValue", f'Past {MAX_DIGITS} digits, write {{$int: "…"}} or quote it.')
    if number.lastindex:
        return int(text, 10 if number.lastindex == 1 else 0)
    try:
        return Decimal(text)
    except ArithmeticError:
        raise _Unreadable("corpus.badValue", f"{text} is out of range. Quote it if it is text.") from None


def _tagged(tag: str, text: Any) -> Any:
    if tag in ("!", _STANDARD + "str") and isinstance(text, str):
        return text
    if tag == _STANDARD + "binary" and isinstance(text, str):
        try:
            return base64.b64decode("".join(text.split()), validate=True)
        except ValueError:
            raise _Unreadable("corpus.badValue", "This is not base64.") from None
    name = tag.replace(_STANDARD, "!!")
    raise _Unreadable("corpus.badYaml", f"The tag {name} is not supported. Quote text that starts with `!`.")


def _events(text: str) -> Iterator[Any]:
    return iter(CParser(text).get_event, None)


class Reader:
    """Reads the documents of one suite, which share one allowance for aliases."""

    def __init__(self) -> None:
        self._aliased = 0

    def read(self, text: str) -> tuple[Any, list[Finding]]:
        """The data, and what is wrong. The data is `...` if the document could not be read to its end."""
        found: list[Finding] = []
        if not text.isascii() and (sign := _OLD_BREAK.search(text)):
            message = (
                f'Write this invisible character as "\\u{ord(sign[0]):04x}", in double quotes, or remove it.'
            )
            return ..., [(sign.start(), "corpus.badYaml", message)]
        try:
            return self._build(text, found), found
        except yaml.MarkedYAMLError as cause:
            index = cause.problem_mark.index if cause.problem_mark else 0
            message = " ".join(filter(None, (cause.problem, cause.context)))
            if "nesting depth" in message:  # libyaml looks ahead, and may get there first
                found.append((index, "corpus.tooDeep", _TOO_DEEP))
            else:
                found.append((index, "corpus.badYaml", f"YAML {message}. {_remedy(text, index)}"))
        except yaml.reader.ReaderError as cause:
            index = len(text.encode()[: cause.position].decode(errors="ignore"))
            found.append((index, "corpus.badYaml", 'A control character needs an escape, such as "\\x1b".'))
        return ..., found

    def _build(self, text: str, found: list[Finding]) -> Any:
        documents: list[Any] = []
        parent: Any = documents
        key: Any = _NO_KEY
        value: Any
        outer: list[tuple[Any, Any, str | None]] = []
        anchors: dict[str, Any] = {}
        scalar, mapping, sequence = yaml.ScalarEvent, yaml.MappingStartEvent, yaml.SequenceStartEvent
        ends = (yaml.MappingEndEvent, yaml.SequenceEndEvent)
        try:
            for event in _events(text):
                kind = type(event)
                if kind is scalar:
                    value, anchor = event.value, event.anchor
                    if event.tag:
                        value = _tagged(event.tag, value)
                    elif not event.style and (value in _WORDS or value[0] in _NUMERIC):
                        value = plain(value)
                elif kind is mapping or kind is sequence:
                    if event.tag:
                        _tagged(event.tag, None)
                    outer.append((parent, key, event.anchor))
                    parent, key = {} if kind is mapping else [], _NO_KEY
                    if len(outer) > MAX_DEPTH:
                        raise _Unreadable("corpus.tooDeep", _TOO_DEEP)
                    continue
                elif kind in ends:
                    value = parent
                    parent, key, anchor = outer.pop()
                elif kind is yaml.AliasEvent:
                    if event.anchor not in anchors:
                        message = f"No &{event.anchor} ends before it in this block. Quote it if it is text."
                        raise _Unreadable("corpus.badYaml", message)
                    value, anchor = anchors[event.anchor], None
                    self._charge(value, len(outer))
                elif kind is yaml.DocumentStartEvent and documents:
                    raise _Unreadable("corpus.badYaml", "A block holds one YAML document. Remove the `---`.")
                else:
                    continue
                if anchor:
                    anchors[anchor] = value
                if type(parent) is list:
                    parent.append(value)
                elif key is not _NO_KEY:
                    parent[key] = value
                    key = _NO_KEY
                else:
                    key = value
                    if type(key) is not str or key in parent or key == "<<":
                        found += _check_key(key, parent, event)
                        if len(found) > MAX_FLAWS:
                            return ...
        except _Unreadable as cause:
            found.append((event.start_mark.index, *cause.args))
            return ...
        return documents[0] if documents else None

    def afford(self, size: int) -> bool:
        """Take `size` from the allowance, and say whether it had that much."""
        self._aliased += size
        return self._aliased <= MAX_ALIASED

    def _charge(self, value: Any, depth: int) -> None:
        """Count what an alias stands for, and stop as soon as that is too much."""
        if not self.afford(1 + (len(value) if isinstance(value, str | bytes) else 0)):
            raise _Unreadable("corpus.tooManyAliases", TOO_MANY_ALIASES)
        if isinstance(value, dict | list):
            if depth >= MAX_DEPTH:
                raise _Unreadable("corpus.tooDeep", _TOO_DEEP)
            for item in (*value, *value.values()) if isinstance(value, dict) else value:
                self._charge(item, depth + 1)


def _check_key(key: Any, parent: dict[Any, Any], event: Any) -> list[Finding]:
    if isinstance(key, dict | list):
        raise _Unreadable("corpus.badYaml", "A key must be a scalar. For other keys, write `$entries`.")
    if key in parent:
        message = f'"{key}" is repeated. Keep one, or write `$entries` if a value needs both.'
        return [(event.start_mark.index, "corpus.repeatedKey", message)]
    if key == "<<" and not getattr(event, "style", True):
        raise _Unreadable("corpus.badYaml", "YAML 1.2 has no merge key. Write the entries out, or quote <<.")
    return []


def _remedy(text: str, index: int) -> str:
    line = text[text.rfind("\n", 0, index) + 1 :].partition("\n")[0]
    if re.search(r"(?i)\\ud[89ab]", line):
        return "Write the character itself, or \\U and its eight hex digits."
    if "\t" in line:
        return "Indent with spaces, not tabs."
    if "\xa0" in line:
        return "Replace the no-break spaces in this line."
    return "Check the indentation, and quote text that holds `: `, `#` or brackets."


def compose(text: str) -> yaml.Node | None:
    """The node tree of a document that `Reader` has read, for positions."""
    node: yaml.Node | None = yaml.compose(text, yaml.CBaseLoader)
    return node


def entries(node: yaml.Node | None) -> dict[Any, tuple[yaml.Node, yaml.Node]]:
    """A collection's children by key or index, each as its key's node and its value's."""
    if isinstance(node, yaml.MappingNode):
        return {k.value if k.style else _key(k.value): (k, v) for k, v in node.value}
    if isinstance(node, yaml.SequenceNode):
        return {index: (item, item) for index, item in enumerate(node.value)}
    return {}


def _key(text: str) -> Any:
    try:
        return plain(text)
    except _Unreadable:
        return text


def locate(text: str, places: Iterable[tuple[KeyPath, bool]]) -> Iterator[int]:
    """For each path, the index of its key (if asked for) or its value, or else of the nearest parent's."""
    try:
        root = compose(text)
    except yaml.YAMLError:  # An anchor defined twice is valid YAML, but not to this composer.
        root = None
    children: dict[int, dict[Any, tuple[yaml.Node, yaml.Node]]] = {}
    for path, at_key in places:
        key = value = root
        for step in path:
            if id(value) not in children:
                children[id(value)] = entries(value)
            if step not in children[id(value)]:
                break
            key, value = children[id(value)][step]
        node = key if at_key else value
        yield node.start_mark.index if node else 0
