"""What a case's input names: a file to run, its arguments, its input and its environment."""

from __future__ import annotations

import os

from ..kit.inputs import fields, refuse_directives
from ..kit.project import python_path
from ..kit.replies import CaseError
from ..kit.values import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..kit.replies import Document

_NAMED = os.environ.get("PWD", "")
ROOT = _NAMED if os.path.isabs(_NAMED) and os.path.realpath(_NAMED) == os.getcwd() else os.getcwd()
"""As the driver spelt it, which for a count is through a link of the same length on both sides."""

_INPUT: dict[str, tuple[type, ...]] = {
    "argv": (list,),
    "stdin": (str, dict),
    "env": (dict,),
    "cwd": (str,),
    "prepare": (list,),
}


class Program:
    def __init__(self, argv: list[str], env: dict[str, str], cwd: str = ROOT, stdin: bytes = b"") -> None:
        self.argv, self.env, self.cwd, self.stdin = argv, env, cwd, stdin
        self.prepare: Program | None = None
        self.quiet = False
        """Its last run printed so little that a pipe holds it all."""
        self._file = ""

    @property
    def file(self) -> str:
        """Looked up when first needed, since `prepare` may be what makes it."""
        name = self.argv[0]
        directories = [""] if os.sep in name else self.env.get("PATH", os.defpath).split(os.pathsep)
        for directory in [] if self._file else directories:
            path = os.path.join(self.cwd, directory, name)
            if os.path.isfile(path) and (os.sep in name or os.access(path, os.X_OK)):
                folder, file = os.path.split(path)
                # `..` after a link, as `ROOT` may be, is not the folder that precedes it in the text.
                resolve = os.path.realpath if os.pardir in folder.split(os.sep) else os.path.abspath
                self._file = os.path.join(resolve(folder), file)
                break
        if not self._file:
            hint = "; argv is a list with one item for each argument, and no shell splits it" * (" " in name)
            raise CaseError(f'cannot find the program "{name}"{hint}')
        return self._file


def read_program(case: Document) -> Program:
    refuse_directives(case)
    given = fields(case.get("input"), "input", _INPUT)
    cwd = os.path.join(ROOT, given.get("cwd", ""))
    if not os.path.isdir(cwd):
        raise CaseError(f'input.cwd "{given["cwd"]}" is not a directory of the project')
    env = _environment(given.get("env", {}))
    env["PWD"] = os.path.normpath(cwd)
    stdin = decode(given.get("stdin", ""))
    if not isinstance(stdin, (str, bytes)):
        raise CaseError("input.stdin must be a text or bytes")
    program = Program(_words(given, "argv"), env, cwd, stdin.encode() if isinstance(stdin, str) else stdin)
    if "prepare" in given:
        program.prepare = Program(_words(given, "prepare"), env, cwd)
    return program


def _words(given: Document, field: str) -> list[str]:
    if not given[field]:
        raise CaseError(f"input.{field} is empty; it needs at least a program")
    return [_word(item, f"input.{field}[{index}]") for index, item in enumerate(given[field])]


def _word(wire: Any, place: str) -> str:
    """An integer has one spelling. A float or a boolean has lost the one that its author typed."""
    value = decode(wire)
    if type(value) not in (str, int, bytes):
        raise CaseError(f"{place} must be a text; put it in quotes")
    word = os.fsdecode(value) if isinstance(value, bytes) else str(value)
    if "\0" in word:
        raise CaseError(f"{place} holds a NUL character, which no program can be given")
    return word


def _environment(changes: Document) -> dict[str, str]:
    env = dict(os.environ)
    scripts = os.path.dirname(env.get("PERFGATE_PYTHON", ""))
    if os.path.isfile(os.path.join(scripts, os.pardir, "pyvenv.cfg")) and scripts:
        env["PATH"] = scripts + os.pathsep + env.get("PATH", os.defpath)
    for name, value in changes.items():
        if not name or "=" in name or "\0" in name:
            raise CaseError(f'input.env cannot set a variable named "{name}"')
        if value is None:
            env.pop(name, None)
        else:
            env[name] = _word(value, f"input.env.{name}")
    env["PYTHONPATH"] = python_path(ROOT, env.get("PYTHONPATH"))
    return env
