import errno
import os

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


def test_a_private_file_stays_private(tmp_path):
    write_bytes(tmp_path / "file", b"old")
    (tmp_path / "file").chmod(0o600)
    write_bytes(tmp_path / "file", b"new", overwrite=True)
    assert (tmp_path / "file").stat().st_mode & 0o777 == 0o600


def test_a_read_only_folder_is_named(tmp_path, monkeypatch):
    def refuse(*_):  # permissions would not stop a test that runs as root
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(os, "mkdir", refuse)
    with pytest.raises(KiremeError, match=r"cannot write .*file: Permission denied"):
        write_bytes(tmp_path / "file", b"new")
