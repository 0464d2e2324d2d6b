"""Configuration and profile files: TOML bytes in, settings out, with every fault at once."""

import math
import re
import tomllib
from collections.abc import Collection, Iterator, Sequence
from typing import Any, cast

import msgspec

from perfgate.common.problems import PerfgateError, Problem, did_you_mean, error
from perfgate.corpus import numbers
from perfgate.corpus.blocks import decode
from perfgate.corpus.settings import Config, Profile
from perfgate.corpus.shapes import MAX_FLAWS, Flaw, conform

_MAY_BE_ZERO = ("minimumCores", "minimumMemoryMib", "scanSeconds")
_DOTTED = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){32}""")


def parse_config(data: bytes, name: str, builtins: Collection[str]) -> Config | None:
    """The configuration in `perfgate.toml` or `pyproject.toml`; None if the latter has none."""
    table: Any
    text, table = _toml(data, name, "config")
    prefix: tuple[str, ...] = ()
    if name.endswith("pyproject.toml"):
        prefix = ("tool", "perfgate")
        table = table["tool"].get("perfgate") if isinstance(table.get("tool"), dict) else None
        if table is None:
            return None
    config, flaws = conform(table, Config)
    _refuse(flaws or list(_adapter_flaws(config, builtins)), text, name, "config", prefix)
    return cast(Config, config)


def parse_profile(data: bytes, name: str) -> Profile:
    text, table = _toml(data, name, "profile")
    flaws = []
    sampling = table.get("sampling")
    if isinstance(sampling, dict) and "tolerance" in sampling:
        try:
            sampling["tolerance"] = numbers.fraction(str(sampling["tolerance"]))
        except ValueError as cause:
            flaws.append(Flaw(("sampling", "tolerance"), "badValue", str(cause)))
            del sampling["tolerance"]
    profile, wrong = conform(table, Profile)
    _refuse(flaws + (wrong or list(_range_flaws(profile))), text, name, "profile")
    return cast(Profile, profile)


def _toml(data: bytes, name: str, area: str) -> tuple[str, dict[str, Any]]:
    text = decode(data, name, area)
    if dotted := _DOTTED.search(text):  # tomllib's time and memory grow with the square of a key's parts
        line = text.count("\n", 0, dotted.start()) + 1
        raise error(f"{area}.badToml", "This is nested too deeply for a setting.", name, line)
    try:
        return text, tomllib.loads(text)
    except RecursionError:
        raise error(f"{area}.badToml", "This is nested too deeply for a setting.", name) from None
    except ValueError as cause:
        message, _, place = str(cause).partition(" (at ")
        line, column = map(int, re.findall(r"\d+", place) or (text.count("\n") + 1, 1))
        shown = ascii(
            "".join(text.split("\n")[line - 1 : line]).removesuffix("\r")[max(column - 40, 0) :][:80]
        )
        remedy = "TOML needs LF or CRLF line ends, plain spaces, text in straight quotes and bare numbers."
        raise error(f"{area}.badToml", f"{message}, in {shown}. {remedy}", name, line, column) from None


def _adapter_flaws(config: Config, builtins: Collection[str]) -> Iterator[Flaw]:
    for name, adapter in config.adapters.items():
        path = ("adapters", name)
        if adapter.command and adapter.use:
            yield Flaw((*path, "use"), "conflict", 'An adapter has a "command" or a "use". Keep one.')
        elif not adapter.command and (used := adapter.use or name) not in builtins:
            message = f'"{used}" is not built in, so it needs a "command". {did_you_mean(used, builtins)}'
            yield Flaw((*path, "use") if adapter.use else path, "unknownAdapter", message)
        words = (*adapter.command, *adapter.args, *adapter.build, *adapter.env, *adapter.env.values())
        if any("\0" in word for word in words) or any(not key or "=" in key for key in adapter.env):
            yield Flaw(path, "badValue", "No program takes a NUL, or a variable with `=` in its name.")


def _range_flaws(profile: Profile) -> Iterator[Flaw]:
    for table, settings in msgspec.to_builtins(profile).items():
        for key, value in settings.items() if isinstance(settings, dict) else ():
            if type(value) not in (int, float):
                continue
            if not 0 <= value < math.inf or (value == 0 and key not in _MAY_BE_ZERO):
                least = "from 0 up" if key in _MAY_BE_ZERO else "above 0"
                yield Flaw((table, key), "badValue", f'"{key}" needs a finite number {least}, not {value}.')


def _refuse(flaws: Sequence[Flaw], text: str, name: str, area: str, prefix: tuple[str, ...] = ()) -> None:
    if flaws:
        raise PerfgateError(
            Problem(code=f"{area}.{flaw.code}", message=flaw.message, path=name, line=line, column=column)
            for flaw in flaws[:MAX_FLAWS]
            for line, column in [_place(text, (*prefix, *flaw.path))]
        )


def _place(text: str, path: tuple[Any, ...]) -> tuple[int, int]:
    """tomllib keeps no positions, so this looks for each key of the path after the one before."""
    index = 0
    for key in (step for step in path if isinstance(step, str)):
        pattern = re.compile(rf"""#.*|(?<![\w-])({re.escape(key)})["']?[ \t]*[=.\]]""")
        index = next((found.start() for found in pattern.finditer(text, index) if found[1]), index)
    return text.count("\n", 0, index) + 1, index - text.rfind("\n", 0, index)
