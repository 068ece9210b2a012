"""Every example in a docstring runs, and the API's functions have one."""

import doctest
import inspect
import shutil
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import faceviewer as fv
from faceviewer.datasets.simulated_camera import SimulatedCamera
from faceviewer.io.ply import write_ply
from faceviewer.model.synthetic import synthetic_scan
from tests.pipeline.samples import PEOPLE, home  # noqa: F401

PACKAGE = Path(fv.__file__).parent
FUNCTIONS = [name for name in fv.__all__ if inspect.isroutine(getattr(fv, name))]


def docstrings_with_examples():
    for path in sorted(PACKAGE.rglob("*.py")):
        parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
        if parts[1] != "ui" and ">>> " in path.read_text(encoding="utf-8"):
            module = import_module(".".join(parts).removesuffix(".__init__"))
            yield from (found for found in doctest.DocTestFinder().find(module) if found.examples)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    for person, name in enumerate(PEOPLE):
        write_ply(folder / "gallery" / name / "neutral.ply", synthetic_scan(person))
        write_ply(folder / "probes" / name / "turned.ply", synthetic_scan(person, 1, yaw_deg=12))
    fv.record(SimulatedCamera(0, paced=False), folder / "clip", frames=6)
    shutil.copy(folder / "probes/Ada/turned.ply", folder / "scan.ply")
    return folder


@pytest.mark.usefixtures("home")
@pytest.mark.parametrize("docstring", [*docstrings_with_examples()], ids=lambda each: each.name)
def test_the_examples_run(docstring, folder, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "work"))
    docstring.globs, report = {"fv": fv, "np": np, "Path": Path}, []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    assert not runner.run(docstring, out=report.append).failed, "".join(report)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_public_function_has_parameters_and_examples(name):
    function = getattr(fv, name)
    text = inspect.getdoc(function) or ""
    assert "\nExamples\n--------\n" in text and ">>> " in text
    assert "\nParameters\n----------\n" in text or not inspect.signature(function).parameters
