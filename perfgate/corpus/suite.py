"""The suite parser: bytes and a logical name in, immutable cases out. It touches no file."""

from collections.abc import Collection
from itertools import islice, takewhile
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from perfgate.common.problems import PerfgateError, Problem, did_you_mean
from perfgate.common.record import Json, sha256
from perfgate.corpus import syntax
from perfgate.corpus.blocks import Blocks, decode
from perfgate.corpus.leaves import ID
from perfgate.corpus.literals import Fixture
from perfgate.corpus.markdown import HEADING_ADVICE, MAX_PROBLEMS, Block, Section, outline
from perfgate.corpus.model import Case, Performance
from perfgate.corpus.shapes import Flaw, wire

NO_EOL = "no-eol"
"""The last word of a snapshot's or a source's fence, if its text does not end with a line end."""

_DIRECTIVES = ("steps", "instances", "limits", "randomness")


class Layout(NamedTuple):
    """Where a case's parts are in the original bytes."""

    case: Block
    expect: Block | None
    snapshots: tuple[tuple[str, Block], ...]
    """Each with its step's ID, or "" for the case's own."""
    fixtures: tuple[Fixture, ...]


class Suite(NamedTuple):
    path: str
    sha256: str
    id: str
    """Empty if the front matter is missing or wrong."""
    cases: tuple[Case, ...]
    layouts: tuple[Layout, ...]
    """One for each case."""
    front_matter: Block | None
    problems: tuple[Problem, ...]

    @property
    def is_prose(self) -> bool:
        """Nothing in the file looks like a suite: it is a README."""
        return not self.front_matter and not self.problems


def parse_suite(data: bytes, name: str) -> Suite:
    """The suite, or a PerfgateError with everything that is wrong in it."""
    suite = scan_suite(data, name)
    if problems := (no_front_matter(name),) if suite.is_prose else suite.problems:
        raise PerfgateError(problems)
    return suite


def no_front_matter(name: str) -> Problem:
    message = "A suite starts with formatVersion, suiteId and adapter, between two lines of `---`."
    return Problem(code="corpus.noFrontMatter", message=message, path=name, line=1, column=1)


def scan_suite(data: bytes, name: str) -> Suite:
    """The cases that are sound, and the problems of the rest."""
    try:
        text = decode(data, name, "corpus")
    except PerfgateError as cause:
        return Suite(name, sha256(data), "", (), (), None, cause.problems)
    front_block, sections, problems = outline(data, name)
    blocks = Blocks(name, problems)
    front = None
    if front_block:
        front = blocks.conform(front_block, blocks.read(front_block), syntax.FrontMatter)
    elif sections or any(problem.line for problem in problems) or (not problems and "suiteId:" in text[:200]):
        problems.append(no_front_matter(name))
    tests = takewhile(lambda _: len(problems) <= MAX_PROBLEMS, sections)
    parsed = [found for section in tests if (found := _Test(section, blocks).parse(front))]
    problems.sort(key=lambda problem: (problem.line, problem.column))
    if len(problems) > MAX_PROBLEMS:
        message = f"There are more than {MAX_PROBLEMS:,} errors in this file. Fix these, and check again."
        problems[MAX_PROBLEMS:] = [
            replace(problems[MAX_PROBLEMS], code="corpus.tooManyErrors", message=message)
        ]
    cases, layouts = zip(*parsed, strict=True) if parsed else ((), ())
    suite_id = front.suite_id.wire if front else ""
    return Suite(name, sha256(data), suite_id, _resolved(cases, suite_id), layouts, front_block, (*problems,))


def _resolved(cases: tuple[Case, ...], suite_id: str) -> tuple[Case, ...]:
    """The cases, with each short ID that they mention written in full."""
    native = {case.id for case in cases if case.discovered}

    def full(name: str) -> str:
        return f"{suite_id}/{name}" if name not in native and ID.fullmatch(name) else name

    def resolve(case: Case) -> Case:
        if case.former_ids and not case.discovered:
            case = replace(case, former_ids=tuple(map(full, case.former_ids)))
        if not case.performance or not any(each.relative for each in case.performance.profiles.values()):
            return case
        profiles = {
            name: replace(bounds, relative=tuple(replace(r, to=full(r.to)) for r in bounds.relative))
            for name, bounds in case.performance.profiles.items()
        }
        return replace(case, performance=replace(case.performance, profiles=profiles))

    return tuple(map(resolve, cases))


def payload(block: Block) -> str:
    return block.text.removesuffix("\n") if block.words[-1] == NO_EOL else block.text


class _Test:
    """Reads one `Test:` section."""

    def __init__(self, section: Section, blocks: Blocks) -> None:
        self.section, self.blocks = section, blocks
        self.named: dict[tuple[str, str], Block] = {}
        for block in section.blocks:
            role = block.words[1]
            name, *extra = [word for word in block.words[2:] if word != NO_EOL] or [""]
            if extra or (role == "source" and not name) or NO_EOL in block.words[2:-1]:
                form = f"LANGUAGE {role} {'NAME' if role == 'source' else '[STEP]'} [{NO_EOL}]"
                blocks.report(block.line, "unknownFence", f'Write this fence as "{form}".')
            elif self.named.setdefault((role, name), block) is not block and role != "mistyped":
                remedy = HEADING_ADVICE if role == "case" else "Keep one."
                blocks.report(block.line, "repeatedBlock", f"This test already has such a block. {remedy}")

    def parse(self, front: syntax.FrontMatter | None) -> tuple[Case, Layout] | None:
        blocks = self.blocks
        case_block, expect_block = self.named.get(("case", "")), self.named.get(("expect", ""))
        if not case_block and ("mistyped", "") not in self.named:
            blocks.report(self.section.line, "noCase", "This test has no `yaml case` block. Add one.")
        sources = {name: block for (role, name), block in self.named.items() if role == "source"}
        texts = {name: payload(block) for name, block in sources.items()}
        used: set[str] = set()
        fixtures: list[Fixture] = []

        def read(block: Block, shape: type) -> Any:
            data = blocks.link(block, blocks.read(block), texts, used, fixtures)
            return blocks.conform(block, syntax.spelled_out(data), shape)

        written = read(case_block, syntax.CaseBlock) if case_block else None
        expected = read(expect_block, syntax.ExpectBlock) if expect_block else syntax.ExpectBlock()
        if not case_block or written is None or expected is None:
            return None
        for name in sources.keys() - used:
            message = f"Nothing uses this source. Put {{$source: {name}}} in the input."
            blocks.report(sources[name].line, "unusedSource", message)
        fields, expect = wire(written), wire(expected)
        snapshots = tuple((name, block) for (role, name), block in self.named.items() if role == "snapshot")
        steps = dict.fromkeys(step["id"] for step in fields.get("steps", ()))
        self.add_snapshots(expect, snapshots, steps)
        if expect_block and (flaws := _disagreements(fields, expect, steps)):
            blocks.flag(expect_block, flaws)
        if not front:
            return None
        case = _case(front, fields, expect, self.section, blocks.name)
        return case, Layout(case_block, expect_block, snapshots, tuple(fixtures))

    def add_snapshots(
        self, expect: Json, snapshots: tuple[tuple[str, Block], ...], steps: Collection[str]
    ) -> None:
        for step, block in snapshots:
            if not step:
                expect["snapshot"] = payload(block)
            elif step in steps:
                expect.setdefault("steps", {}).setdefault(step, {})["snapshot"] = payload(block)
            else:
                self.blocks.report(block.line, "unknownStep", _no_step(step, steps))


def _no_step(name: str, steps: Collection[str]) -> str:
    return f'"{name}" is not a step of this case. {did_you_mean(name, islice(steps, 200))}'


def _disagreements(fields: Json, expect: Json, steps: Collection[str]) -> list[Flaw]:
    """What the `expect` block says that the rest of the test contradicts."""
    flaws = []
    scopes: dict[tuple[str, ...], Json] = {(): expect}
    for name, scope in expect.get("steps", {}).items():
        scopes["steps", name] = scope
        if name not in steps:
            flaws.append(Flaw(("steps", name), "unknownStep", _no_step(name, steps), True))
    for path, scope in scopes.items():
        if "snapshotOf" in scope and "snapshot" not in scope:
            message = (
                f"There is no snapshot. Add a block fenced as `{' '.join(('text snapshot', *path[1:]))}`."
            )
            flaws.append(Flaw((*path, "snapshotOf"), "conflict", message, True))
    if steps and "rejected" in expect:
        message = "No step runs after the case's own input is rejected. Expect the rejection under `steps`."
        flaws.append(Flaw(("rejected",), "conflict", message, True))
    for name in expect.get("performance", {}):
        if name in fields.get("performance", ()):
            message = f'"{name}" is in the `yaml case` block too. Keep one.'
            flaws.append(Flaw(("performance", name), "conflict", message, True))
    return flaws


def _case(front: syntax.FrontMatter, fields: Json, expect: Json, section: Section, path: str) -> Case:
    performance = None
    if "performance" in fields or "performance" in expect or "discovered" in fields:
        merged = {**fields.get("performance", {}), **expect.pop("performance", {})}
        performance = msgspec.convert(merged, Performance)
    directives = {name: fields[name] for name in _DIRECTIVES if name in fields}
    if directives.get("randomness") == {}:
        directives["randomness"] = {"seed": 0}
    # An adapter that ignored a directive would pass a case that it never ran as written.
    implied = [*directives, *("virtual-time" for step in directives.get("steps", ()) if "time" in step)]
    optional = [*(name.wire for name in front.optional), *fields.get("optional", ())]
    requires = [*(name.wire for name in front.requires), *fields.get("requires", ())]
    requires += [name for name in implied if name not in optional]
    return Case(
        id=fields.get("discovered") or f"{front.suite_id.wire}/{fields['id']}",
        adapter=fields.get("adapter", front.adapter.wire),
        title=section.title,
        path=path,
        line=section.line,
        input=fields.get("input"),
        directives=directives,
        expect=expect,
        performance=performance,
        requires=tuple(dict.fromkeys(requires)),
        optional=tuple(dict.fromkeys(optional)),
        discovered="discovered" in fields,
        former_ids=tuple(fields.get("formerIds", ())),
    )
