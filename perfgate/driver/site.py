"""One side of a run: a checkout, its builds, and how each adapter is started in it."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from perfgate.common.problems import did_you_mean, error
from perfgate.common.record import digest, sha256
from perfgate.corpus.settings import AdapterConfig, Config, Limits
from perfgate.driver.adapter import Adapter
from perfgate.driver.builtins import BUILTINS, Builtin
from perfgate.driver.checkout import Checkout
from perfgate.driver.files import cache_dir
from perfgate.driver.levelling import levelled
from perfgate.driver.process import Guard, Process
from perfgate.driver.reaper import marked
from perfgate.driver.tree import Tree, in_environment
from perfgate.protocol.replies import Breach

_LAUNCHER = Path(__file__).resolve().parent.parent / "adapters" / "launch.py"
_BUILD_SECONDS = 3600


def adapter_config(config: Config, name: str) -> tuple[AdapterConfig, Builtin | None]:
    settings = config.adapters.get(name, AdapterConfig())
    if settings.command:
        return settings, None
    if (builtin := BUILTINS.get(settings.use or name)) is None:
        hint = did_you_mean(name, {*config.adapters, *BUILTINS})
        raise error("adapter.unknown", f'No adapter is called "{name}". {hint}')
    return settings, builtin


def discovers(config: Config, name: str) -> bool:
    settings, builtin = adapter_config(config, name)
    return bool(builtin and builtin.discovers) if settings.discover is None else settings.discover


def build_recipe(config: Config, names: Iterable[str]) -> str:
    """A digest of what these adapters' builds depend on besides the source; empty if none builds."""
    configs = (adapter_config(config, name) for name in sorted(names))
    if not (
        built := [settings for settings, builtin in configs if settings.build or (builtin and builtin.builds)]
    ):
        return ""
    # Installing or upgrading a toolchain touches a folder on PATH.
    folders = filter(os.path.isdir, os.get_exec_path())  # Path.is_dir raises for a closed one.
    tools = [(folder, Path(folder).stat().st_mtime_ns) for folder in folders]
    flags = sorted(
        each for each in os.environ.items() if each[0].endswith("FLAGS") or each[0] in ("CC", "CXX")
    )
    return digest([built, ascii((tools, flags))])


def _of_a_side(variable: str, settings: AdapterConfig) -> bool:
    """Whether a variable may name one side's files, where the other side is given its own."""
    own = ("PWD", "PERFGATE_WORK", "PERFGATE_PYTHON")
    return variable.endswith("PATH") or variable in settings.env or variable in own


def _ambient_python() -> str:
    """perfgate's own interpreter, unless it is a private one behind a link (pipx, uv, the action)."""
    own, command = Path(sys.executable).parent, shutil.which("perfgate")
    private = command and Path(command).parent.resolve() != own.resolve() == Path(command).resolve().parent
    return (private and shutil.which("python3")) or sys.executable


@dataclass
class Site:
    side: str
    checkout: Checkout
    working: Tree
    """The user's own tree, which configured paths were written for."""
    config: Config
    limits: Limits
    mark: str
    """See `reaping`."""
    adapters: dict[str, Adapter] = field(default_factory=dict)
    artifacts: dict[str, str] = field(default_factory=dict)

    @property
    def tree(self) -> Tree:
        return self.checkout.tree

    def adapter(self, name: str, *, build: bool = True) -> Adapter:
        """The adapter, ready to run: the first call builds it."""
        if name not in self.adapters:
            settings, builtin = adapter_config(self.config, name)
            if build and settings.build:
                self._build(name, self._redirected(settings.build), self._environment(name, settings))
            env = self._environment(name, settings)  # the build may have made the interpreter
            argv = self._redirected((*settings.command, *settings.args))
            if builtin:
                python = env["PERFGATE_PYTHON"] if builtin.in_project else sys.executable
                argv = [python, str(_LAUNCHER), builtin.module, *argv]
            if build and builtin and builtin.builds:
                self._build(name, [*argv, "--build"], env)
            artifacts = self._hash(settings.artifacts)
            self.artifacts |= artifacts
            code = digest([self.tree.digest, artifacts])
            paths = {variable: value for variable, value in env.items() if _of_a_side(variable, settings)}
            trees = {tree.top: tree.prefix for tree in (self.working, self.tree)}
            level = partial(levelled, paths, {Path(env["PERFGATE_WORK"]): "", **trees}, self.working.top.name)
            self.adapters[name] = Adapter(
                name, self.side, argv, self.tree.root, env, self.limits, code=code, levelled=level
            )
        return self.adapters[name]

    def _build(self, name: str, argv: Sequence[str], env: dict[str, str]) -> None:
        def build() -> None:
            log = ""
            try:
                with Process(argv, self.tree.root, env, merged=True) as process:
                    try:
                        process.finish(b"", (), Guard(_BUILD_SECONDS))
                    finally:
                        log = process.log_tail()
            except Breach as breach:
                command = "its own build" if argv[-1] == "--build" else shlex.join(argv)
                message = f'The {self.side} does not build for adapter "{name}" ({command}). {breach.message}'
                message += f"\nThe end of its output:\n{log}" if log else ""
                raise Breach(f"{self.side}.build", message, interrupted=breach.interrupted) from None

        self.checkout.once(ascii((name, argv)), build)

    def _hash(self, patterns: Sequence[str]) -> dict[str, str]:
        hashes: dict[str, str] = {}
        for pattern in patterns:
            exact = self.tree.root / pattern
            matches = (
                [exact] if exact.exists() or Path(pattern).is_absolute() else self.tree.root.glob(pattern)
            )
            files = [file for match in matches for file in (match, *match.rglob("*")) if file.is_file()]
            if not files:
                message = f'The {self.side} has no artifact "{pattern}". Check `artifacts` and `build`.'
                raise Breach(f"{self.side}.artifact", message)
            hashes |= {os.path.relpath(file, self.tree.root): sha256(file.read_bytes()) for file in files}
        return hashes

    def _environment(self, name: str, settings: AdapterConfig) -> dict[str, str]:
        cache = cache_dir()
        home = self.checkout.home or cache / "work" / sha256(os.fsencode(self.tree.root))[:20]
        work = home / f"work-{sha256(name.encode())[:8]}"
        work.mkdir(parents=True, exist_ok=True)
        env = {**os.environ, **settings.env}
        for variable, value in env.items():
            if _of_a_side(variable, settings):
                env[variable] = os.pathsep.join(self._redirected(value.split(os.pathsep)))
        return env | {
            "PWD": str(self.tree.root),
            "PERFGATE_CACHE": str(cache),
            "PERFGATE_WORK": str(work),
            "PERFGATE_PYTHON": self._python(settings),
            **marked(self.mark),
        }

    def _python(self, settings: AdapterConfig) -> str:
        """The configured interpreter, else the project's own, else the active one, else the ambient one."""
        configured = (settings.base_python if self.side == "base" else None) or settings.python
        if configured and "/" not in configured:
            return shutil.which(configured) or configured
        names = (
            [str(Path(configured).expanduser())] if configured else [".venv/bin/python", "venv/bin/python"]
        )
        candidates = [root / name for root in (self.tree.root, self.working.root) for name in names]
        if not configured and (active := os.environ.get("VIRTUAL_ENV")):
            candidates.append(Path(active, "bin", "python"))
        return next((str(path) for path in candidates if path.exists()), configured or _ambient_python())

    def _redirected(self, words: Iterable[str]) -> list[str]:
        """Paths into the user's tree lead to this side's files, and to the user's installed dependencies."""
        if self.tree.root == self.working.root:
            return list(words)
        return [self._redirect(word) for word in words]

    def _redirect(self, word: str) -> str:
        if "/" not in word or len(word) > 1000 or "\0" in word:
            return word
        theirs = Path(os.path.normpath(self.working.root / word))
        if not theirs.is_relative_to(self.working.top) or not os.path.lexists(theirs):
            return word
        mine = Path(os.path.normpath(self.tree.root / os.path.relpath(theirs, self.working.root)))
        if in_environment(theirs, self.working.top) and not mine.exists():
            return str(theirs)
        return str(mine) if Path(word).is_absolute() else word
