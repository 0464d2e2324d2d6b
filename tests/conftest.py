import os

import pytest
from hypothesis import settings

from tests.support import Workspace

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

_AMBIENT = ("GITHUB_", "GITLAB_", "CI_", "GIT_", "VIRTUAL_ENV", "PYTEST_XDIST_")


@pytest.fixture(scope="session", autouse=True)
def _isolated(tmp_path_factory):
    """No test reads the developer's cache or git settings, or believes that it is in a CI job."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name == "CI" or name.startswith(_AMBIENT):
                patch.delenv(name)
        patch.setenv("PERFGATE_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        for role in ("AUTHOR", "COMMITTER"):
            patch.setenv(f"GIT_{role}_NAME", "test")
            patch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
        yield


@pytest.fixture
def project(tmp_path):
    """An empty project, in a path with a space and a non-ASCII letter."""
    return Workspace(tmp_path / "my projéct")
