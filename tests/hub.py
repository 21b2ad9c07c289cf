"""Real checkpoints for the parity tests."""

import pytest
from huggingface_hub import hf_hub_download

from kireme.errors import KiremeError
from kireme.storage.hub import fetch


def fetch_or_skip(name):
    try:
        return fetch(name, ["config.json"], ["model.safetensors"])
    except KiremeError:
        with pytest.raises(OSError):  # or the fault is ours
            hf_hub_download(name, "model.safetensors")
        pytest.skip("the hub is out of reach")
