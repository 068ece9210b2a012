import re
import shutil
from pathlib import Path

import faceviewer

MANUAL = (Path(__file__).parents[2] / "docs/api.md").read_text(encoding="utf-8")


def test_every_public_name_exists_and_is_in_the_manual():
    assert all(hasattr(faceviewer, name) for name in faceviewer.__all__)
    assert not [name for name in faceviewer.__all__ if not re.search(rf"`{name}\b", MANUAL)]


def test_the_manuals_examples_run(samples, tmp_path, monkeypatch, capsys, home):
    for name in ("gallery", "probes"):
        shutil.copytree(samples / name, tmp_path / name)
    shutil.copy(samples / "probes/Ada/turned.ply", tmp_path / "scan.ply")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)), {})
    assert "scan.ply Ada" in capsys.readouterr().out
    assert {path.suffix for path in tmp_path.glob("results/plots/cmc.*")} == {
        ".png",
        ".svg",
        ".pdf",
    }


def test_a_path_is_analysed_and_results_print_briefly(samples):
    analysis = faceviewer.analyse(str(samples / "stranger.ply"))
    assert "stranger.ply" in repr(analysis) and "ok, 9 of 9 keypoints" in repr(analysis)
    gallery, face = faceviewer.open_gallery(samples / "gallery"), faceviewer.Face.of(analysis)
    plan = faceviewer.plan_experiment(samples / "gallery", samples / "probes")
    results = [
        analysis, analysis.registration, analysis.keypoints[1], face, gallery,
        *faceviewer.identify(gallery, samples / "stranger.ply"),
        *faceviewer.analyse_files([samples / "stranger.ply"], templates=True, faces=True),
        (study := faceviewer.run_study(plan)), *study.evaluations,
    ]  # fmt: skip
    assert max(len(repr(result)) for result in results) < 400
