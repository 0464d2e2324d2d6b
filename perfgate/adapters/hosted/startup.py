"""Starting an adapter process that makes the same choices as its twin on the other side."""

from __future__ import annotations

import gc
import os
import random
import sys
from contextlib import contextmanager

from ..kit.channel import Channel
from ..kit.machine import machine_profile, python_runtime
from ..kit.replies import FORMAT_VERSION, description, implementation, scrub, time_metric

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from typing import NoReturn

    from ..kit.replies import Document

_MODES = ("--describe", "--discover", "--measure")
_CAPABILITIES = ("stream", "brief", "fixed-layout")
_HASH_SEED = "PYTHONHASHSEED"


class Worker:
    """One adapter process. `mode` is `--describe`, `--discover`, `--measure` or, for correctness, empty."""

    def __init__(self, name: str, argv: Sequence[str]) -> None:
        self.mode = argv[-1] if argv and argv[-1] in _MODES else ""
        self.args = list(argv[:-1] if self.mode else argv)
        if self.mode in ("", "--discover") and not os.environ.get(_HASH_SEED, "").isdigit():
            # Names and order that come from a set must be the same in every run.
            os.execve(sys.executable, [sys.executable, *sys.argv], {**os.environ, _HASH_SEED: "0"})
        self.stderr = os.dup(2)
        self._identity = implementation(name)
        self.channel = Channel(self._identity, _CAPABILITIES)

    def describe(self, metrics: Sequence[str], checks: str) -> None:
        """The first metric is the primary one."""
        times = [time_metric(metric, primary=metric == metrics[0]) for metric in metrics]
        profiles = [machine_profile(python_runtime())]
        self.channel.send(
            description(
                self._identity, _CAPABILITIES, profiles, times, seedVariables=[_HASH_SEED], checks=checks
            )
        )

    def discovered(self, cases: Iterable[Document], sources: Iterable[str]) -> None:
        self.channel.send(
            {
                "formatVersion": FORMAT_VERSION,
                "implementation": self._identity,
                "cases": list(cases),
                "benchmarkSources": sorted(set(sources)),
            }
        )

    def refuse(self, message: str) -> NoReturn:
        """End without a reply. The driver shows the message."""
        self.channel.log(scrub(message))
        os._exit(2)

    def require(self, module: str, packages: str) -> None:
        try:
            __import__(module)
        except ImportError as error:
            self.refuse(
                f"{sys.executable} cannot import {module} ({error}).\n"
                f"Install {packages} there, or set this adapter's `python` to the interpreter that has it."
            )


@contextmanager
def own_garbage() -> Iterator[None]:
    """Inside, the collector visits only new objects: a case does not pay for the heap that others left."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


def seed_random(text: str) -> None:
    """Give both sides the same random inputs, where a benchmark draws them from a global generator."""
    random.seed(text)
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed(random.getrandbits(32))
