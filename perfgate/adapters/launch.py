"""Starts a built-in adapter: `PYTHON launch.py MODULE [--describe | --discover | --measure | --build]`.

PYTHON may be the project's interpreter, which need not have perfgate, or may have another perfgate
as its code under test. So this copy is loaded under a private name, and adapters import relatively.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType


def _load(name: str) -> "ModuleType":
    return __import__(f"_perfgate.adapters.{name}", fromlist=["__name__"])


if __name__ == "__main__":
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(here)]
    package = type(sys)("_perfgate")
    package.__path__ = [os.path.dirname(here)]
    sys.modules["_perfgate"] = package
    _load("kit.bytecode").load_by_content()
    adapter = _load(sys.argv[1])
    if sys.argv[-1] == "--measure":
        _load("kit.heap").shift_heap()
    _load("kit.stack").with_stack_room(lambda: adapter.main(sys.argv[2:]))
