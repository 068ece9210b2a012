import errno
import os

import pytest

from faceviewer.core.errors import FaceviewerError
from faceviewer.io.atomic import WouldOverwriteError, replacing, write_text
from faceviewer.io.tables import table_text


def test_a_failed_write_leaves_the_old_file_and_nothing_else(save):
    path = save("a.csv", "old")
    with pytest.raises(FaceviewerError, match="a.csv cannot be written"), replacing(path) as new:
        new.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_a_file_that_appears_meanwhile_is_kept(tmp_path):
    path = tmp_path / "a.csv"
    with pytest.raises(WouldOverwriteError), replacing(path, overwrite=False):
        path.write_text("theirs")
    assert path.read_text() == "theirs"


@pytest.mark.skipif(os.name == "nt", reason="Windows takes permissions from the folder")
def test_only_the_owner_can_read_what_is_written(tmp_path):
    write_text(tmp_path / "new/a.csv", "x")
    assert (tmp_path / "new/a.csv").stat().st_mode & 0o777 == 0o600


def test_text_never_becomes_a_formula_and_numbers_stay_numbers():
    text = table_text(["@a", "b"], [["=1+1", -2.5], [" +x", None], ["a,b", float("nan")]])
    assert text.splitlines() == ["'@a,b", "'=1+1,-2.5", "' +x,", '"a,b",']
