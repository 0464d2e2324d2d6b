"""Running git. Nothing here changes the user's working tree or index."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from perfgate.common.problems import PerfgateError, error

_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
"""Git sets these for its hooks. They would tie every folder, a submodule's too, to one repository."""


def git(where: Path, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
    """Git's output, without its last line end."""
    inherited = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    try:
        done = subprocess.run(
            ["git", *args],
            cwd=where,
            input=stdin,
            capture_output=True,
            env={**inherited, "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C", **(env or {})},
        )
    except (FileNotFoundError, PermissionError) as cause:  # the second if PATH has a folder that is closed
        if cause.filename != "git":
            raise error("git.failed", f"{cause.strerror}. Check the path.", str(where)) from None
        raise error("git.missing", "This needs git, which is not on PATH. Install it.") from None
    if done.returncode:
        command = next(word for word in args if word != "-c" and "=" not in word)
        raise error("git.failed", f"git {command} failed: {done.stderr.decode(errors='replace').strip()}")
    return os.fsdecode(done.stdout).removesuffix("\n")


def ask_git(where: Path, *args: str) -> str | None:
    """Git's answer, or None where there is no git, no repository or no answer."""
    try:
        return git(where, *args)
    except PerfgateError:
        return None
