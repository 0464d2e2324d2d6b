"""The loop that calls a Python function, written out for the shape of its arguments.

`function(*args, **kwargs)` costs more than many small functions do. So, like `timeit`, this compiles
`function(a0, a1, key=a2)`. Keep a loop for as long as its case: the interpreter specialises it.
"""

from __future__ import annotations

from itertools import repeat
from keyword import iskeyword

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence
    from typing import Any

# Each result but the last is freed before the next call, as it would be by a caller that is done with it.
_SAME = """
def bind(_function, {names}):
    {prefix}def loop(count, function=_function, {defaults}):
        for _ in repeat(None, count - 1):
            {call}
        return {call}
    return loop
"""
_FRESH = """
{prefix}def loop(rows, function=function):
    pop = rows.pop
    for _ in repeat(None, len(rows) - 1):
        [{names}] = pop()
        {call}
    [{names}] = pop()
    return {call}
"""


def same_arguments(
    function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any], form: str = "{}"
) -> Callable[[int], Any]:
    """`loop(count)` makes `count` calls, at least one, and returns the last result.

    `form` surrounds the call: `list({})` consumes a generator, and `await {}` makes `loop` a coroutine.
    """
    namespace = _compile(_SAME, function, len(args), kwargs, form)
    loop: Callable[[int], Any] = namespace["bind"](function, *args, *kwargs.values())
    return loop


def fresh_arguments(
    function: Callable[..., Any], positional: int, keywords: Iterable[str], form: str = "{}"
) -> Callable[[list[Any]], Any]:
    """`loop(rows)` empties `rows`, with one call for each: positional values, then those of `keywords`."""
    loop: Callable[[list[Any]], Any] = _compile(_FRESH, function, positional, keywords, form)["loop"]
    return loop


def _compile(
    template: str, function: Callable[..., Any], positional: int, keywords: Iterable[str], form: str
) -> dict[str, Any]:
    passed = [f"a{index}" for index in range(positional)]
    for index, key in enumerate(keywords, positional):
        plain = key.isascii() and key.isidentifier() and not iskeyword(key) and key != "__debug__"
        passed.append(f"{key}=a{index}" if plain else f"**{{{key!r}: a{index}}}")
    names = [f"a{index}" for index in range(len(passed))]
    source = template.format(
        prefix="async " if "await " in form else "",
        names=", ".join(names),
        defaults=", ".join(f"{name}={name}" for name in names),
        call=form.replace("{}", f"function({', '.join(passed)})"),
    )
    namespace = {"__name__": __name__, "repeat": repeat, "function": function}
    exec(source, namespace)
    return namespace
