import json
import sys
import time

import psutil
import pytest

from perfgate import api
from perfgate.report.codec import encode
from perfgate.report.replay import replay
from tests.support import REPOSITORY, Workspace

FAKE = [sys.executable, "-S", str(REPOSITORY / "tests/fakes/adapter.py")]


class Faked(Workspace):
    """A project whose adapter is the fake one."""

    def configure(self, *arguments, top="", extra=""):
        self.write(
            "perfgate.toml", f"{top}\n[adapters.fake]\ncommand = {json.dumps([*FAKE, *arguments])}\n{extra}"
        )

    def code(self, **code):
        self.write("code.json", json.dumps(code))

    def gate(self, **options):
        """The report of a run, which must replay if it has a receipt."""
        report, _ = api.run(api.find_project(self.root), api.RunRequest(**options))
        if report.receipt:
            assert replay(encode(report), "report") is not None
        return report

    def refusal(self, **options):
        with pytest.raises(api.PerfgateError) as caught:
            self.gate(**options)
        return caught.value.problems[0]

    def sent(self):
        return self.log.read_text() if self.log.exists() else ""

    def children(self):
        """The processes that the fake has started. Those that have ended have no command line."""
        return [
            each for each in psutil.process_iter(["cmdline"]) if str(self.log) in (each.info["cmdline"] or ())
        ]

    def survivors(self):
        deadline = time.monotonic() + 10
        while (alive := self.children()) and time.monotonic() < deadline:
            time.sleep(0.02)
        return alive


@pytest.fixture
def fake(tmp_path, monkeypatch):
    project = Faked(tmp_path / "my projéct")
    project.log = tmp_path / "sent.txt"
    monkeypatch.setenv("FAKE_LOG", str(project.log))
    project.configure()
    project.code()
    return project
