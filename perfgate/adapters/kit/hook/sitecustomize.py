"""Loaded at the start of each Python program that a workload runs, whatever its version.

It loads modules by content and, if asked, lists their files as the program ends. Then it gives way
to the `sitecustomize` that it hid.
"""

import os
import sys


def _start():  # type: () -> None
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if entry != here]
    if sys.version_info >= (3, 9):  # noqa: UP036
        sys.modules["_perfgate_kit"] = type(sys)("_perfgate_kit")
        sys.modules["_perfgate_kit"].__path__ = [os.path.dirname(here)]
        __import__("_perfgate_kit.bytecode").bytecode.load_by_content()
        if "PERFGATE_ORIGINS" in os.environ:
            list_origins = __import__("_perfgate_kit.project").project.list_origins
            __import__("atexit").register(list_origins, os.environ["PERFGATE_ORIGINS"])
    else:
        sys.dont_write_bytecode = True
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = this


_start()
