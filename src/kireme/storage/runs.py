"""Folders that long runs work in, and come back to after a kill."""

import hashlib
import shutil
from collections.abc import Iterable
from pathlib import Path

import msgspec

from kireme.errors import KiremeError
from kireme.storage.atomic import PARTIAL_PREFIX
from kireme.storage.headers import Header, read_header, write_header


def digest(lines: Iterable[str]) -> str:
    """A fingerprint of a corpus, to notice when a run is resumed on other text."""
    fingerprint = hashlib.sha256()
    for line in lines:
        fingerprint.update(line.encode(errors="surrogatepass") + b"\n")
    return fingerprint.hexdigest()[:16]


def claim_folder(folder: Path, name: str, settings: Header) -> None:
    """Start a run in a new or empty folder, or accept one that holds this very run."""
    path = folder / name
    if folder.exists() and not folder.is_dir():
        raise KiremeError(f"{folder} is a file; the output must be a folder")
    leftovers = set(folder.glob(f"{PARTIAL_PREFIX}*"))
    if path.exists():
        earlier = msgspec.structs.asdict(read_header(path, type(settings)))
        changed = [k for k, v in msgspec.structs.asdict(settings).items() if earlier[k] != v]
        if changed:
            raise KiremeError(
                f"{folder} holds a run with another {', '.join(changed)}; "
                "choose another folder, or repeat that run's options to resume it"
            )
    elif folder.exists() and set(folder.iterdir()) - leftovers:
        raise KiremeError(f"{folder} holds other files; choose a new or empty folder")
    else:
        write_header(path, settings)
    for leftover in leftovers:
        shutil.rmtree(leftover)
