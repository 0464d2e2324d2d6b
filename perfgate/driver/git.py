"""Running git. Nothing here changes the user's working tree or index."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from perfgate.common.problems import PerfgateError, error


def git(where: Path, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
    """Git's output, without its last line end."""
    try:
        done = subprocess.run(
            ["git", *args],
            cwd=where,
            input=stdin,
            capture_output=True,
            env={**os.environ, "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C", **(env or {})},
        )
    except FileNotFoundError:
        raise error("git.missing", "This needs git, which is not on PATH. Install it.") from None
    if done.returncode:
        raise error("git.failed", f"git {args[0]} failed: {done.stderr.decode(errors='replace').strip()}")
    return os.fsdecode(done.stdout).removesuffix("\n")


def ask_git(where: Path, *args: str) -> str | None:
    """Git's answer, or None where there is no git, no repository or no answer."""
    try:
        return git(where, *args)
    except PerfgateError:
        return None
