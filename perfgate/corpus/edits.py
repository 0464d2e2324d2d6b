"""Changing a suite in place: each edit replaces one range of the original bytes, and no other byte moves."""

import json
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

import msgspec
import yaml
from msgspec.structs import replace

from perfgate.common.problems import error, printable, some
from perfgate.common.record import Json
from perfgate.corpus import yaml12
from perfgate.corpus.markdown import Block, Places
from perfgate.corpus.model import Bound, Bounds, Case, Performance
from perfgate.corpus.suite import NO_EOL, Layout, Suite, scan_suite

_LINE_END = re.compile(rb"\r\n|\n|\r")
_CLOSING_FENCE = re.compile(rb"([ \t>]*)(`+|~+)[ \t]*(\r\n|\n|\r|)")


class Edit(NamedTuple):
    start: int
    end: int
    data: bytes


class Revision(NamedTuple):
    """What is new in one case."""

    profile: str = ""
    bounds: Mapping[str, Bound] = {}
    """Either bounds that the case has, of which only `reference` is taken, or the profile's first ones."""
    snapshots: Mapping[str, str] = {}
    """By step; "" is the case's own."""


def apply(data: bytes, edits: Iterable[Edit]) -> bytes:
    pieces: list[bytes] = []
    at = 0
    for edit in sorted(edits):
        pieces += data[at : edit.start], edit.data
        at = edit.end
    return b"".join((*pieces, data[at:]))


def revised(case: Case, revision: Revision) -> Case:
    """The case as it must read afterwards."""
    expect = dict(case.expect)
    for step, text in revision.snapshots.items():
        if step:
            expect["steps"] = {**expect["steps"], step: {**expect["steps"][step], "snapshot": text}}
        else:
            expect["snapshot"] = text
    performance = case.performance
    if revision.bounds and performance:
        bounds = performance.profiles.get(revision.profile, Bounds())
        bounds = replace(bounds, metrics={**bounds.metrics, **revision.bounds})
        performance = replace(performance, profiles={**performance.profiles, revision.profile: bounds})
    return replace(case, expect=expect, performance=performance)


def edits_for(data: bytes, suite: Suite, revisions: Mapping[str, Revision]) -> list[Edit]:
    """The edits that make `revisions`, by case ID. The result is parsed, and must mean just that."""
    edits: list[Edit] = []
    for case, layout in zip(suite.cases, suite.layouts, strict=True):
        if case.id in revisions:
            edits += _Editor(data, case, layout).edits(revisions[case.id])
    after = scan_suite(apply(data, edits), suite.path)
    got = {case.id: replace(case, line=0) for case in after.cases}
    wrong = [
        case
        for case in suite.cases
        if got.get(case.id) != replace(revised(case, revisions.get(case.id, Revision())), line=0)
    ]
    if wrong or after.problems:
        cause = (
            after.problems[0].message if after.problems else "If bounds share a YAML alias, spell them out."
        )
        message = (
            f"{some(case.id for case in wrong) or 'It'} cannot be rewritten without changing more. {cause}"
        )
        raise error("received.notEditable", message, suite.path, wrong[0].line if wrong else 0)
    return edits


def new_section(name: str, revision: Revision) -> str:
    """A test that gives bounds to a discovered case that no suite mentions."""
    title = re.sub(r"[\\`*_\[\]<>&#~|$]", r"\\\g<0>", " ".join(printable(name).split()))
    lines = ["", f"## Test: {title}", "", "```yaml case", f"discovered: {scalar(name)}", "```"]
    return "".join(f"{line}\n" for line in (*lines, *_expect_block(revision)))


def _expect_block(revision: Revision) -> list[str]:
    return ["", "```yaml expect", *_lines(_tree(revision)), "```"]


def line_end(data: bytes, start: int = 0) -> bytes:
    found = _LINE_END.search(data, start)
    return found[0] if found else b"\n"


def scalar(text: str) -> str:
    """Text as YAML, in quotes only where it needs them."""
    if re.fullmatch(r"\w[\w./-]*", text, re.ASCII) and yaml12.plain(text) == text:
        return text
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(sign if sign.isprintable() else f"\\U{ord(sign):08x}" for sign in quoted)


def _tree(revision: Revision) -> dict[str, Json]:
    """The new part of an `expect` block. Its leaves are YAML text."""
    metrics = {}
    for name, bound in revision.bounds.items():
        fields = {"reference": bound.reference, **msgspec.to_builtins(bound)}
        metrics[name] = _flow({**fields, "unit": scalar(bound.unit)})
    return {"performance": {"profiles": {revision.profile: {"metrics": metrics}}}}


def _flow(tree: Json) -> str:
    if isinstance(tree, str):
        return tree
    return "{" + ", ".join(f"{scalar(key)}: {_flow(value)}" for key, value in tree.items()) + "}"


def _lines(tree: dict[str, Json], indent: str = "") -> list[str]:
    lines = []
    for key, value in tree.items():
        if isinstance(value, str):
            lines.append(f"{indent}{scalar(key)}: {value}")
        else:
            lines += f"{indent}{scalar(key)}:", *_lines(value, indent + "  ")
    return lines


def _children(node: Any) -> dict[str, tuple[Any, Any]]:
    return {str(key): pair for key, pair in yaml12.entries(node).items()}


def _last(node: Any) -> int:
    """Where a node's own text ends, before any comment that follows it."""
    if isinstance(node, yaml.ScalarNode) or node.flow_style:
        return int(node.end_mark.index)
    return max(_last(part) for part in [*yaml12.entries(node).values()][-1])


class _Editor:
    def __init__(self, data: bytes, case: Case, layout: Layout) -> None:
        self.data, self.case, self.layout = data, case, layout

    def edits(self, revision: Revision) -> list[Edit]:
        blocks = dict(self.layout.snapshots)
        edits = [
            edit for step, text in revision.snapshots.items() for edit in self.snapshot(blocks[step], text)
        ]
        old = (self.case.performance or Performance()).profiles.get(revision.profile, Bounds()).metrics
        if revision.bounds and self.layout.expect and old:
            edits += self.references(self.layout.expect, revision, old)
        elif revision.bounds and self.layout.expect:
            edits.append(self.insertion(self.layout.expect, _tree(revision)))
        elif revision.bounds:
            fence = self.closing_fence(self.layout.case)
            lines = _expect_block(revision)
            data = b"" if fence[3] else line_end(self.data, self.layout.case.start)
            edits.append(Edit(fence.end(), fence.end(), data + self.written(self.layout.case, lines)))
        return edits

    def closing_fence(self, block: Block) -> re.Match[bytes]:
        fence = _CLOSING_FENCE.match(self.data, block.start + len(block.raw))
        assert fence
        return fence

    def written(self, block: Block, lines: Iterable[str]) -> bytes:
        """Lines with the block's own indentation and line ends."""
        ending = (
            b"\r\n"
            if self.data.endswith(b"\r\n", 0, block.start)
            else self.data[block.start - 1 : block.start]
        )
        return b"".join(
            (block.indent + line if line else block.indent.rstrip()).encode() + ending for line in lines
        )

    def snapshot(self, block: Block, text: str) -> list[Edit]:
        no_eol = block.words[-1] == NO_EOL
        if text == (block.text.removesuffix("\n") if no_eol else block.text):
            return []
        lines = text.split("\n")
        marker = self.closing_fence(block)[2].decode()
        if not no_eol and lines.pop():
            remedy = f"ends without a line end. Add `{NO_EOL}` to this fence"
        elif any(line.lstrip().startswith(marker) for line in lines):
            remedy = f"has a line that starts with {marker}. Make this block's fences longer"
        else:
            return [Edit(block.start, block.start + len(block.raw), self.written(block, lines))]
        message = f"The new snapshot of {self.case.id} {remedy}, and run again."
        raise error("received.notEditable", message, self.case.path, block.line)

    def references(self, block: Block, revision: Revision, old: Mapping[str, Bound]) -> list[Edit]:
        metrics, place, edits = yaml12.compose(block.text), Places(block), []
        for key in ("performance", "profiles", revision.profile, "metrics"):
            metrics = _children(metrics)[key][1]
        for name, bound in revision.bounds.items():
            if bound.reference and Decimal(bound.reference) != Decimal(old[name].reference or 0):
                token = _children(_children(metrics)[name][1])["reference"][1]
                end = token.end_mark.index - bool(token.style)  # Quotes, anchors and tags stay.
                start = end - len(token.value)
                edits.append(Edit(place(start).offset, place(end).offset, bound.reference.encode()))
        return list(dict.fromkeys(edits))

    def insertion(self, block: Block, tree: dict[str, Json]) -> Edit:
        """Add what is missing of `tree` to the deepest mapping that the block already has."""
        node: Any = yaml12.compose(block.text)
        place, key = Places(block), None
        while (name := next(iter(tree))) in (children := _children(node)):
            (key, node), tree = children[name], tree[name]
        if isinstance(node, yaml.MappingNode) and node.flow_style:
            at = place(block.text.index("{", node.start_mark.index) + 1).offset
            return Edit(at, at, (_flow(tree)[1:-1] + ", " * bool(children)).encode())
        if key and not children:  # a bare `performance:`
            start, end = (place(mark.index).offset for mark in (node.start_mark, node.end_mark))
            return Edit(start, end, (" " * (start == end) + _flow(tree)).encode())
        indent = " " * node.value[0][0].start_mark.column if children else ""
        rows = block.text.count("\n", 0, _last(node) - 1) + 1 if key else block.text.count("\n")
        at = block.start + sum(map(len, block.raw.splitlines(keepends=True)[:rows]))
        return Edit(at, at, self.written(block, _lines(tree, indent)))
