import pytest

from tests.cli.test_command_line import run  # noqa: F401
from tests.people import NOSE_TIP_MM

# ruff: noqa: F811 (the imported fixture is named again as an argument)


def test_the_worst_come_first_and_a_second_run_analyses_nothing(run, tmp_path, home, analysed):
    x, y, z = NOSE_TIP_MM
    offsets = {"gallery/Ada/neutral.ply": 0, "gallery/Ben/neutral.ply": 40, "noise.ply": 0}
    rows = [f"{file},{x + offset},{y},{z}" for file, offset in offsets.items()]
    manifest = tmp_path / "truth.csv"
    manifest.write_text("\n".join(["file,nose_tip_x,nose_tip_y,nose_tip_z", *rows]))
    done = run("errors", *offsets, "--manifest", manifest, "--json")
    (record,) = done.records
    assert done.status == 1
    assert [scan["file"] for scan in record["scans"]] == [*reversed(offsets)]
    tip = record["nose_tip_mm"]
    assert (tip["scans"], tip["failed"], tip["worst"]) == (3, 1, pytest.approx(40, abs=3))
    assert record["pose_deg"]["scans"] == 0

    analysed.clear()
    table = run("errors", *offsets, "--manifest", manifest, "--top", 1).out
    assert "failed  noise.ply" in table and "Ben" not in table and "Pose" not in table
    assert not analysed


def test_with_nothing_known_it_says_what_to_give(run):
    done = run("errors", "gallery")
    assert done.status == 2 and "--manifest" in done.err
