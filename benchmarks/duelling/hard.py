"""Slowdowns that gates tend to miss, each about 5%, and a native rebuild that must stay green."""

import random
from collections.abc import Callable
from typing import NamedTuple

from benchmarks.duelling.arena import suite


class Hard(NamedTuple):
    name: str
    files: dict[str, str]
    edit: Callable[[], dict[str, str]]
    slower: bool = True


def _python(name: str, base: str, head: str) -> Hard:
    files = {"lib.py": base, "corpus/duel.md": suite("python", [("f", {"call": "lib:f"}, {"value": 1})])}
    return Hard(name, files, lambda: {"lib.py": head})


def _rare(extra: int) -> str:
    return f"""
calls = 0
def f():
    global calls
    calls += 1
    for _ in range(20 + {extra} * (calls % 50 == 0)):
        sum(n * n for n in range(600))
    return 1
"""


def _tiny(steps: int) -> str:
    """By `timeit`, six steps take 50.6 ns and seven 53.2 ns on the machine of docs/figures.md."""
    return "def f(x=1):\n" + "    y = x\n" * steps + "    return x\n"


def _program(steps: int, padding: str = "") -> dict[str, str]:
    source = f"""
#include <stdio.h>
{padding}
static unsigned table[1 << 14];
int main(void) {{
    unsigned x = 1;
    for (long i = 0; i < {steps}L; i++) {{
        x = x * 1664525u + 1013904223u;
        table[x >> 18] += x & 256 ? x : 1;
        x ^= table[i & 1023] >> 31;
    }}
    return puts(x ? "done" : "zero") < 0;
}}
"""
    return {"main.c": source}


def _native(name: str, steps: int, edit: Callable[[], dict[str, str]], slower: bool = True) -> Hard:
    build = '["sh", "-c", "mkdir -p out && cc -O2 -o out/main main.c"]'
    files = {
        "perfgate.toml": f'[adapters.command]\nbuild = {build}\nartifacts = ["out/main"]\n',
        "corpus/duel.md": suite("command", [("main", {"argv": ["out/main"]}, {"stdout": "done\n"})]),
    }
    return Hard(name, files | _program(steps), edit, slower)


def _unused_functions() -> str:
    return "".join(
        f"int unused_{n}(int x) {{ return x * {n} + 1; }}\n" for n in range(random.randint(1, 200))
    )


_SHORT, _LONG = 20_000_000, 600_000_000

HARD = (
    _python("paid on every 50th call", _rare(0), _rare(50)),
    _python("a function of about 50 ns", _tiny(6), _tiny(7)),
    _native("a command of about 1 s", _LONG, lambda: _program(_LONG * 21 // 20)),
    _native("a recompiled C program", _SHORT, lambda: _program(_SHORT * 21 // 20, _unused_functions())),
    _native("its harmless rebuild", _SHORT, lambda: _program(_SHORT, _unused_functions()), slower=False),
)
