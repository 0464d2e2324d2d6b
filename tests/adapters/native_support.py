"""A compiled harness's adapter with a project of its own, which a module's tests share."""

import platformdirs

from tests.adapters.worker import Worker, slice_of
from tests.support import Workspace


def tool_cache(name):
    """Compiled dependencies outlive a test run, or every run would take minutes."""
    return platformdirs.user_cache_path("perfgate-tests", ensure_exists=True) / name


class Native(Worker):
    def __init__(self, name, tmp_path_factory, *args):
        self.project = Workspace(tmp_path_factory.mktemp(name) / "my projéct")
        super().__init__(name, self.project.root)
        self.argv += args

    def built(self, *, by_adapter=True):
        if by_adapter:
            self.talk(["--build"])
            assert self.done.returncode == 0, self.done.stderr
        self.discovery = self.discover()
        self.cases = {case["id"]: case for case in self.discovery["cases"]}
        return self

    def discover(self, **variables):
        usual, self.env = self.env, self.env | variables
        replies = self.talk(["--discover"])
        self.env = usual
        assert replies, self.done.stderr
        return replies[0]

    def check(self):
        """The correctness phase of every case, by ID."""
        return dict(
            zip(self.cases, self.observe_all(*(case["input"] for case in self.cases.values())), strict=True)
        )

    def take(self, name, metrics=None, **counts):
        case = slice_of(self.cases[name]["input"], **counts)
        if metrics:
            case["measurement"]["metrics"] = [{"id": key, "unit": unit} for key, unit in metrics.items()]
        return self.slices(case)[0]
