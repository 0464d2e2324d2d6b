"""Each exact metric of each case is counted in a new interpreter, where nothing else has left a trace."""

from __future__ import annotations

import json
import os
import subprocess
import sys

from ..kit import valgrind
from ..kit.replies import CaseError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ..kit.replies import Document

_LAUNCH = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "launch.py")


def count_apart(case: Document, metric: str, env: dict[str, str]) -> Document:
    """The metric's `total`, its `evidence` and perhaps the last `value`."""
    job = {**case, "id": metric, "nonce": ""}
    if metric != valgrind.METRIC:
        return _ask(job, env)
    from tempfile import TemporaryDirectory

    from .instructions import ALLOCATOR, FREE_LISTS, OPTIONS

    with TemporaryDirectory(dir=env.get("PERFGATE_WORK")) as directory:
        wrapper = valgrind.command(directory, *OPTIONS)
        env = valgrind.environment({**env, **ALLOCATOR, "PERFGATE_COUNTS": directory}, FREE_LISTS)
        try:
            return _ask(job, env, wrapper)
        except CaseError as error:
            raise CaseError(f"{error}{valgrind.messages(directory)}") from None


def _ask(job: Document, env: dict[str, str], wrapper: Sequence[str] = ()) -> Document:
    done = subprocess.run(
        [*wrapper, sys.executable, _LAUNCH, "python", "--count"],
        input=json.dumps({"requestDigest": "", "cases": [job]}).encode(),
        capture_output=True,
        env={"PYTHONHASHSEED": "0", **env},
    )
    if not done.stdout:
        log = done.stderr.decode(errors="replace").replace(f"perfgate-case: {job['id']}\n", "")
        raise CaseError(
            f"the process that counts {job['id']} ended with status {done.returncode}\n{log}".strip()
        )
    [answer] = json.loads(done.stdout)["observations"].values()
    if "detail" in answer:
        raise CaseError(answer["detail"])
    return dict(answer)
