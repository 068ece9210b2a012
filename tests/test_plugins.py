"""Outside matchers, registrations and readers, used as docs/plugins.md says."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import faceviewer as fv
from faceviewer.cli import main
from faceviewer.io.ply import write_ply
from faceviewer.matching.thresholds import threshold_from_gallery
from faceviewer.pipeline.exporting import export_outputs, write_outputs
from tests.people import NOSE_TIP_MM, scan_of

ROOT = Path(__file__).parents[1]
MANUAL = (ROOT / "docs/plugins.md").read_text(encoding="utf-8")
NAMES = ["Ada", "Ben", "Cyd", "Dee", "Eve", "Fay", "Gus", "Hal"]
MODULE = """
import os, sys
from pathlib import Path
import numpy as np
from faceviewer.core.geometry import rigid, turn
from mine import grid

def method(given, settings=None):
    return {}
"""


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    folder = tmp_path_factory.mktemp("eight people")
    for person, name in enumerate(NAMES):
        write_ply(folder / "gallery" / name / "neutral.ply", scan_of(person))
        write_ply(folder / "probes" / name / "turned.ply", scan_of(person, 1, yaw_deg=12))
    for person in range(8, 12):
        write_ply(folder / "strangers" / f"{person}.ply", scan_of(person))
    fv.enroll(folder / "people.gallery", folder / "gallery")
    return folder


@pytest.fixture(autouse=True)
def work(scans, tmp_path, monkeypatch):
    """A working folder with the scans and the manual's modules, which is not on Python's path."""
    monkeypatch.chdir(work := shutil.copytree(scans, tmp_path / "work"))
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry not in ("", ".")])
    for code in blocks("python"):
        if named := re.match(r"# (\w+\.py)\n", code):
            Path(named[1]).write_text(code, encoding="utf-8")
    yield work
    for module in work.glob("*.py"):
        sys.modules.pop(module.stem, None)


@pytest.fixture
def run(capsys):
    def run(line):
        with pytest.raises(SystemExit) as stop:
            main(shlex.split(line))
        out, err = capsys.readouterr()
        records = [json.loads(each) for each in out.splitlines()] if "--json" in line else []
        return SimpleNamespace(status=stop.value.code, out=out, err=err, records=records)

    return run


def define(expression):
    """Write a module as if between two runs, and return the name of its function."""
    Path("Trial.py").write_text(MODULE.format(expression))
    sys.modules.pop("Trial", None)
    sys.path.append(str(Path.cwd()))
    sys.path_importer_cache.pop(str(Path.cwd()), None)
    return "Trial:method"


def python(*words):
    """Run a new interpreter, which finds what `install` has put in the working folder."""
    path = os.pathsep.join([str(ROOT), str(Path.cwd())])
    environment = os.environ | {"PYTHONPATH": path}
    return subprocess.run([sys.executable, *words], env=environment, capture_output=True, text=True)


def install(**more):
    """Leave what an installer would for the manual's entry points, and `more` by group."""
    groups = tomllib.loads(blocks("toml")[0])["project"]["entry-points"]
    (folder := Path("mine-1.0.dist-info")).mkdir()
    (folder / "METADATA").write_text("Metadata-Version: 2.1\nName: mine\nVersion: 1.0\n")
    with (folder / "entry_points.txt").open("w") as file:
        for group, points in groups.items():
            points |= more.get(group.removeprefix("faceviewer."), {})
            print(f"[{group}]", *map(" = ".join, points.items()), sep="\n", file=file)


def nearest(records):
    return [record["candidates"][0]["distance"] for record in records]


def test_the_manuals_examples_run(run, capsys):
    identified, evaluated = (
        run(line.removeprefix("faceviewer")) for line in blocks("sh")[0].splitlines()
    )
    assert (identified.status, evaluated.status) == (0, 0)
    assert "is Ada" in identified.out and re.search(r"mine:grid +100%", evaluated.out)
    exec("\n".join(code for code in blocks("python") if not code.startswith("#")), {})
    assert capsys.readouterr().out == "ok []\n"


@pytest.mark.parametrize("gallery", ["gallery", "people.gallery"])
def test_a_function_names_members_and_no_stranger(run, gallery):
    done = run(f"identify {gallery} probes strangers --matcher mine:grid --json")
    assert (done.status, [each["match"] for each in done.records]) == (0, NAMES + [None] * 4)


def test_a_gallery_of_four_ranks_but_names_nobody(run):
    run("gallery remove people.gallery Eve Fay Gus Hal")
    (record,) = run("identify people.gallery probes/Ada --matcher mine:grid --json").records
    assert (record["candidates"][0]["subject"], record["match"]) == ("Ada", None)
    assert "at least 5" in record["verdict"]


@pytest.mark.parametrize("size", [5, 8, 15, 30])
def test_the_gallerys_threshold_admits_few_strangers_and_is_not_far_stricter(size):
    rng, admitted = np.random.default_rng(0), []
    for people in rng.normal(size=(100, size + 200, 20)):
        distances = np.linalg.norm(people[:, None] - people[:size], axis=2)
        own = distances[:size][~np.eye(size, dtype=bool)]
        threshold = threshold_from_gallery(own, 0.01, size, size)
        admitted.append([(distances[size:].min(axis=1) < k * threshold).mean() for k in (1, 1.4)])
    as_set, loosened = np.mean(admitted, axis=0)
    assert as_set < 0.01 < loosened


def test_it_runs_on_workers(run):
    name = define('[Path(f"{os.getpid()}.pid").touch(), grid(given)][1]')
    done = run(f"identify people.gallery probes/Ada probes/Ben --matcher {name} --workers 2 --json")
    assert [record["match"] for record in done.records] == ["Ada", "Ben"]
    workers = {int(path.stem) for path in Path().glob("*.pid")}
    assert workers and os.getpid() not in workers


def test_names_keep_their_case_and_are_compared(run):
    name = define("grid(given)[::2]")
    (record,) = run(f"evaluate people.gallery probes --compare '{name}, mine:grid' --json").records
    found = [(other["matcher"], other["rank1"]) for other in record["compared"]]
    assert found == [(name, 1), ("mine:grid", 1)]


def test_a_function_in_the_script_runs_there_whatever_workers_are_asked_for():
    script = """
import faceviewer as fv
from mine import grid
settings, batch = fv.Settings(matcher="__main__:grid"), fv.Batch(workers=2)
gallery = fv.open_gallery("people.gallery", settings, batch)
print(*(search.match for search in fv.identify(gallery, "probes", batch)))
"""
    done = python("-c", script)
    assert done.stdout.split() == NAMES, done.stderr


@pytest.mark.parametrize("gallery", ["gallery", "new.gallery"])
def test_an_edit_takes_effect_at_once(run, gallery, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    found = []
    for factor in (1, 2):  # of the same length, and saved at the same time
        name = define(f"{factor} * grid(given)")
        os.utime("Trial.py", (1e9, 1e9))
        assert run(f"enroll new.gallery gallery --matcher {name}").status == 0
        found += nearest(run(f"identify {gallery} probes/Ada --matcher {name} --json").records)
    assert found[1] == pytest.approx(2 * found[0])


def test_what_a_function_does_to_a_face_does_not_reach_the_gallery(run):
    run(f"enroll new.gallery gallery/Ada --matcher {define('given.depth.z_mm.__imul__(0)')}")
    assert np.nanmin(fv.GalleryFile("new.gallery").face(1).depth.z_mm) < -30


def test_an_earlier_result_given_as_a_scan_brings_no_template_along():
    earlier = fv.identify(fv.open_gallery("people.gallery"), "probes/Ada")
    earlier = [*earlier, *fv.analyse_files(["probes/Ada/turned.ply"], templates=True)]
    again = fv.analyse_files(earlier, fv.Settings(matcher=define("[1, 2]")), templates=True)
    assert [result.template["vector"].tolist() for result in again] == [[1, 2]] * 2


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("1 / 0", "ZeroDivisionError: division by zero, at line 9 of Trial.py"),
        ("sys.exit(0)", "SystemExit"),
        ("None", "real numbers, not NoneType"),
        ("'12'", "real numbers, not str"),
        ("dict(a=1)", "real numbers, not dict"),
        ("np.fft.fft([1, 2])", "real numbers, not complex128"),
        ("[[1], [2, 3]]", "ValueError"),
        ("[]", "no known value"),
        ("[np.nan, np.inf]", "no known value"),
        ("np.ma.masked_all(3)", "no known value"),
        ("given.points_mm", "Return as many for each"),
    ],
)
def test_a_faulty_function_is_named_with_its_fault(run, expression, cause):
    done = run(f"identify people.gallery probes/Ada --matcher {define(expression)}")
    assert done.status == 2 and "Trial:method" in done.err and cause in done.err


def test_a_function_that_fails_on_one_scan_fails_that_scan_alone(run):
    name = define("grid(given) if given.rotation[0, 0] > 0.99 else 1 / 0")
    done = run(f"identify people.gallery probes/Ada gallery/Ben --matcher {name} --json")
    assert (done.status, [record["match"] for record in done.records]) == (1, [None, "Ben"])
    assert "ZeroDivisionError" in done.records[0]["problems"][-1]["message"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent:grid", "No module named 'absent'"),
        ("mine:Grid", "has no attribute 'Grid'"),
        ("mine:PLACES_MM", "not a function"),
        ("mine.py:grid", 'Leave out the ".py"'),
        ("./mine.py:grid", '"module:function"'),
        ("json:grid", "Python takes json to be"),
        ("Trial:method", "SyntaxError"),
    ],
)
@pytest.mark.parametrize(
    "line", ["enroll new.gallery gallery --matcher", "evaluate gallery probes --compare"]
)
def test_a_function_that_cannot_be_loaded_stops_the_command_at_once(run, line, name, cause):
    define("(")
    done = run(f"{line} {name}")
    assert (done.status, done.out) == (2, "") and cause in done.err
    assert not Path("new.gallery").exists()


@pytest.mark.parametrize("setting", ["matcher", "registration"])
def test_no_file_causes_an_import(run, setting):
    name = define("grid(given) if settings is None else rigid(np.eye(3), given.points.mean(0))")
    settings = fv.Settings(**{setting: name})
    assert fv.enroll("new.gallery", ["gallery/Ada/neutral.ply"], settings)[0].outcome == "added"
    fv.save_settings("saved.toml", settings)
    Path("named.toml").write_text(f'{setting} = " {name}"')
    del sys.modules["Trial"]

    for line in ("inspect probes/Ada --settings", "evaluate gallery probes --compare"):
        done = run(f"{line} named.toml")
        assert done.status == 2 and "never runs code" in done.err
    done = run("identify new.gallery probes/Ada --settings saved.toml --json")
    assert done.records[0]["match"] == "Ada"
    assert run("gallery audit new.gallery").status == 0
    assert "Trial" not in sys.modules


def test_installed_plug_ins_of_all_three_kinds_work_together_on_workers():
    install(matchers={"fused": "absent:grid"}, readers={".PLY": "absent:read"})
    Path("raw").mkdir()
    for person in (0, 9):
        scan_of(person, 1).points.astype("<f4").tofile(f"raw/{person}.F32")
    Path("s.toml").write_text('registration = "Foremost"\nmatcher = "grid"')
    line = "identify people.gallery raw --settings s.toml --workers 2 --json"
    done = python("-m", "faceviewer", *line.split())
    records = [json.loads(each) for each in done.stdout.splitlines()]
    assert (done.returncode, len(records)) == (0, 2)
    member, stranger = records
    assert (member["candidates"][0]["subject"], member["likelihood_ratio"]) == ("Ada", None)
    assert member["threshold"] > 0 and stranger["match"] is None


def test_a_reader_is_checked_and_always_called():
    install(readers={"none": "faulty:none", "wild": "faulty:wild", "lost": "absent:read"})
    Path("faulty.py").write_text(
        "import faceviewer as fv, numpy as np\n"
        "none = lambda path: None\n"
        "wild = lambda path: fv.Scan(np.eye(3), np.array([[0, 1, 3]]))\n"
    )
    for suffix in ("f32", "none", "wild", "lost"):
        scan_of(0).points.astype("<f4").tofile(f"a.{suffix}")
    script = """
import faceviewer as fv, triples
from faceviewer.pipeline import batch
batch.SETTLED_S = 0
for result in fv.analyse_files(["a.f32", "a.none", "a.wild", "a.lost"], ordered=True):
    print(result.status, result.reason)
triples.read = lambda path: 1 / 0
print(next(fv.analyse_files(["a.f32"])).status)
"""
    good, none, wild, lost, edited = python("-c", script).stdout.splitlines()
    assert (good.strip(), edited) == ("ok", "failed")
    assert "returned NoneType" in none and "a.wild cannot be read" in wild
    assert "No module named 'absent'" in lost


def posed(rotation="np.eye(3)", shift_mm=(0, 0, 0)):
    return f"rigid({rotation}, np.array({(NOSE_TIP_MM + shift_mm).tolist()}))"


@pytest.mark.parametrize(
    ("expression", "status"),
    [
        (posed(), "ok"),
        (posed("turn(15)"), "warning"),
        (posed("turn(0, 0, 180)"), "warning"),
        (posed(shift_mm=(0, 12, 0)), "warning"),
        ("np.eye(4)", "warning"),
        (f"np.linalg.inv({posed()})", "warning"),
        (posed("np.diag([-1, 1, 1])"), "failed"),
        (posed("np.diag([1, 1.3, 1])"), "failed"),
        ("np.zeros((4, 4))", "failed"),
        ("np.full((4, 4), np.nan)", "failed"),
        ("np.eye(3)", "failed"),
        ("None", "failed"),
        ("1 / 0", "failed"),
        ("__import__('sys').exit()", "failed"),
        ("given.points.__iadd__(30) is None or np.eye(4)", "warning"),
    ],
)
def test_only_a_right_registration_is_ok_and_names_anyone(expression, status):
    """The name stays the same, so a cached analysis would fail this too."""
    settings = fv.Settings(registration=define(expression))
    (result,) = fv.analyse_files(["gallery/Ada/neutral.ply"], settings, faces=True)
    assert result.status == status
    assert (result.face is not None and not result.face.doubtful) == (status == "ok")
    assert ("Trial:method" in result.reason) == (status == "failed")


def test_an_enrolled_scan_is_registered_anew_after_an_edit():
    for yaw_deg in (0, 20):
        name = define(f"rigid(turn({yaw_deg}), given.points[given.points[:, 2].argmax()])")
        settings = fv.Settings(registration=name)
        fv.enroll("new.gallery", ["gallery/Ada/neutral.ply"], settings)
        found = fv.open_gallery("new.gallery", settings).search("gallery/Ada/neutral.ply")
        assert found.match == (None if yaw_deg else "Ada")
        assert found.gallery.face(0).doubtful == bool(yaw_deg)


def test_a_resumed_export_keeps_nothing_that_a_plug_in_made():
    outputs = export_outputs(fv.find_scans("gallery")[:2], Path("out"), ["transform"])
    for expression, status in ((posed(), "ok"), (posed("turn(20)"), "warning")):
        settings = fv.Settings(registration=define(expression))
        with closing(
            write_outputs(outputs, Path("out"), "", settings, fv.Batch(), False, "")
        ) as it:
            assert next(it).status == status
