"""Loading modules through bytecode that is cached by the source's content, outside the user's tree.

Python trusts a `.pyc` file whose source has the same size and second of modification, which a quick
edit or a checkout can leave unchanged. So a project's own `.pyc` files are neither read nor written,
and both sides of a comparison start alike. A library uses the cache only if it came without bytecode.
"""

from __future__ import annotations

import _imp
import marshal
import os
import sys
from _frozen_importlib_external import SourceFileLoader, cache_from_source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

_STANDARD = os.path.dirname(os.__file__) + os.sep
_usual_code = SourceFileLoader.get_code


def load_by_content() -> None:
    """Patch the class itself, because editable installs and test runners make loaders of their own."""
    SourceFileLoader.get_code = _code  # type: ignore[method-assign, assignment]


def is_installed(path: str) -> bool:
    return "/site-packages/" in path or "/dist-packages/" in path


def is_standard(path: str) -> bool:
    return path.startswith(_STANDARD) and not is_installed(path)


def _code(self: SourceFileLoader, fullname: str) -> CodeType | None:
    path = self.get_filename(fullname)
    if (path.startswith(_STANDARD) or is_installed(path)) and os.path.exists(cache_from_source(path)):
        return _usual_code(self, fullname)
    source = self.get_data(path)
    cache = os.environ.get("PERFGATE_CACHE")
    # A subclass may compile the same source differently, as run-time type checkers do.
    if not cache or type(self) is not SourceFileLoader:
        return self.source_to_code(source, path)
    content = (_imp.source_hash(0, source) + _imp.source_hash(1, source)).hex()
    runtime = f"{sys.implementation.cache_tag}-{sys.hexversion:x}-{sys.flags.optimize}"
    cached = os.path.join(cache, "bytecode", runtime, content)
    try:
        code: CodeType = marshal.loads(self.get_data(cached))
    except (OSError, EOFError, ValueError):
        data = marshal.dumps(self.source_to_code(source, path))
        _keep(cached, data)
        code = marshal.loads(data)
    _imp._fix_co_filename(code, path)  # type: ignore[attr-defined]
    return code


def _keep(path: str, data: bytes) -> None:
    """Whole or not at all. A cache that cannot be written only costs time."""
    partial = f"{path}.{os.urandom(6).hex()}"
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(partial, "wb") as file:
            file.write(data)
        os.replace(partial, path)
    except OSError:
        if os.path.exists(partial):
            os.unlink(partial)
