"""Ways to run the wrong side's code, tried with the built-in adapters in real virtual environments.

Every project here holds `mylib`, whose head makes ten times the calls of its base. Calls are counted,
so a side that stands in for the other shows as an equal count, on any machine.
"""

import json
import shutil
import sysconfig
import venv
from pathlib import Path

import pytest

from perfgate import api

HEADERS = sysconfig.get_path("include")
EXTENSION = """
    #include <Python.h>
    static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "size"};
    PyMODINIT_FUNC PyInit_size(void) {
        PyObject *made = PyModule_Create(&module);
        PyModule_AddIntConstant(made, "N", %d);
        return made;
    }
"""


def library(size, top=""):
    return f"{top}\ndef step():\n    pass\ndef work():\n    for _ in range({size}):\n        step()\n"


def environment(project, name=".venv"):
    """A new virtual environment's site-packages."""
    venv.create(project.root / name, symlinks=True)
    project.write(f"{name}/.gitignore", "*\n")
    return next((project.root / name).glob("lib/*/site-packages"))


def install_editable(project, folder):
    (environment(project) / "__editable__.mylib-1.pth").write_text(f"{project.root / folder}\n", "utf-8")


def install_copy(project, folder):
    """What `pip install .` leaves behind."""
    site = environment(project)
    shutil.copytree(project.root / folder / "mylib", site / "mylib")
    project.write(site / "mylib-1.dist-info/RECORD", "mylib/__init__.py,,\n")
    link = {"url": project.root.as_uri(), "dir_info": {}}
    project.write(site / "mylib-1.dist-info/direct_url.json", json.dumps(link))


def counted(project):
    case = {"id": "a", "input": {"call": "mylib:work"}, "performance": {"metrics": {"run.calls": {}}}}
    project.suite(case, adapter="python")


def slowed(project, folder):
    counted(project)
    project.write("pyproject.toml", '[project]\nname = "mylib"\n')
    project.write(f"{folder}/mylib/__init__.py", library(10))
    project.commit()
    project.write(f"{folder}/mylib/__init__.py", library(100))


def outcome(project, **options):
    """The run's status, with its own code or else that of its case."""
    report, _ = api.run(api.find_project(project.root), api.RunRequest(**options))
    return report.status, (report.reason or report.cases[0]).code


CAUGHT, WRONG_SIDE = ("failed", "performance.regression"), ("error", "against.wrongSide")


@pytest.mark.parametrize("install", [install_editable, install_copy])
def test_an_install_of_the_head_does_not_stand_in_for_the_bases_src(project, install):
    slowed(project, "src")
    install(project, "src")
    assert outcome(project, against="main") == CAUGHT


@pytest.mark.parametrize("install", [install_editable, install_copy])
def test_an_install_from_another_layout_is_refused_and_the_remedy_works(project, install):
    slowed(project, "lib")
    install(project, "lib")
    assert outcome(project, against="main") == WRONG_SIDE
    project.write("perfgate.toml", '[adapters.python]\nenv = { PYTHONPATH = "lib" }\n')
    assert outcome(project, against="main") == CAUGHT


def test_a_program_does_not_pass_on_a_copy_installed_before_the_edit(project):
    project.suite({"id": "a", "input": {"argv": ["python", "-c", "import mylib"]}}, adapter="command")
    project.write("lib/mylib/__init__.py", "")
    project.commit()
    install_copy(project, "lib")
    assert outcome(project)[0] == "passed"
    project.write("lib/mylib/__init__.py", "raise SystemExit(1)\n")
    assert outcome(project) == ("error", "head.staleInstall")


@pytest.mark.skipif(
    not (shutil.which("gcc") and Path(HEADERS, "Python.h").exists()), reason="needs gcc and Python.h"
)
def test_each_side_builds_its_own_git_ignored_extension(project):
    build = ["gcc", "-shared", "-fPIC", f"-I{HEADERS}", "size.c", "-o", "size.so"]
    counted(project)
    project.write(".gitignore", "*.so\n")
    project.write("mylib.py", library("size.N", top="import size"))
    project.write("size.c", EXTENSION % 10)
    project.commit()
    install_editable(project, ".")
    project.write("perfgate.toml", f"[adapters.python]\nbuild = {json.dumps(build)}\n")
    assert outcome(project, against="main")[0] == "passed"
    project.write("size.c", EXTENSION % 100)
    assert outcome(project, against="main") == CAUGHT
    project.write("perfgate.toml", "")
    assert outcome(project, against="main") == WRONG_SIDE


def test_the_base_has_its_own_interpreter_and_a_mistyped_one_is_not_replaced(project):
    counted(project)
    project.commit()
    project.write(environment(project, ".old") / "mylib.py", library(10))
    project.write(environment(project) / "mylib.py", library(100))
    project.write("perfgate.toml", '[adapters.python]\nbasePython = ".old/bin/python"\n')
    assert outcome(project, against="main") == CAUGHT
    project.write("perfgate.toml", '[adapters.python]\nbasePython = ".odl/bin/python"\n')
    assert outcome(project, against="main") == ("error", "adapter.notStarted")
