"""Facts about this machine, and about when and where a run happens."""

import os
import platform
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from perfgate.common.record import Json
from perfgate.driver.git import ask_git
from perfgate.judge.inputs import Machine
from perfgate.report.model import Context

_HOST_FACTS = ("aslr", "cpu_config", "cpu_freq", "load_avg_1min", "platform")


@cache
def _host() -> dict[str, Json]:
    import pyperf

    return dict(pyperf.Run([1.0]).get_metadata())


def this_machine() -> Machine:
    import psutil

    return Machine(
        os=platform.system().lower(),
        architecture=platform.machine().lower(),
        cpu=_host().get("cpu_model_name") or platform.processor() or "unknown",
        cores=psutil.cpu_count() or 1,
        # Whole GiB: the kernel's share differs from boot to boot.
        memory_mib=-(-psutil.virtual_memory().total >> 30) << 10,
    )


def current_context(root: Path) -> Context:
    """The time, the commit and the CI job."""
    commit, _, branch = (ask_git(root, "rev-parse", "HEAD", "--abbrev-ref", "HEAD") or "").partition("\n")
    env = os.environ
    job = env.get("CI_JOB_URL")
    if run := env.get("GITHUB_RUN_ID"):
        job = f"{env.get('GITHUB_SERVER_URL', '')}/{env.get('GITHUB_REPOSITORY', '')}/actions/runs/{run}"
    if branch == "HEAD":
        branch = (
            env.get("GITHUB_HEAD_REF") or env.get("GITHUB_REF_NAME") or env.get("CI_COMMIT_REF_NAME") or ""
        )
    return Context(
        time=datetime.now(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z"),
        commit=commit or None,
        branch=os.fsencode(branch).decode(errors="replace") or None,
        job=job,
        host={name: value for name, value in _host().items() if name in _HOST_FACTS},
    )
