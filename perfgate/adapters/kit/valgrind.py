"""Counting instructions with Valgrind's Callgrind, which no neighbour can disturb.

The count depends on the exact build of the runtime, on the C library, and on the instruction set that
Valgrind offers, from which libraries choose their routines. The profile's ID names all three.
"""

from __future__ import annotations

import os
import sys

from .machine import cpu_facts, profile_id
from .replies import CaseError

METRIC = "run.instructions"
MISSING = f"{METRIC} needs Valgrind on Linux, and there is no valgrind on PATH. Install it."

_X86_LEVELS = ("avx2", "avx", "sse4_2", "ssse3", "sse2")
"""Valgrind hides the real processor behind one of a few fixed models."""
_EVEN_ROUTINES = (
    # `rep movsb` counts as an instruction a byte, and addresses decide whether `memcpy` uses it.
    "glibc.cpu.x86_rep_movsb_threshold=0x7fffffff",
    "glibc.cpu.x86_rep_stosb_threshold=0x7fffffff",
    # The AVX2 string routines take a long way round near a page's end. Arithmetic is not affected.
    "glibc.cpu.hwcaps=-AVX_Fast_Unaligned_Load",
)


def program() -> str | None:
    paths = (os.path.join(directory, "valgrind") for directory in os.get_exec_path())
    found = (os.path.abspath(path) for path in paths if os.access(path, os.X_OK))
    return next(found, None) if sys.platform == "linux" else None


def profile(runtime: str) -> str:
    facts = cpu_facts()
    flags = facts.get("flags", "").split()
    features = next((level for level in _X86_LEVELS if level in flags), checksum(facts.get("Features", "")))
    try:
        libc = os.confstr("CS_GNU_LIBC_VERSION") or "libc"
    except (ValueError, OSError):
        libc = "libc"
    return profile_id("valgrind", runtime, libc, os.uname().machine, features)


def checksum(text: str) -> str:
    from binascii import crc32

    return f"{crc32(text.encode()):08x}"


def command(directory: str, *options: str) -> list[str]:
    """What goes before a program's arguments. Counts and Valgrind's messages go to `directory`."""
    if not (valgrind := program()):
        raise CaseError(MISSING)
    directory = directory.replace("%", "%%")
    files = f"--callgrind-out-file={directory}/counts.%p", f"--log-file={directory}/log.%p"
    return [valgrind, "--command-line-only=yes", "--tool=callgrind", "-q", "--vgdb=no", *files, *options]


def environment(env: dict[str, str], *tunables: str) -> dict[str, str]:
    """`env`, less what would make a count vary. Its own settings come last, so they win."""
    settings = filter(None, [*_EVEN_ROUTINES, *tunables, env.get("GLIBC_TUNABLES")])
    return {"PYTHONHASHSEED": "0", **env, "GLIBC_TUNABLES": ":".join(settings)}


def total(directory: str) -> int:
    """Of every dump of every process."""
    paths = [os.path.join(directory, name) for name in os.listdir(directory) if name.startswith("counts.")]
    return sum(map(_count, filter(os.path.getsize, paths)))


def own_dump(directory: str, number: int) -> int | None:
    """The count in this process's dump of that number, from 1, if it has been written."""
    path = os.path.join(directory, f"counts.{os.getpid()}.{number}")
    return _count(path) if os.path.exists(path) else None


def _count(path: str) -> int:
    with open(path, "rb", buffering=0) as dump:
        dump.seek(max(os.path.getsize(path) - 100, 0))
        _, found, count = dump.read(100).rpartition(b"\ntotals: ")
    if not found:
        raise CaseError("Valgrind left a count unfinished; is the disk full, or a child still running?")
    return int(count)


def messages(directory: str) -> str:
    """What Valgrind itself had to say, for a failure's detail."""
    lines = []
    for name in sorted(name for name in os.listdir(directory) if name.startswith("log.")):
        with open(os.path.join(directory, name), encoding="utf-8", errors="replace") as log:
            lines += [line.split("== ", 1)[-1].strip() for line in log]
    return "".join(f"\n{line}" for line in lines[:8] if line)
