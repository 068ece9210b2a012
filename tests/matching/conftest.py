from functools import cache

import pytest

from faceviewer import Face, analyse
from tests.people import scan_of


@pytest.fixture(scope="session")
def face_of():
    return cache(lambda *who, **options: Face.of(analyse(scan_of(*who, **options))))
