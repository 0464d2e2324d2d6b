"""Building a project's Criterion benchmarks so that they can run for a fixed count.

Criterion has no option for a count, and a group's own settings override the command line's times.
So the build takes a private copy of the project's own version of Criterion, through cargo's `paths`
override, which leaves the manifest and the lock file alone. In the copy, the one statement that runs
a benchmark once under `--test` is a loop over counts. The code that times them is Criterion's own.

Each side has its own target directory. A new one starts with the dependencies that the first build
compiled, and with nothing of the project's.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from . import native
from .kit.replies import CaseError

if TYPE_CHECKING:
    from .kit.replies import Document

_ONCE = "self.bench(m, &[1u64], parameter);"
_LOOP = """
        println!("\\nMARK");
        loop {
            let mut line = String::new();
            std::io::stdin().read_line(&mut line).unwrap();
            let count: u64 = line.trim().parse().unwrap_or(0);
            if count == 0 {
                break;
            }
            let mut values = self.bench(m, &[count], parameter);
            let unit = m.formatter().scale_for_machines(&mut values);
            println!("\\nMARK {} {}", values[0], unit);
        }
"""
_STAMPS = "stamps.json"
_KEPT_SECONDS = 14 * 86400


def build(args: Sequence[str], mark: str) -> list[Document]:
    """Build what `cargo bench ARGS` would run, and describe each target that is Criterion's."""
    common, features, profile = _options(args)
    manifest = native.ask("cargo", "locate-project", "--workspace", "--message-format=plain", *common).strip()
    compiler = native.ask(os.environ.get("RUSTC", "rustc"), "-vV")
    platform = f"--filter-platform={compiler.partition('host: ')[2].split()[0]}"
    with _no_new_file(Path(manifest).with_name("Cargo.lock")):
        graph = json.loads(
            native.ask("cargo", "metadata", "--format-version=1", platform, *common, *features)
        )
        local = {package["id"]: package for package in graph["packages"] if package["source"] is None}
        copy = _counting_copy(graph["packages"], _LOOP.replace("MARK", mark))
        others = sorted(package["id"] for package in graph["packages"] if package["source"])
        seed = copy.with_name(f"dependencies-{_digest([compiler, copy.name, profile, *others])}")
        directory = native.work("target")

        def clean(packages: Iterable[str], where: Path) -> None:
            if chosen := [f"--package={package}" for package in packages]:
                native.ask("cargo", "clean", f"--profile={profile}", *common, *chosen, env=_into(where))

        if seed.exists():
            _make_once(directory, lambda partial: shutil.copytree(seed, partial, symlinks=True))
        # Cargo goes by modification times, which restoring an older file defeats.
        stamps = {key: _stamp(Path(package["manifest_path"]).parent) for key, package in local.items()}
        known = native.recall(_STAMPS, {})
        if directory.exists():
            clean((local[key]["name"] for key in local if known.get(key) != stamps[key]), directory)
        native.remember(_STAMPS, stamps)
        artifacts = _compile(args, copy, directory)

        def make_seed(partial: Path) -> None:
            shutil.copytree(directory, partial, symlinks=True)
            clean((package["name"] for package in local.values()), partial)

        _make_once(seed, make_seed).touch()
        for other in seed.parent.glob("dependencies-*"):
            if time.time() - other.stat().st_mtime > _KEPT_SECONDS:
                shutil.rmtree(other, ignore_errors=True)
    libraries = {
        artifact["target"]["name"].replace("-", "_")
        for artifact in artifacts
        if artifact["package_id"] in local and "bench" not in artifact["target"]["kind"]
    }
    targets = [
        _target(artifact, local[artifact["package_id"]], libraries, graph["workspace_root"])
        for artifact in artifacts
        if artifact["executable"] and "bench" in artifact["target"]["kind"]
        if mark.encode() in Path(artifact["executable"]).read_bytes()
    ]
    roots = {artifact["target"]["src_path"] for artifact in artifacts if artifact["package_id"] in local}
    return [{**target, "origins": sorted(roots)} for target in sorted(targets, key=lambda item: item["key"])]


def _options(args: Sequence[str]) -> tuple[list[str], list[str], str]:
    """The arguments that every cargo command needs, those that choose features, and the profile."""
    parser = argparse.ArgumentParser(prog="criterion", add_help=False, allow_abbrev=False)
    parser.add_argument("--manifest-path")
    parser.add_argument("--config", action="append", default=[])
    parser.add_argument("--features", "-F", action="append", default=[])
    parser.add_argument("--profile", default="bench")
    known, rest = parser.parse_known_args(args)
    common = [arg for arg in rest if arg in ("--offline", "--locked", "--frozen")]
    common += [f"--config={value}" for value in known.config]
    common += [f"--manifest-path={known.manifest_path}"] if known.manifest_path else []
    features = [arg for arg in rest if arg in ("--all-features", "--no-default-features")]
    return common, features + [f"--features={value}" for value in known.features], known.profile


def _counting_copy(packages: list[Document], loop: str) -> Path:
    found = [package for package in packages if package["name"] == "criterion"]
    if len(found) != 1:
        raise CaseError(f"The project must depend on one version of criterion, and it has {len(found)}.")
    original, version = Path(found[0]["manifest_path"]).parent, found[0]["version"]
    routine = native.source_text(str(original / "src/routine.rs"))
    if routine.count(_ONCE) != 1:
        raise CaseError(
            f"Criterion {version} cannot be run for a fixed count. `perfgate import` reads its output."
        )

    def make(partial: Path) -> None:
        # Writable, and with no link back to the original.
        for path in original.rglob("*"):
            if path.is_file() and not path.is_relative_to(original / "target"):
                target = partial / path.relative_to(original)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, target)
        (partial / "src/routine.rs").write_text(routine.replace(_ONCE, loop), encoding="utf-8")
        # Cargo silences a registry's crates but not an override, and RUSTFLAGS may deny warnings.
        for library in partial.glob("**/src/lib.rs"):
            text = native.source_text(str(library)).replace("#![deny(", "#![allow(")
            library.write_text(f"#![allow(warnings)]\n{text}", encoding="utf-8")

    name = f"{version}-{_digest([_stamp(original), loop])}"
    return _make_once(Path(os.environ["PERFGATE_CACHE"], "criterion", name).resolve(), make)


def _into(directory: Path) -> dict[str, str]:
    """Both of cargo's directories: one that the sides shared would let one's artefacts stand for both."""
    return dict.fromkeys(("CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"), str(directory))


def _compile(args: Sequence[str], copy: Path, directory: Path) -> list[Document]:
    override = f"--config=paths=[{json.dumps(str(copy), ensure_ascii=False)}]"
    command = ["cargo", "bench", "--no-run", "--quiet", "--message-format=json", override]
    done = native.execute([*command, f"--target-dir={directory}", *args], merged=False, env=_into(directory))
    messages = [json.loads(line) for line in done.stdout.split("\n") if line.startswith('{"reason"')]
    if done.returncode:
        said = [item["message"] for item in messages if item["reason"] == "compiler-message"]
        errors = dict.fromkeys(item["rendered"] for item in said if item["level"] == "error")
        raise CaseError("".join(errors) + done.stderr.strip())
    return [item for item in messages if item["reason"] == "compiler-artifact"]


def _target(artifact: Document, package: Document, libraries: set[str], workspace: str) -> Document:
    """A bench target. One that uses no other code of the project must hold the code under test itself."""
    main = artifact["target"]["src_path"]
    rule = native.source_text(artifact["executable"] + ".d").split("\n")[0].partition(": ")[2]
    names = (name.replace("\\ ", " ") for name in re.split(r"(?<!\\) ", rule) if name)
    files = {os.path.normpath(os.path.join(workspace, name)) for name in names}
    directory = os.path.dirname(package["manifest_path"])
    own = {path for path in files if path == main or path.startswith(os.path.join(directory, "benches", ""))}
    code = [native.source_text(path) for path in own if path.endswith(".rs")]
    words = {
        word
        for text in code
        for word in re.findall(r"(\w+)\s*::|\b(?:crate|use) (\w+)", text)
        for word in word
    }
    separable = libraries & words or any(path.endswith(".rs") for path in files - own)
    paths = sorted(filter(None, map(native.inside, own)))
    return {
        "key": f"{package['name']}/{artifact['target']['name']}",
        "executable": artifact["executable"],
        "directory": directory,
        "path": native.inside(main) or "",
        "sources": paths if separable else [],
        "embeddedIn": [] if separable else paths,
    }


def _stamp(package: Path) -> str:
    """A digest of a package's Rust sources."""
    parts = []
    for directory, below, names in os.walk(package):
        kept = (name for name in below if not name.startswith(".") and name != "target")
        below[:] = sorted(name for name in kept if not Path(directory, name, "Cargo.toml").exists())
        for path in (Path(directory, name) for name in sorted(names) if name.endswith(".rs")):
            if path.is_file():
                parts += [str(path.relative_to(package)), hashlib.sha256(path.read_bytes()).hexdigest()]
    return _digest(parts)


def _digest(parts: list[str]) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def _make_once(directory: Path, make: Callable[[Path], object]) -> Path:
    """A directory that is whole or absent, however many builds want it at once."""
    if not directory.exists():
        directory.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=directory.parent) as scratch:
            make(Path(scratch, "new"))
            try:
                Path(scratch, "new").rename(directory)
            except OSError:
                if not directory.exists():
                    raise
    return directory


@contextmanager
def _no_new_file(path: Path) -> Iterator[None]:
    """Cargo writes a lock file where there is none. The user's tree is left as it was."""
    existed = path.exists()
    try:
        yield
    finally:
        if not existed:
            path.unlink(missing_ok=True)
