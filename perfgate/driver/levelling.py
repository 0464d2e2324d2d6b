"""Paths of one length for both sides, while exact metrics are counted.

A longer `PWD` moves all that a program allocates after copying it, and what the C library's string routines
cost depends on where their strings lie. That alone can move an unchanged program's count past a tolerance.
A time is sampled over many layouts. A count is taken once, so its folders are named through links.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

_LENGTH = 120
"""Room to make up for the sides' projects lying at different depths in their trees."""


@contextmanager
def levelled(
    variables: Mapping[str, str], folders: Mapping[Path, str], name: str
) -> Iterator[dict[str, str]]:
    """`variables`, with each of `folders` reached by a link called `name`. Each maps to a `Tree.prefix`."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix="perfgate-") as scratch:
        links = {}
        for number, folder in enumerate(sorted(folders, reverse=True)):  # inner ones first
            padding = str(number).ljust(_LENGTH - len(os.fsencode(folders[folder])), "_")
            link = Path(scratch, padding, name or "root")
            link.parent.mkdir()
            link.symlink_to(folder)
            links[str(folder)] = str(link)
        yield {
            variable: os.pathsep.join(_through(links, entry) for entry in value.split(os.pathsep))
            for variable, value in variables.items()
        }


def _through(links: Mapping[str, str], entry: str) -> str:
    for folder, link in links.items():
        if f"{entry}/".startswith(f"{folder}/"):
            return link + entry.removeprefix(folder)
    return entry
