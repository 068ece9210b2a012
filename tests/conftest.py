import os
from pathlib import Path

import pytest
from hypothesis import settings

SHARED = Path(__file__).parents[2] / "shared"

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """Keep every test away from the user's own cache, corrections and preferences."""
    os.environ["FACEVIEWER_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(autouse=True)
def no_last_work(private_home):
    """No test starts on what another left open."""
    from faceviewer.storage.last_work import forget_last_work

    forget_last_work()


@pytest.fixture(scope="session")
def real_scans():
    if not (SHARED / "real_scans").is_dir():
        pytest.skip("the real scans are not in ../shared/real_scans")
    return SHARED / "real_scans"


@pytest.fixture(scope="session")
def demo(private_home):
    from faceviewer.datasets.demo import write_demo

    return write_demo()
