import pytest

from faceviewer import Face, analyse
from faceviewer.model.synthetic import synthetic_scan


@pytest.fixture(scope="session")
def face_of():
    made = {}

    def face_of(person, sitting=0, **options):
        key = repr((person, sitting, options))
        if key not in made:
            made[key] = Face.of(analyse(synthetic_scan(100 + person, sitting, **options)))
        return made[key]

    return face_of
