"""One safetensors file with a versioned header. Reading it never runs code."""

import os
from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np
import safetensors
import safetensors.numpy

from kireme.errors import KiremeError
from kireme.storage.atomic import write_bytes
from kireme.storage.headers import H, Header, decode_header

_KEY = "kireme"


def write_archive(
    path: str | os.PathLike[str],
    header: Header,
    arrays: Mapping[str, np.ndarray],
    overwrite: bool = False,
) -> None:
    tensors = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    metadata = {_KEY: msgspec.json.encode(header).decode()}
    write_bytes(path, safetensors.numpy.save(tensors, metadata), overwrite)


def read_archive(path: str | os.PathLike[str], kind: type[H]) -> tuple[H, dict[str, np.ndarray]]:
    if not Path(path).is_file():
        raise KiremeError(f"{path}: no such model file")
    try:
        with safetensors.safe_open(path, "numpy") as archive:
            header = decode_header((archive.metadata() or {}).get(_KEY, "{}"), kind, path)
            return header, {name: archive.get_tensor(name) for name in archive.keys()}  # noqa: SIM118
    except (safetensors.SafetensorError, TypeError) as error:
        raise KiremeError(f"{path} is corrupt or not a kireme model: {error}") from error
