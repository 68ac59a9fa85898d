import pytest


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write text or bytes to a file in the working folder, so that messages name it without a path."""
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write
