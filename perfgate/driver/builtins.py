"""How each built-in adapter is started. This is all that the driver knows about them."""

from typing import NamedTuple


class Builtin(NamedTuple):
    module: str
    """Under `perfgate.adapters`; it has `main(argv)`."""
    in_project: bool = False
    """It runs in the project's interpreter, not in perfgate's."""
    discovers: bool = False
    builds: bool = False
    """It answers `--build`, once for each checkout, after the configured `build`."""


BUILTINS = {
    "python": Builtin("python", in_project=True),
    "command": Builtin("command"),
    "pytest-benchmark": Builtin("pytest_benchmark", in_project=True, discovers=True),
    "pyperf": Builtin("pyperf", in_project=True, discovers=True),
    "go": Builtin("go", discovers=True, builds=True),
    "google-benchmark": Builtin("google_benchmark", discovers=True),
    "criterion": Builtin("criterion", discovers=True, builds=True),
}
