"""The tutorial is typed into a shell. Each `text` block abridges the output of the `sh` block before it."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support import REPOSITORY


def test_every_command_of_the_tutorial_does_what_it_says(project):
    text = (REPOSITORY / "docs/tutorial.md").read_text(encoding="utf-8")
    blocks = re.findall(r"(?ms)^(`{3,})(sh|text)\n(.*?)^\1$", text)
    assert len(blocks) > 10
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    output = ""
    for _, kind, body in blocks:
        if kind == "sh":
            done = subprocess.run(["sh", "-ec", body], cwd=project.root, env=env, capture_output=True)
            output = (done.stdout + done.stderr).decode()
            assert done.returncode == body.endswith("# exit status 1\n"), output
        else:
            for line in body.splitlines():
                assert re.search(".*".join(map(re.escape, line.split())), output), output
    assert (project.root / "site/index.html").is_file()
