"""Keeping the environment's secrets out of reports, whatever an adapter prints."""

import re
from collections.abc import Iterable
from pathlib import Path

from perfgate.common.record import Json

_SECRET_NAME = re.compile(
    r"TOKEN|SECRET|PASSW|PASS(PHRASE)?$|CREDENTIAL|KEY$|KEY_|AUTH(?!OR|_SOCK)|COOKIE|_PAT$|DSN", re.I
)
_URL_PASSWORD = re.compile(r"://[^/\s:@]*:([^/\s@]+)@")
_SHORTEST = 8
"""Shorter values, such as `true`, occur in ordinary output."""


class Secrets:
    def __init__(self, variables: Iterable[tuple[str, str]]) -> None:
        found = set()
        for name, value in variables:
            found.update(_URL_PASSWORD.findall(value))
            if _SECRET_NAME.search(name):
                found.update([value, *value.splitlines()])
        self._values = sorted((value for value in found if len(value) >= _SHORTEST), key=len, reverse=True)
        self._places: list[tuple[str, str]] = []

    def add_place(self, folder: Path, name: str = ".") -> None:
        if len(folder.parts) > 1:
            self._places = sorted([*self._places, (str(folder), name)], key=lambda place: -len(place[0]))

    def hide_places(self, message: Json) -> Json:
        """A message for people, such as a traceback, without secrets or this machine's folders."""
        for folder, name in self._places if isinstance(message, str) else ():
            message = message.replace(folder, name)
        return self.hide(message)

    def forget(self, public: str) -> None:
        """A value that the suites spell out is no secret, and hiding it would fail their cases."""
        self._values = [value for value in self._values if value not in public]

    def hide(self, value: Json) -> Json:
        if not self._values:
            return value
        if isinstance(value, str):
            for secret in self._values:
                value = value.replace(secret, "***")
        elif isinstance(value, list):
            return [self.hide(item) for item in value]
        elif isinstance(value, dict):
            return {self.hide(key): self.hide(item) for key, item in value.items()}
        return value
