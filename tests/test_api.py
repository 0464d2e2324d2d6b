import re
import subprocess
import sys

from tests.support import REPOSITORY


def test_the_documented_example_runs(project):
    [example] = re.findall(r"```python\n(.*?)```", (REPOSITORY / "docs/api.md").read_text(), re.DOTALL)
    assert project.perfgate("init").returncode == 0
    output = subprocess.check_output([sys.executable, "-c", example], cwd=project.root, text=True)
    assert "passed None" in output
