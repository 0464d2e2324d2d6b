"""What a case's input names: a function, and a way to make its arguments any number of times."""

from __future__ import annotations

import marshal
import os
import sys
from collections.abc import AsyncIterator, Awaitable, Iterator

from ..kit.inputs import fields, refuse_directives
from ..kit.replies import CaseError, told
from ..kit.values import TAGS, decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import AbstractEventLoop
    from collections.abc import Callable
    from typing import Any

    from ..kit.replies import Document

_CALL: dict[str, tuple[type, ...]] = {"call": (str,), "args": (list,), "kwargs": (dict,)}
_INPUT = {**_CALL, "setup": (str, dict), "fresh": (bool,)}

_event_loop: AbstractEventLoop | None = None


class Workload:
    def __init__(self, case: Document) -> None:
        refuse_directives(case, ["randomness"])
        given = fields(case.get("input"), "input", _INPUT)
        self.seed = _seed(case["randomness"]) if "randomness" in case else 0
        self.always_fresh: bool = given.get("fresh", False)
        self._call = _Call(given)
        self.function = self._call.function
        self._setup = None
        if "setup" in given:
            setup = given["setup"]
            self._setup = _Call({"call": setup} if isinstance(setup, str) else fields(setup, "setup", _CALL))

    def arguments(self) -> tuple[list[Any], dict[str, Any]]:
        """New arguments. What the setup returns, unless it is None, goes first."""
        args, kwargs = self._call.arguments()
        if self._setup:
            self.reseed()
            given, named = self._setup.arguments()
            try:
                made = self._setup.function(*given, **named)
                made = wait(made) if isinstance(made, Awaitable) else made
            except (Exception, SystemExit) as error:
                raise CaseError(f"the setup failed: {told(error)}") from None
            if made is not None:
                args.insert(0, made)
        return args, kwargs

    def reseed(self) -> None:
        if seed := getattr(sys.modules.get("random"), "seed", None):
            seed(self.seed)

    def call(self, args: list[Any], kwargs: dict[str, Any]) -> tuple[Any, str]:
        """One whole call: its result, and the form (see `kit.loop`) that takes it to that result."""
        result, form = self.function(*args, **kwargs), "{}"
        if isinstance(result, Awaitable):
            result, form = wait(result), "await {}"
        if isinstance(result, AsyncIterator):
            return wait(_collect(result)), f"[item async for item in {form}]"
        if isinstance(result, Iterator):
            return list(result), f"list({form})"
        return result, form


class _Call:
    def __init__(self, given: Document) -> None:
        self.function = _find(given["call"])
        self._packed = marshal.dumps((given.get("args", []), given.get("kwargs", {})))
        self._typed = any(tag.encode() in self._packed for tag in TAGS)

    def arguments(self) -> tuple[list[Any], dict[str, Any]]:
        args, kwargs = marshal.loads(self._packed)
        if self._typed:
            args, kwargs = decode(args), decode(kwargs)
            if not isinstance(kwargs, dict) or not all(isinstance(key, str) for key in kwargs):
                raise CaseError("kwargs must map each name to one value")
        return args, kwargs


def _seed(randomness: Document) -> int:
    if "seed" not in randomness:
        raise CaseError('this adapter takes randomness only as a "seed", which it gives to `random.seed`')
    import random

    seed: int = decode(randomness["seed"])
    random.seed(seed)
    return seed


def wait(awaitable: Awaitable[Any]) -> Any:
    """On one event loop, so that what an asynchronous setup made serves every call."""
    global _event_loop
    if _event_loop is None:
        import asyncio

        _event_loop = asyncio.new_event_loop()
        asyncio.set_event_loop(_event_loop)
    return _event_loop.run_until_complete(awaitable)


async def _collect(items: AsyncIterator[Any]) -> list[Any]:
    return [item async for item in items]


def _find(name: str) -> Callable[..., Any]:
    module, _, path = (part.strip() for part in name.partition(":"))
    if not module or not path or "/" in module:
        raise CaseError(f'"{name}" is not of the form package.module:function')
    _unshadow(module.partition(".")[0])
    try:
        __import__(module)
    except (Exception, SystemExit) as error:
        raise CaseError(f"cannot import {module}: {told(error)}") from None
    found: Any = sys.modules[module]
    for attribute in path.split("."):
        if not hasattr(found, attribute):
            raise CaseError(f'{module} has no "{path}"')
        found = getattr(found, attribute)
    if not callable(found):
        raise CaseError(f"{name} is not callable")
    return found  # type: ignore[no-any-return]


def _unshadow(package: str) -> None:
    """A project's `resource.py` or `json/` wins over the module of that name which this worker uses."""
    loaded = getattr(sys.modules.get(package), "__file__", None)
    files = [
        os.path.abspath(os.path.join(directory, package + ending))
        for directory in (".", "src")
        for ending in (".py", "/__init__.py")
    ]
    if package in sys.modules and loaded not in files and any(map(os.path.isfile, files)):
        for name in [name for name in sys.modules if name.partition(".")[0] == package]:
            del sys.modules[name]
