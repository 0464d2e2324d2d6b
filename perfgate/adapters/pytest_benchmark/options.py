"""The project's pytest options stay, but for those that would stop, distort or litter a gate.

They are overridden after parsing, by the name that each is stored under, so it does not matter which
plugins are installed, or whether an option came from `addopts`, the environment or the arguments.
"""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Iterator
from importlib.util import source_hash
from pathlib import Path
from types import SimpleNamespace

import pytest
from _pytest.assertion import rewrite

_OVERRIDES: dict[str, object] = {
    # Benchmarks run, in this process, with nothing watching them.
    "benchmark_skip": False,
    "benchmark_disable": False,
    "benchmark_enable": True,
    "codspeed": False,
    "cov_source": [],
    "memray": False,
    "numprocesses": 0,
    "dist": "no",
    "distload": False,
    "tx": [],
    "looponfail": False,
    "forked": False,
    "usepdb": False,
    "trace": False,
    # No earlier run or failure narrows the selection, and no plugin reseeds the two sides differently.
    "maxfail": 0,
    "lf": False,
    "stepwise": False,
    "stepwise_skip": False,
    "testmon": False,
    "randomly_seed": 0,
    # Nothing is written into the project, or sent anywhere.
    "benchmark_json": None,
    "benchmark_save": None,
    "benchmark_autosave": None,
    "benchmark_compare": [],
    "benchmark_compare_fail": None,
    "xmlpath": None,
    "htmlpath": None,
    "report_log": None,
    "json_report": False,
    "log_file": os.devnull,
    "basetemp": None,
    "pastebin": None,
    # Failures are told in a line, by the adapter.
    "color": "no",
    "showlocals": False,
    "tbstyle": "short",
}


class Options:
    """A pytest plugin."""

    def __init__(self, work: Path) -> None:
        self._work = work
        self._overrides = {**_OVERRIDES, "benchmark_storage": f"file://{work / 'benchmarks'}"}
        os.environ.setdefault("HYPOTHESIS_STORAGE_DIRECTORY", str(work / "hypothesis"))
        # Assertions are rewritten in the project's files alone, and kept outside it whatever Python is told.
        pytest.Config._mark_plugins_for_rewrite = lambda *_: None  # type: ignore[method-assign]
        vars(rewrite).update(
            get_cache_dir=self._rewritten_directory,
            sys=SimpleNamespace(**{**vars(sys), "dont_write_bytecode": False}),
        )
        # In older versions of pytest-benchmark, merely parsing `--benchmark-json FILE` empties the file.
        self._open = argparse.FileType.__call__
        argparse.FileType.__call__ = lambda _, name: name  # type: ignore[method-assign, assignment, return-value]

    def arguments(self, *, explain: bool) -> list[str]:
        """What pytest must know before it parses. Rewriting assertions is slow, and only `explain`s them."""
        plain = [] if explain else ["--assert=plain"]
        return [*plain, "--capture=no", "-o", f"cache_dir={self._work / 'pytest-cache'}"]

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Iterator[None]:
        self._override(early_config.known_args_namespace)
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Iterator[None]:
        argparse.FileType.__call__ = self._open  # type: ignore[method-assign]
        self._override(config.option)
        yield

    def _override(self, options: argparse.Namespace) -> None:
        vars(options).update({name: value for name, value in self._overrides.items() if name in options})

    def _rewritten_directory(self, file_path: Path) -> Path:
        """By content, because older versions of pytest trust a file's size and second of modification."""
        return self._work / "rewritten" / source_hash(bytes(file_path) + b"\0" + file_path.read_bytes()).hex()
