import pytest


@pytest.fixture
def save(tmp_path):
    """Write bytes or text under a name in a fresh folder, and return the path."""

    def write(name, content=b"x"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
