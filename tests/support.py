"""A scratch project that tests drive as a user would."""

import json
import os
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

REPOSITORY = Path(__file__).resolve().parent.parent
PERFGATE = [sys.executable, "-m", "perfgate"]


class Workspace:
    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())
        return path

    def suite(self, *cases, adapter="fake", suite_id="s"):
        """Write `corpus/SUITE_ID.md`. A case is a `case` mapping, or a (`case`, `expect`) pair of them."""
        text = f"---\nformatVersion: 1\nsuiteId: {suite_id}\nadapter: {adapter}\n---\n"
        for number, case in enumerate(cases):
            text += f"\n## Test: Case {number}\n"
            blocks = case if isinstance(case, tuple) else (case,)
            for kind, block in zip(("case", "expect"), blocks, strict=False):
                text += f"\n```yaml {kind}\n{json.dumps(block)}\n```\n"
        return self.write(f"corpus/{suite_id}.md", text)

    def perfgate(self, *args, env=None, timeout=120):
        """Run the real command line. No outcome may be a traceback of perfgate's own."""
        done = subprocess.run(
            [*PERFGATE, *map(str, args)],
            cwd=self.root,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
        )
        done.output = done.stdout + done.stderr
        assert "error[internal]" not in done.output, done.output
        return done

    def run(self, *args, env=None):
        """`perfgate run`, with the report's JSON as `.report` (None if there is none)."""
        output = self.root.with_name(self.root.name + "-report.json")
        output.unlink(missing_ok=True)
        done = self.perfgate("run", "--output", output, *args, env=env)
        done.report_path = output
        done.report = json.loads(output.read_bytes()) if output.exists() else None
        return done

    def git(self, *args):
        return subprocess.check_output(["git", *args], cwd=self.root, encoding="utf-8").strip()

    def commit(self, message="change"):
        if not (self.root / ".git").exists():
            self.git("init", "-q", "-b", "main")
            (self.root / ".git/info/exclude").write_text("reports/\n__pycache__/\n")
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")
