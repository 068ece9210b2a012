from faceviewer.io.landmarks import write_landmarks
from faceviewer.ui.workspaces.inspect.references import References
from tests.ui.driving import analysis, open_scan, scan_file


def test_landmarks_off_the_surface_are_said_to_be(window, tmp_path):
    open_scan(window, scan_file(tmp_path))
    tip = analysis(window).registration.landmarks["nose_tip"].position
    references = window.state.findChild(References)
    for offset_mm, is_off in ((2, False), (80, True)):
        path = tmp_path / f"{offset_mm}.pp"
        write_landmarks(path, {"pronasale": tip + (0, 0, offset_mm)})
        references.load(path)
        window.wait_until_drawn()
        assert len(references.pairs) == 1
        assert ("off the surface" in references.trouble) == is_off
