"""Profile IDs: the runtime, system, architecture and processor on which absolute figures compare.

The host's name, the kernel's build and the momentary clock speed are no part of one.
"""

from __future__ import annotations

import os
import re
import sys


def profile_id(*parts: str) -> str:
    """Any texts as one valid ID: `cpython-3.11-linux-x86-64`."""
    return "-".join(re.findall(r"[a-z0-9]+(?:\.[a-z0-9]+)*", " ".join(parts).lower()))


def python_runtime() -> str:
    """`cpython-3.11`, with `t` for a free-threaded build and `d` for a debug one."""
    major, minor = sys.version_info[:2]
    return f"{sys.implementation.name}-{major}.{minor}{getattr(sys, 'abiflags', '')}"


def machine_profile(runtime: str) -> str:
    """The profile for absolute times of `runtime` here."""
    system = os.uname()
    return profile_id(runtime, system.sysname, system.machine, cpu_model())


def cpu_facts() -> dict[str, str]:
    """What Linux says about the first processor; nothing on other systems."""
    facts = {}
    try:
        with open("/proc/cpuinfo", encoding="utf-8", errors="replace") as lines:
            for line in lines:
                name, colon, value = line.partition(":")
                if not colon:
                    break
                facts[name.strip()] = value.strip()
    except OSError:
        pass
    return facts


def cpu_model() -> str:
    """The model's name and numbers: a hypervisor may give several generations one name."""
    if sys.platform == "darwin":
        import subprocess

        name = subprocess.getoutput("/usr/sbin/sysctl -n machdep.cpu.brand_string")
    else:
        facts = cpu_facts()
        keys = ("model name", "cpu", "cpu family", "model", "CPU implementer", "CPU part")
        name = " ".join(facts[key] for key in keys if key in facts)
    return re.sub(r"(?i)\((r|tm)\)|\b(cpu|processor)\b|@ *[\d.]+ *ghz", " ", name).strip() or "unknown-cpu"
