"""Loaded at the start of each Python program that the `command` adapter runs, whatever its version.

It loads the project's modules by content, so never from stale bytecode, and in the correctness phase
lists their files as the program ends. Then it gives way to the `sitecustomize` that it hid.
"""

import os
import sys


def _start():  # type: () -> None
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if entry != here]
    if sys.version_info >= (3, 9):  # noqa: UP036
        package = sys.modules["_perfgate"] = type(sys)("_perfgate")
        package.__path__ = [os.path.dirname(os.path.dirname(os.path.dirname(here)))]
        project = __import__("_perfgate.adapters.kit.project", fromlist=["origins"])
        project.load_by_content()
        listing = os.environ.get("PERFGATE_ORIGINS")
        if listing:
            __import__("atexit").register(project.list_origins, listing)
    else:
        sys.dont_write_bytecode = True
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = this


_start()
