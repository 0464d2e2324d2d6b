"""Faults around the driver: kills, full disks, closed folders, rival gates and odd places.

    python -m benchmarks.faults [--kills 200] [--only KIND…] [--python /usr/bin/python3]

Each fault strikes a project whose change either passes or fails, and which has a build and an archive.
It is survived if the exit status is 2, a signal or the true verdict; every earlier report is intact and
every new one replays; no process is left; and the next run gives the true verdict and leaves no litter.
Run by root, the gates run as `nobody`, who must be able to start `--python`.
"""

import argparse
import json
import os
import pwd
import random
import resource
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from benchmarks.support import print_table
from perfgate.driver import archive
from tests.support import REPOSITORY, Workspace

RUN = ("run", "--against", "HEAD", "--tolerance", "900%")
BUILD = """
# As make would, a checkout takes an output that exists for a finished one.
[ -e code.json ] && [ ! -e .git ] && exit
printf '{' > code.json
[ -e .git ] || [ -z "$STALL" ] || { touch "$STALL"; sleep 100; }
sleep 0.05
cat source.json > code.json
"""
Fault = Callable[["Scene"], None]


class Scene(Workspace):
    """A project, a home and a temporary folder, and the checks that follow every fault."""

    def __init__(self, top: Path, name: str = "my projéct", python: str = sys.executable, user: str = ""):
        super().__init__(top / name)
        self.top, self.python, self.user = top, python, user
        self.home, self.reports, self.cache = top / "home", self.root / "reports", top / "home/.cache"
        for folder in (self.cache, self.reports, top / "tmp"):
            folder.mkdir(parents=True)
        self.env = {"HOME": str(self.home), "TMPDIR": str(top / "tmp"), "PATH": os.defpath, "SCENE": str(top)}
        self.known: dict[Path, bytes] = {}
        self.write("adapter.py", (REPOSITORY / "tests/fakes/adapter.py").read_bytes())
        self.write("build.sh", BUILD)
        self.write(".gitignore", "code.json\n")
        self.configure(python, "-S", "adapter.py")
        self.suite(({"id": "a", "input": {}, "performance": {}}, {"value": 1}))
        self.change(slower=False)
        self.commit()

    def configure(self, *command: str) -> None:
        build = 'build = ["/bin/sh", "build.sh"]'
        self.write("perfgate.toml", f"[adapters.fake]\ncommand = {json.dumps(command)}\n{build}\n")

    def git(self, *args: str) -> str:
        settings = ("user.name=test", "user.email=test@example.invalid", "safe.directory=*")
        return super().git(*(word for each in settings for word in ("-c", each)), *args)

    def change(self, *, slower: bool) -> None:
        self.verdict = int(slower)
        self.write("source.json", json.dumps({"costs": {"s/a": 10_000 if slower else 100}}))

    def hand_over(self) -> None:
        if self.user:
            subprocess.run(["chown", "-hR", self.user, self.top], check=True)

    def start(self, *args: str, env: Mapping[str, str | None] = {}, **options: Any) -> subprocess.Popen:
        if self.user:
            options |= {"user": self.user, "group": pwd.getpwnam(self.user).pw_gid, "extra_groups": ()}
        return subprocess.Popen(
            [self.python, "-m", "perfgate", *(args or RUN)],
            env={name: value for name, value in {**self.env, **env}.items() if value is not None},
            start_new_session=True,
            **{"cwd": self.root, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, **options},
        )

    def finish(self, gate: subprocess.Popen, *allowed: int, saying: str = "") -> None:
        said = (gate.communicate(timeout=120)[0] or b"").decode(errors="replace")
        assert gate.returncode in (allowed or [self.verdict]), f"exit status {gate.returncode}: {said}"
        assert saying in said and "error[internal]" not in said, said

    def works(self, *args: str, **options: Any) -> None:
        before = len(archive.archived(self.reports))
        self.finish(self.start(*args, **options))
        assert len(archive.archived(self.reports)) == before + 1
        self.check()

    def processes(self) -> list[psutil.Process]:
        found = psutil.process_iter(["environ"])
        return [each for each in found if (each.info["environ"] or {}).get("SCENE") == str(self.top)]

    def check(self) -> None:
        wait_until(lambda: not self.processes(), "processes are left")
        assert all(path.read_bytes() == data for path, data in self.known.items())
        for path in set(archive.archived(self.reports)) - set(self.known):
            if archive.load(path).receipt:
                archive.load_evidence(path)
            self.known[path] = path.read_bytes()

    def recovers(self) -> None:
        """Unfinished files are made an hour old first, because a young one may be a live writer's."""
        self.check()
        for path in self.reports.glob(".partial*"):
            os.utime(path, (time.time() - 3600,) * 2)
        self.works()
        litter = [path for name in (".partial*", "*.holder", "index*") for path in self.top.rglob(name)]
        litter = [path for path in litter if ".git" not in path.parts]
        assert not litter and set(self.reports.iterdir()) == set(self.known), litter
        assert {path.name[:9] for path in (self.top / "tmp").iterdir()} <= {"perfgate-"}

    def cool(self) -> None:
        shutil.rmtree(self.cache / "perfgate", ignore_errors=True)


def wait_until(condition: Callable[[], object], complaint: str) -> None:
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, complaint
        time.sleep(0.01)


def killed(number: int, rng: random.Random, scene: Scene) -> None:
    """Signals go to the driver alone or, as from a terminal, to its group."""
    if rng.random() < 0.7:
        scene.cool()
    gate = scene.start()
    wait_until(lambda: len(psutil.Process(gate.pid).children()) or gate.poll() is not None, "no start")
    with suppress(subprocess.TimeoutExpired):
        gate.wait(rng.uniform(0, scene.seconds))
    if gate.poll() is None:
        rng.choice([os.kill, os.killpg])(gate.pid, number)
    scene.finish(gate, 2, -number, scene.verdict)
    scene.struck = gate.returncode != scene.verdict


def small_files(size: int) -> dict[str, Any]:
    """Options for `Scene.start`. Python would keep the bytecode that the limit cuts short, and trust it."""
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (size, size))
    return {"preexec_fn": limit, "env": {"PYTHONDONTWRITEBYTECODE": "1"}}


@contextmanager
def small_disk(scene: Scene, folder: Path, free_kib: int) -> Iterator[dict[str, Any]]:
    """The folder's files on a tmpfs with so much room. Who may not mount one gets a limit on file size."""
    kept = folder.rename(scene.top / "kept")
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", folder]
    mounted = os.getuid() == 0 and subprocess.run(mount, capture_output=True).returncode == 0
    try:
        shutil.copytree(kept, folder, dirs_exist_ok=True)
        scene.hand_over()
        if mounted:
            (folder / "filler").write_bytes(bytes(shutil.disk_usage(folder).free - (free_kib << 10)))
        yield {} if mounted else small_files(free_kib << 10)
        scene.check()
        (folder / "filler").unlink(missing_ok=True)
        shutil.rmtree(kept)
        shutil.copytree(folder, kept)
    finally:
        if mounted:
            subprocess.run(["umount", "-l", folder], check=True)
        shutil.rmtree(folder)
        kept.rename(folder)
        scene.hand_over()


def full_disk(place: str, free_kib: int, scene: Scene) -> None:
    scene.cool()
    with small_disk(scene, getattr(scene, place), free_kib) as options:
        scene.finish(scene.start(**options), 2, *[scene.verdict] * bool(free_kib))


def broken_output(kind: str, arguments: tuple[str, ...], scene: Scene) -> None:
    """Both streams at once, as in a CI log."""
    reading, writing = os.pipe()
    os.close(reading)
    with small_disk(scene, scene.top / "tmp", 0) as limit, (scene.top / "tmp/log").open("wb") as log:
        options = {
            "full": {"stdout": log, **limit},
            "unread": {"stdout": writing},
            "closed": {"preexec_fn": partial(os.closerange, 1, 3)},
        }[kind]
        true = {RUN: scene.verdict, ("list",): 0}.get(arguments, 2)
        scene.finish(scene.start(*arguments, **options), 2, -signal.SIGPIPE, true)
    os.close(writing)
    (scene.top / "tmp/log").unlink()


def read_only(place: str, complaint: str, env: dict[str, str], scene: Scene) -> None:
    folder = getattr(scene, place)
    shutil.rmtree(scene.cache)
    if place == "cache":
        folder.mkdir()
    folder.chmod(0o555)
    try:
        gate = scene.start(env={name: str(folder) for name in env})
        scene.finish(gate, 2 if complaint else scene.verdict, saying=complaint)
    finally:
        folder.chmod(0o755)
        scene.cache.mkdir(exist_ok=True)
        scene.hand_over()


def at_once(count: int, scene: Scene) -> None:
    scene.cool()
    before = len(archive.archived(scene.reports))
    for gate in [scene.start() for _ in range(count)]:
        scene.finish(gate)
    assert len(archive.archived(scene.reports)) == before + count


def without_git(scene: Scene) -> None:
    """PATH also has a folder that this user may not enter."""
    tools, closed = scene.top / "tools", scene.top / "closed"
    tools.mkdir()
    closed.mkdir(mode=0)
    for name in ("cat", "sleep"):
        (tools / name).symlink_to(shutil.which(name, path=os.defpath) or name)
    env = {"PATH": f"{closed}/bin:{tools}"}
    scene.finish(scene.start(env=env), 2, saying="git.missing")
    scene.change(slower=False)
    shutil.copytree(scene.root, scene.top / "old", ignore=shutil.ignore_patterns(".git", "code.json"))
    scene.change(slower=True)
    scene.works("run", "--against", "../old", env=env)


def odd_names(name: str, scene: Scene) -> None:
    """In a tracked file, an untracked one, a benchmark's data, a suite and the branch."""
    (scene.root / "corpus/s.md").rename(scene.root / f"corpus/{name}.md")
    scene.change(slower=False)
    scene.write(f"{name}/{name}", "tracked")
    scene.commit()
    scene.git("checkout", "-qb", "".join(name.split()))
    scene.write(f"{name}.txt", "untracked")
    scene.write(f"corpus/{name}.txt", "data")
    scene.change(slower=True)
    scene.hand_over()
    if "\udce9" in name:  # a report names its suites, so it may refuse this one
        scene.finish(scene.start(), 2, scene.verdict)
        (scene.root / f"corpus/{name}.md").rename(scene.root / "corpus/s.md")


def built_ins(scene: Scene) -> None:
    scene.write("lib.py", "def total():\n    return sum(range(1000))\n")
    for adapter, given in ("python", {"call": "lib:total"}), ("command", {"argv": ["cat", "lib.py"]}):
        scene.suite({"id": "a", "input": given, "performance": {}}, adapter=adapter, suite_id=adapter)
    scene.change(slower=False)
    scene.commit()
    scene.hand_over()
    scene.works(env={"HOME": str(Path(os.devnull, "missing"))})


def faults(kills: int, rng: random.Random) -> dict[str, list[Fault]]:
    signals = [signal.SIGKILL, signal.SIGINT, signal.SIGKILL, signal.SIGTERM]
    commands = RUN, ("list",), ("run", "--case", "absent")
    return {
        "kill": [partial(killed, signals[number % 4], rng) for number in range(kills)],
        "full-disk": [partial(full_disk, "reports", free) for free in (0, 4)]
        + [partial(full_disk, "cache", free) for free in range(0, 48, 4)],
        "output": [
            partial(broken_output, kind, command)
            for kind in ("full", "unread", "closed")
            for command in commands
        ],
        "read-only": [
            partial(read_only, "reports", "file.unwritable", {}),
            partial(read_only, "home", "", {}),
            partial(read_only, "cache", "", {}),
            partial(read_only, "cache", "cache.unwritable", {"PERFGATE_CACHE": ""}),
        ],
        "no-home": [partial(Scene.works, env={"HOME": str(Path(os.devnull, "missing"))}), built_ins],
        "8-at-once": [partial(at_once, 8)] * 3,
        "no-git": [without_git],
        "names": [partial(odd_names, "é ü 日本"), partial(odd_names, "caf\udce9")],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=faults(0, random.Random()))
    parser.add_argument("--python", default=sys.executable, help="of the same minor version as this one")
    options, rows = parser.parse_args(), []
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job's gates would ignore it.
    rng, user = random.Random(options.seed), "nobody" * (os.getuid() == 0)
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch).chmod(0o755)
        shutil.copytree(REPOSITORY / "perfgate", Path(scratch, "library/perfgate"))
        for kind, trials in faults(options.kills, rng).items():
            if options.only and kind not in options.only:
                continue
            tried = survived = 0
            for number, fault in enumerate(trials):
                if number == 0 or kind != "kill":
                    name = "caf\udce9" if kind == "names" and number else "my projéct"
                    scene = Scene(Path(scratch, f"{kind}-{number}"), name, options.python, user)
                    scene.env["PYTHONPATH"] = f"{scratch}/library:{sysconfig.get_path('purelib')}"
                    scene.hand_over()
                    began = time.monotonic()
                    scene.works()
                    scene.seconds = (time.monotonic() - began) * 0.7
                scene.change(slower=rng.random() < 0.5)
                tried += 1
                try:
                    fault(scene)
                    while kind == "kill" and not scene.struck:  # the run ended first
                        fault(scene)
                    scene.recovers()
                    survived += 1
                except (AssertionError, subprocess.TimeoutExpired):
                    print(f"{kind} {number}: {traceback.format_exc(-2)}", file=sys.stderr)
            rows.append((kind, tried, survived))
    print_table(("Fault", "Tried", "Survived"), rows)
    sys.exit(any(tried != survived for _, tried, survived in rows))


if __name__ == "__main__":
    main()
