"""The action and the recipes: linted, and their shell steps run against a real repository."""

import json
import os
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
import yaml

from tests.support import REPOSITORY, Workspace

RECIPES = REPOSITORY / "examples/ci"
ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_bytes())
GITHUB, SHARDS, GITLAB = (
    yaml.safe_load((RECIPES / name).read_bytes())
    for name in ("github.yml", "github-shards.yml", "gitlab.yml")
)
STEPS = {step["id"]: step for step in ACTION["runs"]["steps"]}
NO_COMMIT = "0" * 40


def needs(tool):
    return pytest.mark.skipif(not shutil.which(tool), reason=f"{tool} is not installed")


def scripts(job):
    return [step["run"] for step in job["steps"] if "run" in step]


def library(calls):
    return f"def one():\n    return 1\n\ndef work():\n    return sum(one() for _ in range({calls}))\n"


class Runner:
    """A CI machine: a fresh clone of `origin`, a directory for temporary files, and bash."""

    def __init__(self, origin, folder, commit="main", perfgate=None):
        self.temp = folder / "temp"
        self.temp.mkdir(parents=True)
        origin.git("clone", "-q", "--no-local", ".", str(folder / "the checkout"))
        self.clone = Workspace(folder / "the checkout")
        self.clone.git("checkout", "-q", "--detach", f"origin/{commit}")
        program = self.temp / "perfgate"
        program.write_text(f'#!/bin/sh\n{perfgate or f"exec {sys.executable!r} -m perfgate"} "$@"\n')
        program.chmod(0o755)

    def bash(self, *lines, **env):
        return subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", "\n".join(lines)],
            cwd=self.clone.root,
            env={
                **os.environ,
                "PATH": f"{self.temp}:{os.environ['PATH']}",
                "RUNNER_TEMP": str(self.temp),
                **env,
            },
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def action(self, **env):
        unset = dict.fromkeys([*STEPS["gate"]["env"], "GITHUB_BASE_REF"], "")
        usual = {
            "AGAINST": ACTION["inputs"]["against"]["default"],
            "DEFAULT_BRANCH": "main",
            "GITHUB_REF_NAME": "main",
        }
        done = self.bash(STEPS["gate"]["run"], **unset | usual | env, GITHUB_OUTPUT=str(self.temp / "output"))
        if (self.temp / "output").exists():
            done.report = (self.temp / "output").read_text().splitlines()[-1].removeprefix("report=")
        return done


@pytest.fixture
def origin(project):
    """`main` has a harmless change on top of `first`; the branch `slow` doubles the calls."""
    project.write("lib.py", library(100))
    project.write(".gitignore", "reports/\n__pycache__/\n")
    performance = {"metrics": {"run.calls": {}}}
    project.suite(
        *({"id": name, "input": {"call": "lib:work"}, "performance": performance} for name in "ab"),
        adapter="python",
    )
    project.first = project.commit()
    project.write("lib.py", library(100) + "# A remark.\n")
    project.commit()
    project.git("checkout", "-q", "-b", "slow")
    project.write("lib.py", library(200))
    project.commit()
    return project


@needs("actionlint")
def test_actionlint_accepts_the_recipes_and_their_use_of_the_action(project):
    project.git("init", "-q")
    project.write("action.yml", (REPOSITORY / "action.yml").read_bytes())
    for path in RECIPES.glob("github*.yml"):
        project.write(
            f".github/workflows/{path.name}",
            path.read_bytes().replace(b"YOUR_ORG_NAME/perfgate@COMMIT", b"./"),
        )
    done = subprocess.run(["actionlint"], cwd=project.root, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr


@needs("shellcheck")
def test_shellcheck_accepts_the_steps_that_actionlint_does_not_read():
    steps = [*scripts(ACTION["runs"]), *GITLAB["default"]["before_script"]]
    steps += ["\n".join(GITLAB[job]["script"]) for job in ("shard", "gate", "pages")]
    for script in steps:
        done = subprocess.run(
            ["shellcheck", "--shell=bash", "-"], input=script, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout


def test_no_event_data_is_pasted_into_a_script():
    jobs = [ACTION["runs"], *GITHUB["jobs"].values(), *SHARDS["jobs"].values()]
    assert not [script for job in jobs for script in scripts(job) if "${{" in script]


def test_perfgate_is_installed_from_its_own_source_and_alone_on_path(origin, tmp_path):
    runner = Runner(origin, tmp_path / "job")
    python = runner.temp / "python3"  # Stands for venv and pip, which would need the network.
    python.write_text(
        '#!/bin/sh\nif [ "$2" = venv ]; then mkdir -p "$3/bin"; cp "$0" "$3/bin/python"; else echo "$@"; fi\n'
    )
    python.chmod(0o755)
    listed = runner.temp / "path"
    done = runner.bash(
        STEPS["install"]["run"], PYTHON=str(python), GITHUB_ACTION_PATH="/the action", GITHUB_PATH=str(listed)
    )
    assert done.stdout == "-m pip install --quiet /the action\n"
    assert [path.name for path in (tmp_path / listed.read_text().strip()).iterdir()] == ["perfgate"]

    install = GITLAB["default"]["before_script"]
    done = runner.bash(*install, PERFGATE_SOURCE="git+file:///p", TMPDIR=str(runner.temp))
    assert done.stdout == "-m pip install --quiet perfgate @ git+file:///p\n"
    done = runner.bash(*install, TMPDIR=str(runner.temp))
    assert done.returncode and "pip" not in done.stdout


def test_each_event_gets_its_own_base(origin, tmp_path):
    runner = Runner(origin, tmp_path / "job", perfgate="printf '%s\\n'")
    for env, expected in [
        ({"GITHUB_BASE_REF": "release", "BEFORE": origin.first}, ["--against", "origin/release"]),
        ({"QUEUE_BASE": "abc"}, ["--against", "abc"]),
        ({"BEFORE": origin.first}, ["--against", origin.first]),
        ({"BEFORE": NO_COMMIT, "GITHUB_REF_NAME": "topic"}, ["--against", "origin/main"]),
        ({}, ["--against", "HEAD~1"]),
        ({"AGAINST": "v1", "SHARD": "2/3"}, ["--against", "v1", "--shard", "2/3"]),
        ({"AGAINST": "none", "ARGUMENTS": " --case\r\n\n* $(id)\n"}, ["--case", "* $(id)"]),
    ]:
        done = runner.action(**env)
        assert done.stdout.splitlines() == ["run", "--output", done.report, *expected]
    assert runner.action(BEFORE="1" * 40).returncode

    for env, expected in [
        (
            {"CI_MERGE_REQUEST_TARGET_BRANCH_SHA": origin.first, "CI_MERGE_REQUEST_DIFF_BASE_SHA": "old"},
            origin.first,
        ),
        (
            {"CI_MERGE_REQUEST_TARGET_BRANCH_SHA": "", "CI_MERGE_REQUEST_DIFF_BASE_SHA": origin.first},
            origin.first,
        ),
        ({"CI_COMMIT_BEFORE_SHA": origin.first}, origin.first),
        ({}, "HEAD~1"),
    ]:
        done = runner.bash(*GITLAB["shard"]["script"], **{"CI_COMMIT_BEFORE_SHA": NO_COMMIT} | env)
        assert done.stdout.splitlines()[:5] == ["run", "--against", expected, "--shard", "1/1"]


def test_a_push_is_gated_archived_and_published(origin, tmp_path):
    gate = Runner(origin, tmp_path / "gate")
    done = gate.action(BEFORE=origin.first)
    assert done.returncode == 0, done.stdout

    archive = Runner(origin, tmp_path / "archive")
    shutil.copytree(gate.clone.root / "reports", archive.clone.root / "reports")
    done = archive.bash(*scripts(GITHUB["jobs"]["archive"]))
    assert done.returncode == 0, done.stdout

    dashboard = Runner(origin, tmp_path / "dashboard")
    done = dashboard.bash(*scripts(GITHUB["jobs"]["dashboard"]))
    assert done.returncode == 0, done.stdout
    assert len(list(dashboard.clone.root.glob("reports/*.json"))) == 1
    assert (dashboard.clone.root / "site/index.html").exists()


def test_a_pull_request_in_shards_has_no_verdict_until_all_are_merged(origin, tmp_path):
    gate = Runner(origin, tmp_path / "gate", "slow")
    (gate.temp / "shards").mkdir()
    outcomes = []
    for index in (1, 2, 3):  # The third has no case.
        done = Runner(origin, tmp_path / str(index), "slow").action(
            GITHUB_BASE_REF="main", SHARD=f"{index}/3"
        )
        assert re.search(f"(?m)^SHARD {index}/3 ", done.stdout), done.stdout
        shutil.copy(done.report, gate.temp / "shards")
        merged = gate.bash(*scripts(SHARDS["jobs"]["gate"]))
        outcomes.append((done.returncode, merged.returncode))
    assert outcomes == [(1, 2), (1, 2), (0, 1)]
    assert "FAILED: 2 failed" in merged.stdout


def test_a_gitlab_pipeline_keeps_the_verdict_and_publishes(origin, tmp_path):
    runner = Runner(origin, tmp_path / "job", "slow")
    for index in "12":
        env = {"CI_COMMIT_BEFORE_SHA": origin.first, "CI_NODE_INDEX": index, "CI_NODE_TOTAL": "2"}
        assert runner.bash(*GITLAB["shard"]["script"], **env).returncode == 1
    later = Runner(origin, tmp_path / "later", "slow")
    shutil.copytree(runner.clone.root / "reports/shards", later.clone.root / "reports/shards")
    assert later.bash(*GITLAB["gate"]["script"]).returncode == 1
    assert (
        ElementTree.parse(later.clone.root / GITLAB["gate"]["artifacts"]["reports"]["junit"])
        .getroot()
        .get("failures")
        == "2"
    )
    [report] = later.clone.root.glob(GITLAB["gate"]["artifacts"]["paths"][0])
    assert json.loads(report.read_bytes())["inputs"]["kind"] == "merged"
    done = later.bash(*GITLAB["pages"]["script"])
    assert done.returncode == 0, done.stdout
    assert (later.clone.root / "public/index.html").exists()
