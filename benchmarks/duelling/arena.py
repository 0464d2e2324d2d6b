"""A scratch git project, and the edits that the duel makes to it."""

import json
import random
import subprocess
from collections.abc import Iterable
from pathlib import Path

from benchmarks.duelling import workloads
from benchmarks.support import Timed, timed, tool

SOURCE = Path(workloads.__file__).read_text()
NAMES = [function.__name__ for function in workloads.ALL]
TOLERANCE = 2.5


def unchanged() -> str:
    return SOURCE


def harmless() -> str:
    """Unused functions and data of a random size, which move everything after them in memory."""
    unused = "".join(f"def unused_{n}(x):\n    return x + {n}\n\n\n" for n in range(random.randint(1, 30)))
    table = f"UNUSED = [str(n) * 3 for n in range({random.randint(1, 3000)})]\n"
    return SOURCE.replace("REPEATS = 20\n", f"REPEATS = 20\n{table}{unused}")


def slower() -> str:
    return SOURCE.replace("REPEATS = 20", "REPEATS = 21")


class Arena:
    def __init__(self, root: Path, files: dict[str, str]) -> None:
        self.root = root
        self.write({".gitignore": "reports/\nout/\n__pycache__/\n", **files})
        self.git("init", "-q", "-b", "main")
        self.commit()

    def write(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def git(self, *args: str) -> None:
        identity = ["-c", "user.name=duel", "-c", "user.email=duel@example.invalid"]
        subprocess.run(["git", *identity, *args], cwd=self.root, check=True)

    def commit(self) -> None:
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "edit")

    def gate(self, files: dict[str, str], *options: str) -> tuple[Timed, dict]:
        """Edit the working tree and run perfgate against main. The note makes each run a new change."""
        self.write({**files, "NOTE": str(random.random())})
        argv = [tool("perfgate"), "run", "--against", "main", "--tolerance", f"{TOLERANCE}%", *options]
        run = timed([*argv, "--output", "out/report.json"], self.root)
        if run.exit_status not in (0, 1, 4):
            raise RuntimeError(run.output)
        return run, json.loads((self.root / "out/report.json").read_bytes())


def suite(adapter: str, cases: Iterable[tuple[str, dict, dict]]) -> str:
    """A suite from each case's ID, input and expectations."""
    text = f"---\nformatVersion: 1\nsuiteId: duel\nadapter: {adapter}\n---\n"
    for name, given, expect in cases:
        case = json.dumps({"id": name, "input": given, "performance": {}})
        text += (
            f"\n## Test: {name}\n\n```yaml case\n{case}\n```\n\n```yaml expect\n{json.dumps(expect)}\n```\n"
        )
    return text
