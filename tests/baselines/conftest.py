import json
import sys
from pathlib import Path

import pytest


@pytest.fixture
def readings(project):
    """Sets what the adapter `fake` reports, and what it discovers."""

    def report(**values):
        command = [sys.executable, "-IS", str(Path(__file__).with_name("counter.py"))]
        discover = json.dumps("discovers" in values)
        project.write(
            "perfgate.toml", f"[adapters.fake]\ncommand = {json.dumps(command)}\ndiscover = {discover}"
        )
        project.write("readings.json", json.dumps({"time": 2500, "calls": 7, "rate": 123456, **values}))

    report()
    return report
