"""Writing the dashboard: one page, its scripts, and data as more scripts, which a file path can load.

Every file of the site starts with a mark. A file without it is never replaced or deleted. A run's data
never changes, so a later build writes it only if it is missing or from another version.
"""

import os
import re
from collections.abc import Callable
from functools import partial
from importlib.metadata import distribution
from pathlib import Path

import msgspec

from perfgate.common.problems import error
from perfgate.common.record import Json, digest
from perfgate.history import pages
from perfgate.history.index import read_view
from perfgate.history.load import History
from perfgate.version import VERSION

_ASSETS = Path(__file__).with_name("assets")
_MARK = "Written by perfgate dashboard"
_MARKED = re.compile(rb"(?:/\*|<!--) " + _MARK.encode())
_DATA_NAME = re.compile(r"[0-9a-f]+\.js")


def write_site(history: History, title: str, reports: Path, directory: Path) -> Path:
    """Returns the page to open."""
    build = digest((VERSION, history.branch, [run.name for run in history.timeline.runs]))[:12]
    runs = {
        f"runs/{run.name}.js": partial(_run_data, reports / f"{run.name}.json")
        for run in history.timeline.runs
    }
    # In this order, so that a reader never finds a link before its target.
    contents: dict[str, Callable[[], bytes]] = {
        **runs,
        **{
            f"series/{pages.series_id(story.series)}.js": partial(_data, pages.series_page, story)
            for story in history.stories
        },
        "assets/plotly.min.js": _plotly,
        **{f"assets/{path.name}": path.read_bytes for path in _ASSETS.iterdir() if path.suffix != ".html"},
        "assets/runs.js": partial(_data, pages.run_list, history.timeline),
        "assets/overview.js": partial(_data, pages.overview, history, title),
        "index.html": lambda: (_ASSETS / "index.html").read_bytes().replace(b"BUILD", build.encode()),
    }
    heads = {name: _head(directory / name) for name in contents}
    for name, head in heads.items():
        if head is not None and not _MARKED.match(head):
            message = (
                "It is not the dashboard's, so it was not replaced. Move it, or choose another --output."
            )
            raise error("dashboard.occupied", message, str(directory / name))
    for name, content in contents.items():
        mark = (f"<!-- {_MARK} -->\n" if name == "index.html" else f"/* {_MARK} {VERSION} */\n").encode()
        if not (name in runs and (heads[name] or b"").startswith(mark)):
            _write(directory / name, mark, content())
    for path in (path for folder in ("runs", "series") for path in (directory / folder).glob("*.js")):
        stale = f"{path.parent.name}/{path.name}" not in contents and _DATA_NAME.fullmatch(path.name)
        if stale and _MARKED.match(_head(path) or b""):
            path.unlink(missing_ok=True)
    return directory / "index.html"


def _head(path: Path) -> bytes | None:
    """None if nothing is there. Anything but a plain file has no mark."""
    if not os.path.lexists(path):
        return None
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(80)


def _write(path: Path, mark: bytes, content: bytes) -> None:
    """Whole or not at all. Unlike a report, it is not worth a wait for the disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".partial-{os.getpid()}")
    try:
        with unfinished.open("wb") as file:
            file.writelines((mark, content))
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def _data(page: Callable[..., Json], *arguments: object) -> bytes:
    """JSON inside a string: browsers parse that faster than a literal, and `__proto__` stays a key."""
    text = msgspec.json.encode(page(*arguments)).replace(b"\\", b"\\\\").replace(b"'", b"\\'")
    return b"received('" + text.replace(b"\n", b"").replace(b"\r", b"") + b"');\n"


def _run_data(path: Path) -> bytes:
    return _data(pages.run_page, read_view(path))


def _plotly() -> bytes:
    return Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js"))).read_bytes()
