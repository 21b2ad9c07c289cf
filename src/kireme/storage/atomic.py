"""Writes that either finish or leave no trace."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kireme.errors import KiremeError

PARTIAL_PREFIX = ".partial-"
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def refuse_existing(path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Raise if writing `path` would destroy something. Call it before long work, too."""
    path = Path(path)
    if path.is_dir():
        if any(path.iterdir()):
            raise KiremeError(f"{path} is a folder that is not empty; choose another name")
    elif path.exists() and not path.is_file():
        raise KiremeError(f"{path} is not a regular file, and would be replaced by one")
    elif path.exists() and not overwrite:
        raise KiremeError(f"{path} exists; choose another name or pass --overwrite")


@contextmanager
def atomic_path(path: str | os.PathLike[str], overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch path; the file or folder made there becomes `path` if the block succeeds.

    `overwrite` allows replacing a file. A folder with anything in it is never replaced.
    """
    path = Path(path)
    refuse_existing(path, overwrite=overwrite)
    path = path.resolve()  # write through a symbolic link rather than over it
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        scratch = Path(tempfile.mkdtemp(prefix=PARTIAL_PREFIX, dir=path.parent))
    except OSError as error:
        raise KiremeError(f"cannot write {path}: {error.strerror}") from error
    try:
        made = scratch / path.name
        yield made
        for file in made.rglob("*") if made.is_dir() else [made]:
            if file.is_file():
                with file.open("rb+") as stream:
                    os.fsync(stream.fileno())
        if path.exists():
            shutil.copymode(path, made)  # what was private stays so
        made.replace(path)
    except OSError as error:
        if error.errno in NO_ROOM:
            raise KiremeError(f"cannot write {path}: {error.strerror}") from error
        raise
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def write_bytes(path: str | os.PathLike[str], content: bytes, overwrite: bool = False) -> None:
    with atomic_path(path, overwrite) as scratch:
        scratch.write_bytes(content)
