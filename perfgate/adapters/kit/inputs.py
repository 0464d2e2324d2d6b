"""Checking what a case asks of an adapter: nothing that it says is ever ignored."""

from __future__ import annotations

from .replies import CaseError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping

    from .replies import Document

_ENVELOPE = ("id", "nonce", "input", "measurement", "brief")
_KINDS: dict[type, str] = {str: "a text", list: "a list", dict: "a mapping", bool: "true or false"}


def refuse_directives(case: Document, supported: Collection[str] = ()) -> None:
    for name in case:
        if name not in _ENVELOPE and name not in supported:
            raise CaseError(f'this adapter does not support "{name}"; remove it from the case')


def fields(given: object, place: str, kinds: Mapping[str, tuple[type, ...]]) -> Document:
    """A closed mapping whose first field is required, less its nulls."""
    required = next(iter(kinds))
    if not isinstance(given, dict):
        raise CaseError(f'{place} must be a mapping with "{required}"')
    for name, value in given.items():
        if name not in kinds:
            from difflib import get_close_matches

            hint = "".join(f' Did you mean "{near}"?' for near in get_close_matches(name, kinds, n=1))
            raise CaseError(f'{place} has no field "{name}"; it takes {", ".join(kinds)}.{hint}')
        if value is not None and not isinstance(value, kinds[name]):
            raise CaseError(f"{place}.{name} must be {' or '.join(_KINDS[kind] for kind in kinds[name])}")
    if given.get(required) is None:
        raise CaseError(f'{place} needs "{required}"')
    return {name: value for name, value in given.items() if value is not None}
