"""Reading the YAML blocks of one suite, and placing each fault in the file."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

from perfgate.common.problems import Problem, did_you_mean, error
from perfgate.corpus import syntax, yaml12
from perfgate.corpus.literals import DIGEST, Fixture
from perfgate.corpus.markdown import Block, Place, Places
from perfgate.corpus.shapes import MAX_FLAWS, Flaw, conform


def decode(data: bytes, name: str, area: str) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as cause:
        before = cause.object[: cause.start].decode()
        what = f"The byte 0x{cause.object[cause.start]:02x} is not UTF-8."
    else:
        if "\0" not in text:
            return text
        before, what = text.partition("\0")[0], "A NUL byte is not text; UTF-16 has them."
    line, column = before.count("\n") + 1, len(before) - before.rfind("\n")
    raise error(f"{area}.notUtf8", f"{what} Save the file as UTF-8.", name, line, column)


def places(block: Block, paths: Sequence[tuple[yaml12.KeyPath, bool]]) -> list[Place]:
    """Where each path's key (if asked for) or value is in the file."""
    return list(map(Places(block), yaml12.locate(block.text, paths)))


def placed(name: str, block: Block, flaws: Sequence[Flaw]) -> list[Problem]:
    found = places(block, [(flaw.path, flaw.at_key) for flaw in flaws])
    return [
        Problem(code=f"corpus.{flaw.code}", message=flaw.message, path=name, line=at.line, column=at.column)
        for flaw, at in zip(flaws, found, strict=True)
    ]


class Blocks:
    """A block that could not be read is `...`, which every later stage passes on without a word."""

    def __init__(self, name: str, problems: list[Problem]) -> None:
        self.name, self.problems = name, problems
        self._yaml = yaml12.Reader()

    def report(self, line: int, code: str, message: str) -> None:
        self.problems.append(
            Problem(code=f"corpus.{code}", message=message, path=self.name, line=line, column=1)
        )

    def flag(self, block: Block, flaws: Sequence[Flaw]) -> None:
        self.problems += placed(self.name, block, flaws[:MAX_FLAWS])

    def read(self, block: Block) -> Any:
        data, findings = self._yaml.read(block.text)
        if findings:
            place = Places(block)
            for index, code, message in findings:
                line, column, _ = place(index)
                self.problems.append(
                    Problem(code=code, message=message, path=self.name, line=line, column=column)
                )
        return data

    def conform(self, block: Block, data: Any, shape: type) -> Any:
        """The block as a record, or None."""
        if data is ...:
            return None
        record, flaws = conform(data, shape)
        if flaws:
            self.flag(block, flaws)
        return record

    def link(
        self, block: Block, data: Any, sources: Mapping[str, str], used: set[str], fixtures: list[Fixture]
    ) -> Any:
        """`data` with each `$source` as its text and each `$fixture` as a Fixture. Both are noted."""
        if "$source" not in block.text and "$fixture" not in block.text:
            return data
        flaws: list[Flaw] = []
        pinned: dict[yaml12.KeyPath, Fixture] = {}

        def visit(value: Any, path: yaml12.KeyPath) -> Any:
            if isinstance(value, list):
                return [visit(item, (*path, index)) for index, item in enumerate(value)]
            if not isinstance(value, dict):
                return value
            if value.keys() == {"$source"}:
                used.add(name := str(value["$source"])[:200])
                if name not in sources:
                    message = (
                        f'This test has no source block "{name}". {did_you_mean(name, islice(sources, 50))}'
                    )
                    flaws.append(Flaw((*path, "$source"), "unknownSource", message))
                elif not self._yaml.afford(len(sources[name]) * (name in repeats)):
                    flaws.append(Flaw(path, "tooManyAliases", yaml12.TOO_MANY_ALIASES))
                repeats.add(name)
                return sources.get(name, "")
            if value.keys() == {"$fixture"}:
                path = (*path, "$fixture")
                pin, wrong = conform(value["$fixture"], syntax.FixtureRef)
                if pin and not DIGEST.fullmatch(pin.sha256.wire):
                    wrong = [Flaw(("sha256",), "badValue", "This needs the file's SHA-256: 64 hex digits.")]
                flaws.extend(flaw._replace(path=(*path, *flaw.path)) for flaw in wrong)
                if wrong:
                    return b""
                pinned[path] = Fixture(pin.path.wire, pin.sha256.wire.lower())
                return pinned[path]
            return {key: visit(item, (*path, key)) for key, item in value.items()}

        repeats: set[str] = set()
        data = visit(data, ())
        if flaws:
            self.flag(block, flaws)
        if pinned:
            found = places(block, [(path, False) for path in pinned])
            for fixture, at in zip(pinned.values(), found, strict=True):
                fixtures.append(fixture._replace(line=at.line, column=at.column))
        return data
