"""Each side must have run its own code. Adapters say where theirs was loaded from."""

import os
from collections.abc import Iterable
from pathlib import Path

from perfgate.common.problems import some
from perfgate.driver.tree import Tree, blob_id, in_environment
from perfgate.protocol.replies import Breach

_REMEDY = (
    'Have it load the code from its working directory, as with `env = { PYTHONPATH = "lib" }` or a `build` '
    "that compiles in place, or give the base its own environment with `basePython`."
)


def located(tree: Tree, origins: Iterable[str]) -> set[str]:
    return {os.path.realpath(tree.root / origin) for origin in origins if "\0" not in origin}


def _inside(tree: Tree, paths: Iterable[str]) -> set[str]:
    candidates = (
        path for path in paths if f"{path}/".startswith(f"{tree.top}/") and "/site-packages/" not in path
    )
    return {path for path in candidates if not in_environment(Path(path), tree.top)}


def own_files(tree: Tree, paths: Iterable[str]) -> tuple[str, ...]:
    """The origins that are part of this side, from its root."""
    return tuple(sorted(os.path.relpath(path, tree.root) for path in _inside(tree, paths)))


def check_installation(adapter: str, loaded: set[str], tree: Tree) -> None:
    """Code that was loaded from an installed copy of the project must be what the tree has now."""
    if not _inside(tree, loaded) & {str(tree.root), str(tree.top)} and not any(
        path.endswith(".dist-info") for path in loaded
    ):
        return
    sources: dict[str, list[str]] = {}
    for path in tree.files:
        sources.setdefault(path.rpartition("/")[2], []).append(path)
    for path in sorted(loaded):
        module = path.partition("/site-packages/")[2]
        same = [each for each in sources.get(Path(module).name, ()) if f"/{each}".endswith(f"/{module}")]
        if same and blob_id(Path(path)) not in {blob_id(tree.top / each) for each in same}:
            message = f'Adapter "{adapter}" loaded an installed copy of {same[0]} that is out of date.'
            raise Breach("head.staleInstall", f"{message} Install the project again, or as editable.")


def check_sides(adapter: str, loaded: dict[str, set[str]], trees: dict[str, Tree], working: Tree) -> None:
    """`loaded` and `trees` are by side."""
    for side, tree in trees.items():
        for other in (*trees.values(), working):
            if other.root == tree.root:
                continue
            if other.top == tree.top:  # two folders of one repository
                other = other._replace(top=other.root)
            foreign = _inside(other, loaded[side])
            if not other.top.is_relative_to(tree.top):
                foreign -= _inside(tree, foreign)
            if foreign:
                names = some(
                    "a copy installed" if name == "." else name for name in own_files(other, foreign)
                )
                message = (
                    f'Adapter "{adapter}": the {side} loaded {names} from the other side\'s tree. {_REMEDY}'
                )
                raise Breach("against.wrongSide", message)
    head, base = trees["head"], trees["base"]
    # An adapter names the `.dist-info` of the project's own distribution, if it loaded code from that.
    copies = [Path(path).name for path in loaded["head"] & loaded["base"] if path.endswith(".dist-info")]
    shared = {"/".join(Path(path).parts[-2:]) for path in loaded["head"] & loaded["base"]}
    own = {"/".join(Path(path).parts[-2:]) for path in _inside(head, loaded["head"])}
    edited = (
        "/".join(path.split("/")[-2:])
        for path, blob in head.files.items()
        if base.files.get(path, blob) != blob
    )
    if copies := copies + sorted((shared - own).intersection(edited)):
        message = (
            f'Adapter "{adapter}": both sides loaded one installed copy of the project ({some(copies)}).'
        )
        raise Breach("against.installedCopy", f"{message} {_REMEDY}")
