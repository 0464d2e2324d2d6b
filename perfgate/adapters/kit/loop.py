"""The loop that calls a Python function, written out for the shape of its arguments.

`function(*args, **kwargs)` costs more than many small functions do. So, like `timeit`, this compiles
`function(a0, a1, key=a2)`. Keep a loop for as long as its case: the interpreter specialises it.

`form` surrounds the call: `list({})` consumes a generator, and `await {}` makes the loop a coroutine.
Each of `before` is called ahead of every call, and must return None.
"""

from __future__ import annotations

from collections import deque
from itertools import islice, repeat
from keyword import iskeyword

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence
    from typing import Any

# Each result but the last is freed before the next call, as it would be by a caller that is done with it.
_SAME = """
def bind({names}):
    {prefix}def loop(count, function=function, {defaults}):
        for _ in repeat(None, count - 1):
            {call}
        return {call}
    return loop
"""
_FRESH = """
{prefix}def loop(rows, function=function):
    for [{names}] in islice(rows, len(rows) - 1):
        {call}
    [{names}] = rows[-1]
    return {call}
"""


def same_arguments(
    function: Callable[..., Any],
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    form: str = "{}",
    before: Sequence[Callable[[], None]] = (),
) -> Callable[[int], Any]:
    """`loop(count)` makes `count` calls, at least one, and returns the last result."""
    namespace = _compile(_SAME, function, len(args), kwargs, form, before)
    loop: Callable[[int], Any] = namespace["bind"](*args, *kwargs.values())
    return loop


def fresh_arguments(
    function: Callable[..., Any],
    positional: int,
    keywords: Iterable[str],
    form: str = "{}",
    before: Sequence[Callable[[], None]] = (),
) -> Callable[[list[Any]], Any]:
    """`loop(rows)` makes one call for each row: positional values, then those of `keywords`."""
    loop: Callable[[list[Any]], Any] = _compile(_FRESH, function, positional, keywords, form, before)["loop"]
    return loop


def _compile(
    template: str,
    function: Callable[..., Any],
    positional: int,
    keywords: Iterable[str],
    form: str,
    before: Sequence[Callable[[], None]],
) -> dict[str, Any]:
    passed = [f"a{index}" for index in range(positional)]
    for index, key in enumerate(keywords, positional):
        plain = key.isascii() and key.isidentifier() and not iskeyword(key) and key != "__debug__"
        passed.append(f"{key}=a{index}" if plain else f"**{{{key!r}: a{index}}}")
    names = [f"a{index}" for index in range(len(passed))]
    hooks = {f"before{index}": hook for index, hook in enumerate(before)}
    call = form.replace("{}", f"function({', '.join(passed)})")
    source = template.format(
        prefix="async " if "await " in form or "async " in form else "",
        names=", ".join(names),
        defaults=", ".join(f"{name}={name}" for name in names),
        call="".join(f"{name}() or " for name in hooks) + call,
    )
    tools = {"deque": deque, "islice": islice, "repeat": repeat}
    namespace = {"__name__": __name__, "function": function, **tools, **hooks}
    exec(source, namespace)
    return namespace
