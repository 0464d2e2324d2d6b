"""Starts a built-in adapter: `PYTHON launch.py MODULE [--describe | --discover | --measure | --build]`.

PYTHON may be the project's interpreter, which need not have perfgate, or may have another perfgate
as its code under test. So this copy is loaded under a private name, and adapters import relatively.
"""

import os
import sys

if __name__ == "__main__":
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(here)]
    package = type(sys)("_perfgate")
    package.__path__ = [os.path.dirname(here)]
    sys.modules["_perfgate"] = package
    __import__("_perfgate.adapters.kit.bytecode").adapters.kit.bytecode.load_by_content()
    __import__(f"_perfgate.adapters.{sys.argv[1]}", fromlist=["main"]).main(sys.argv[2:])
