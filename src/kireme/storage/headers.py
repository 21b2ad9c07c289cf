"""Versioned JSON headers: the typed description at the front of everything we save."""

import os
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from kireme.errors import KiremeError
from kireme.storage.atomic import write_bytes


class Header(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Subclass with defaults for `format` (a name) and `version` (the newest we can read)."""

    format: str
    version: int


H = TypeVar("H", bound=Header)


def decode_header(content: bytes | str, kind: type[H], source: str | os.PathLike[str]) -> H:
    """Check the format and version first, so that a newer file is not called corrupt."""
    expected = {field.name: field.default for field in msgspec.structs.fields(kind)}
    try:
        found = msgspec.json.decode(content, type=dict[str, Any])
        if found.get("format") != expected["format"]:
            raise KiremeError(f"{source} is not a {expected['format']} file")
        if msgspec.convert(found.get("version"), int) > expected["version"]:
            raise KiremeError(
                f"{source} has format version {found['version']}, and this kireme reads up to "
                f"{expected['version']}; upgrade kireme"
            )
        return msgspec.convert(found, kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise KiremeError(f"{source} is corrupt: {error}") from error


def read_header(path: Path, kind: type[H]) -> H:
    if not path.is_file():
        raise KiremeError(f"{path}: no such file")
    return decode_header(path.read_bytes(), kind, path)


def write_header(path: Path, header: Header, overwrite: bool = False) -> None:
    write_bytes(path, msgspec.json.format(msgspec.json.encode(header)) + b"\n", overwrite)
