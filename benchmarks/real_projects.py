"""Open-source projects' own pytest-benchmark suites, gated without an edit.

    python -m benchmarks.real_projects DIRECTORY

Each source distribution is downloaded into DIRECTORY, beside an environment for it. The only file
added to a project is perfgate.toml. The slowdown makes one function take at least 10% longer.
"""

import argparse
import json
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness_trial import add_counts, print_trials, trial


class Project(NamedTuple):
    version: str
    requirements: str
    """Besides pytest and pytest-benchmark."""
    benchmarks: str
    module: str
    """The file that is slowed, …"""
    function: str
    """… and the name in it."""
    build: tuple[str, ...] = ()
    """Python's arguments to compile an extension in place."""


PROJECTS = {
    "cattrs": Project(
        "26.2.1",
        "attrs typing-extensions msgspec orjson",
        "bench",
        "src/cattrs/converters.py",
        "BaseConverter.structure",
    ),
    "graphql-core": Project(
        "3.3.2",
        "pytest-asyncio pytest-timeout typing-extensions",
        "tests/benchmarks",
        "src/graphql/language/printer.py",
        "print_ast",
    ),
    "lazy-object-proxy": Project(
        "1.13.1",
        "setuptools>=80 setuptools-scm",
        "tests/test_perf.py",
        "src/lazy_object_proxy/slots.py",
        "Proxy.__str__",
        ("setup.py", "-q", "build_ext", "--inplace"),
    ),
}
SLOWDOWN = """

def _slowed(function):
    from time import perf_counter

    def slower(*args, **kwargs):
        start = perf_counter()
        result = function(*args, **kwargs)
        end = start + 1.1 * (perf_counter() - start)
        while perf_counter() < end:
            pass
        return result

    return slower

{function} = _slowed({function})
"""


def environment(project: Project, directory: Path) -> Path:
    python = directory / "bin/python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", directory], check=True)
        packages = ["pytest", "pytest-benchmark", *project.requirements.split()]
        subprocess.run([python, "-m", "pip", "install", "-q", *packages], check=True)
    return python


def fetch(name: str, project: Project, directory: Path, python: Path) -> Path:
    root = directory / f"{name.replace('-', '_')}-{project.version}"
    if not root.exists():
        download = ["download", "-q", "--no-deps", "--no-binary", name, f"{name}=={project.version}"]
        subprocess.run([python, "-m", "pip", *download], cwd=directory, check=True)
        shutil.unpack_archive(f"{root}.tar.gz", directory, filter="data")
    settings = f"args = {json.dumps([project.benchmarks])}\npython = {json.dumps(str(python))}\n"
    if project.build:
        settings += f"build = {json.dumps([str(python), *project.build])}\n"
    (root / "perfgate.toml").write_text("[adapters.pytest-benchmark]\n" + settings)
    return root


def slow_down(project: Project, root: Path) -> None:
    with (root / project.module).open("a") as module:
        module.write(SLOWDOWN.format(function=project.function))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("directory", type=lambda name: Path(name).resolve())
    parser.add_argument("--project", action="append", choices=PROJECTS)
    parser.add_argument("--no-own-run", action="store_true", help="do not time pytest-benchmark itself")
    add_counts(parser)
    args = parser.parse_args()
    trials = []
    for name in args.project or PROJECTS:
        project = PROJECTS[name]
        python = environment(project, args.directory / f"{name}-environment")
        root = fetch(name, project, args.directory, python)
        own = [str(python), "-m", "pytest", "-o", "pythonpath=src", "--benchmark-enable", project.benchmarks]
        result = trial(
            root,
            partial(slow_down, project),
            None if args.no_own_run else own,
            runs=args.runs,
            slowed_runs=args.slowed_runs,
            prepare=[str(python), *project.build] if project.build else (),
        )
        trials.append((f"{name} {project.version}", result))
    print_trials(trials)


if __name__ == "__main__":
    main()
