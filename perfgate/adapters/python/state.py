"""What one call can leave behind for the next: changed arguments and filled caches."""

from __future__ import annotations

import gc
import io
import sys
from functools import _lru_cache_wrapper, lru_cache
from itertools import compress, repeat
from operator import is_
from types import FunctionType, MethodDescriptorType, ModuleType, WrapperDescriptorType

from ..kit.bytecode import is_installed, is_standard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

_IMMUTABLE = frozenset((str, bytes, int, float, bool, complex, range, type(None)))
_STATELESS = frozenset(("lock", "RLock", "ReferenceType", "_lru_cache_wrapper", "Struct", "Logger"))


def mutable(values: Iterable[Any]) -> list[Any]:
    return [value for value in values if type(value) not in _IMMUTABLE]


def fingerprint(values: list[Any]) -> bytes | None:
    """Bytes that differ once anything in `values` has changed; None if their state cannot be read."""
    if not values:
        return b""
    from _pickle import Pickler

    class Reader(Pickler):
        def reducer_override(self, value: Any) -> Any:
            kind: Any = type(value)
            state = gc.get_referents(value) if _is_plain(kind) else _state(value)
            # Given as state, which is read after the object is remembered, it may refer back to it.
            return NotImplemented if state is None else (int, (), state)

    file = io.BytesIO()
    try:
        Reader(file, 5).dump(values)
    except Exception:
        return None
    return file.getvalue()


@lru_cache(maxsize=1024)
def _is_plain(kind: Any) -> bool:
    """Whether an instance is nothing but its attributes.

    Those are read as the collector sees them. Pickling would trust `__getstate__`, which may hide a
    cache, and would give each instance a real `__dict__`, which slows every later access.
    """
    members = (member for base in kind.__mro__[:-1] for member in vars(base).values())
    native = any(type(member) in (MethodDescriptorType, WrapperDescriptorType) for member in members)
    return kind.__new__ is object.__new__ and not native and kind.__name__ not in _STATELESS


def _state(value: Any) -> object:
    """What stands for the state of an object that cannot be pickled, or only by its name."""
    kind = type(value)
    if kind is FunctionType:
        return id(value), [cell.cell_contents for cell in value.__closure__ or ()]
    if isinstance(value, (type, ModuleType)) or kind.__name__ in _STATELESS:
        return None if value is int else id(value)
    if (sqlite := sys.modules.get("sqlite3")) and isinstance(value, sqlite.Connection):
        return value.total_changes, tuple(value.execute("pragma schema_version").fetchone() or ())
    return None


def project_caches(workload: object) -> list[Any]:
    """Every `functools` cache on a function of the project, or on the workload itself."""
    objects = gc.get_objects()
    caches = compress(objects, map(is_, map(type, objects), repeat(_lru_cache_wrapper)))
    return [cache for cache in caches if cache is workload or _in_project(cache)]


def _in_project(cache: Any) -> bool:
    path = getattr(sys.modules.get(getattr(cache, "__module__", "")), "__file__", None)
    return isinstance(path, str) and not is_installed(path) and not is_standard(path)
