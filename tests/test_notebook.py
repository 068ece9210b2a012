"""Results in a notebook, and the example in a real kernel."""

import base64
import io
import re
from dataclasses import replace
from pathlib import Path

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient
from PIL import Image

import faceviewer as fv
from tests.evaluation.made_up import evaluation_of, random_evaluation

ROOT = Path(__file__).parents[1]
HOSTILE = "<b>$x^$ & y"


def pictures_in(html):
    found = re.findall(r'src="data:image/png;base64,([^"]*)"', html)
    return [np.array(Image.open(io.BytesIO(base64.b64decode(png)))) for png in found]


def test_the_example_runs_in_a_kernel_with_no_window(demo, tmp_path, monkeypatch):
    notebook = nbformat.read(ROOT / "docs/example.ipynb", 4)
    assert not [cell for cell in notebook.cells if cell.get("outputs")]
    check = "import sys; assert not {'PySide6', 'vtkmodules'} & set(sys.modules)"
    notebook.cells.append(nbformat.v4.new_code_cell(check))
    monkeypatch.delenv("DISPLAY", raising=False)
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": ROOT}}).execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert {output.output_type for output in outputs} == {"execute_result"}
    pages = [output.data["text/html"] for output in outputs if "text/html" in output.data]
    for page, words in zip(pages, ("Mirrored keypoint", "Same person", "Rank-1"), strict=True):
        assert words in page and "<table>" in page and pictures_in(page)[0].std() > 10


@pytest.mark.parametrize("points", [0, 3, 2000])
def test_a_failed_analysis_shows_its_points_and_why(points):
    cloud = np.random.default_rng(0).uniform(0, 200, (points, 3))
    analysis = fv.analyse(fv.Scan(cloud, source=Path(f"{HOSTILE}.ply")))
    html = analysis._repr_html_()
    assert "failed" in html and "No face found" in html and len(pictures_in(html)) == 1
    assert "&lt;b&gt;$x^$ &amp; y.ply" in html and "<b>" not in html
    assert "No face was found in A" in fv.compare(analysis, analysis)._repr_html_()


def test_an_evaluation_shows_its_figures_and_its_label_as_text():
    run = replace(random_evaluation([f"p{n}" for n in range(12)]), label=HOSTILE)
    html = run._repr_html_()
    assert f"{100 * run.rank1:.1f}%" in html and "Too few trials" in html
    assert "&lt;b&gt;" in html and "<b>" not in html and len(pictures_in(html)) == 2


def test_an_evaluation_whose_probes_all_failed_says_so():
    html = evaluation_of(["a", "b"], ["a"], [[np.nan, np.nan]])._repr_html_()
    assert "Probes that failed" in html
