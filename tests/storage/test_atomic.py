import pytest

from kireme.errors import KiremeError
from kireme.storage.atomic import atomic_path, write_bytes


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    write_bytes(tmp_path / "file", b"old")
    with pytest.raises(KeyboardInterrupt), atomic_path(tmp_path / "file", True) as scratch:
        scratch.write_bytes(b"ne")
        raise KeyboardInterrupt
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_nothing_is_overwritten_unasked(tmp_path):
    write_bytes(tmp_path / "file", b"old")
    with pytest.raises(KiremeError, match="--overwrite"):
        write_bytes(tmp_path / "file", b"new")
    with pytest.raises(KiremeError, match="not empty"):
        write_bytes(tmp_path, b"new", overwrite=True)
    write_bytes(tmp_path / "file", b"new", overwrite=True)
    assert (tmp_path / "file").read_bytes() == b"new"
