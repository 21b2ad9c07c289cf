"""Find a model by its folder or by its name on the Hugging Face hub."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from kireme.errors import KiremeError

LONGEST_WAIT = 24 * 3600  # seconds


def fetch(source: str | os.PathLike[str], *choices: Sequence[str]) -> Path:
    """A local folder that holds `source`, downloading the first file that exists of each choice."""
    if Path(source).is_dir():
        return Path(source)
    if not isinstance(source, str) or not re.fullmatch(r"\w[\w.-]*/[\w.-]+", source):
        raise KiremeError(f"{source} is neither a folder nor a hub name of the form owner/model")

    from huggingface_hub import constants, errors, hf_hub_download

    # A mirror may want a timeout of decades, which overflows the HTTP library's wait to connect.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT)
    folder = None
    for names in choices:
        for name in names:
            try:
                folder = Path(hf_hub_download(source, name)).parent
                break
            except errors.EntryNotFoundError:
                continue
            except Exception as error:  # the hub's HTTP library has exceptions of its own
                reason = type(error).__name__
                raise KiremeError(
                    f"{source} is no folder, and the hub refused: {reason}"
                ) from error
        if folder is None:
            break
    if folder is None:
        raise KiremeError(f"{source} is no folder, and the hub is out of reach or lacks it")
    return folder
