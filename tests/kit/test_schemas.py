import json
import re
import runpy
import shutil
import sys

import jsonschema
import pytest

from perfgate.driver.gate import run_gate
from perfgate.driver.options import RunRequest
from perfgate.driver.project import read_project
from perfgate.protocol import replies
from perfgate.protocol.requests import request
from perfgate.report.codec import encode
from tests.support import REPOSITORY

SCHEMAS = REPOSITORY / "docs/schemas"


def validate(document):
    marks = {"schemaVersion": "report", "observations": "reply", "requestDigest": "request"}
    marks |= {"performanceProfiles": "description", "cases": "discovery"}
    kind = next(kind for key, kind in marks.items() if key in document)
    jsonschema.Draft202012Validator(json.loads((SCHEMAS / f"{kind}.schema.json").read_bytes())).validate(
        document
    )
    return kind


def test_the_schemas_are_those_of_the_records():
    written = {path.name: path.read_text(encoding="utf-8") for path in SCHEMAS.glob("*.json")}
    current = runpy.run_path(str(SCHEMAS / "generate.py"))["schemas"]()
    stale = [name for name in {*written, *current} if written.get(name) != current.get(name)]
    assert not stale, "Run: python docs/schemas/generate.py"
    for text in written.values():
        jsonschema.Draft202012Validator.check_schema(json.loads(text))


def test_the_messages_and_the_report_of_a_real_run_fit_them(project, monkeypatch):
    shutil.copytree(REPOSITORY / "examples/adapters", project.root, dirs_exist_ok=True)
    project.write(
        "perfgate.toml", f"[adapters.py]\ncommand = {json.dumps([sys.executable, 'python/adapter.py'])}"
    )
    seen, read = [], replies.document

    def sending(*args):
        sent = request(*args)
        seen.append(json.loads(sent.line))
        return sent

    monkeypatch.setattr("perfgate.driver.adapter.request", sending)
    monkeypatch.setattr(replies, "document", lambda data: seen.append(read(data)) or seen[-1])
    report = run_gate(read_project(project.root), RunRequest(against=str(project.root), tolerance="3"))
    assert report.status == "passed"
    kinds = {validate(document) for document in (*seen[:30], json.loads(encode(report)))}
    assert kinds == {"description", "request", "reply", "report"}


def test_the_examples_in_the_manual_fit_them():
    text = (REPOSITORY / "docs/protocol.md").read_text(encoding="utf-8")
    kinds = {validate(json.loads(block)) for block in re.findall(r"(?s)```json\n(.*?)```", text)}
    assert kinds == {"description", "request", "reply", "discovery"}


@pytest.mark.parametrize(
    "observation",
    [{"status": "passed"}, {"status": "rejected"}, {"status": "ok", "measurement": {"profile": "p"}}],
)
def test_a_malformed_observation_does_not_fit(observation):
    reply = {"formatVersion": 1, "requestDigest": "0" * 64, "implementation": {"id": "a", "version": "1"}}
    validate(reply | {"observations": {"a": {"status": "ok"}}})
    with pytest.raises(jsonschema.ValidationError):
        validate(reply | {"observations": {"a": observation}})
