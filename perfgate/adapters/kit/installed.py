"""Tracing an installed module back to the checkout that it was built from.

After `pip install .`, both sides of a comparison could import one copy in site-packages and never
differ. So the origins also name the directory that such a copy was installed from and, for the
project's own distribution, its `.dist-info` directory. The driver refuses a base that shares either.
"""

from __future__ import annotations

import json
import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

_PROJECT_NAME = r"""(?m)^\[(?:project|tool\.poetry)\].*\n(?:(?!\[).*\n)*?\s*name\s*=\s*["']([^"']+)"""


def sources(files: Iterable[str], root: str) -> Iterator[str]:
    loaded: dict[str, set[str]] = {}
    for path in files:
        if match := re.fullmatch(r"(.*/(?:site|dist)-packages)/(.+)", path):
            loaded.setdefault(match[1], set()).add(match[2])
    named = re.search(_PROJECT_NAME, _text(root, "pyproject.toml")) if loaded else None
    for site, modules in loaded.items():
        for entry in filter(lambda entry: entry.endswith(".dist-info"), os.listdir(site)):
            info = os.path.join(site, entry)
            link = _link(info)
            if link.get("dir_info", {}).get("editable"):
                continue  # What it has in site-packages only finds the checkout.
            found = [info] if named and _normal(entry.partition("-")[0]) == _normal(named[1]) else []
            if "dir_info" in link:
                from urllib.parse import unquote, urlsplit

                found.append(unquote(urlsplit(link["url"]).path))
            if found and modules & {line.rsplit(",", 2)[0] for line in _text(info, "RECORD").splitlines()}:
                yield from found


def _link(info: str) -> dict[str, Any]:
    """What an installer recorded about a distribution that did not come from an index."""
    try:
        return dict(json.loads(_text(info, "direct_url.json")))
    except ValueError:
        return {}


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()


def _text(directory: str, name: str) -> str:
    try:
        with open(os.path.join(directory, name), encoding="utf-8-sig", errors="replace") as file:
            return file.read()
    except OSError:
        return ""
