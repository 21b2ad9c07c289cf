"""CANINE's weights on disk, under the names and in the shapes that transformers gives them."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional

from kireme.canine.config import CanineConfig
from kireme.canine.encoder import Encoder
from kireme.errors import KiremeError
from kireme.storage.atomic import write_bytes
from kireme.storage.hub import fetch
from kireme.transformer.checkpoint import CONFIG, PICKLED_WEIGHTS, WEIGHTS, read_tensors

VERSION = 1
PREFIX = "canine."  # before the encoder's names, in a checkpoint that has a head
OWN_TYPE = "kireme-canine"  # so that transformers refuses what it would compute wrongly

_RENAMED = {
    r"^embeddings\.positions": "char_embeddings.char_position_embeddings",
    r"^embeddings\.segments": "char_embeddings.token_type_embeddings",
    r"^embeddings\.norm": "char_embeddings.LayerNorm",
    r"^local": "initial_char_encoder.layer.0",
    r"^deep": "encoder.layer",
    r"^final": "final_char_encoder.layer.0",
    r"^pooler": "pooler.dense",
    r"^downsampler\.convolution": "chars_to_molecules.conv",
    r"^downsampler\.norm": "chars_to_molecules.LayerNorm",
    r"^upsampler\.bias": "projection.conv.bias",
    r"^upsampler\.norm": "projection.LayerNorm",
    r"(?<=\d)\.(query|key|value)": r".attention.self.\1",
    r"(?<=\d)\.mix": ".attention.output.dense",
    r"(?<=\d)\.attention_norm": ".attention.output.LayerNorm",
    r"(?<=\d)\.widen": ".intermediate.dense",
    r"(?<=\d)\.narrow": ".output.dense",
    r"(?<=\d)\.output_norm": ".output.LayerNorm",
}
_CHARACTERS = "embeddings.characters.weight"
_HASH = "char_embeddings.HashBucketCodepointEmbedder_{}.weight"
_POSITIONS = "char_embeddings.char_position_embeddings.weight"
_DOWN, _UP = "chars_to_molecules.conv.weight", "projection.conv.weight"
_UP_CHARACTERS, _UP_MOLECULES = "upsampler.characters.weight", "upsampler.molecules.weight"


def load_encoder(source: str | os.PathLike[str], **changes: Any) -> Encoder:
    """Open a folder or a hub name. `changes` are config values; n-grams added so start at zero."""
    return load_with_head(source, **changes)[0]


def load_with_head(
    source: str | os.PathLike[str], **changes: Any
) -> tuple[Encoder, dict[str, Tensor]]:
    """The encoder, and the checkpoint's other tensors."""
    saved = read_config(source)
    folder = fetch(source, [WEIGHTS, PICKLED_WEIGHTS])
    path = next((p for p in (folder / WEIGHTS, folder / PICKLED_WEIGHTS) if p.is_file()), None)
    if path is None:
        raise KiremeError(f"{source} holds no weights; if its training was cut short, resume it")
    stored = {name.removeprefix(PREFIX): t.float() for name, t in read_tensors(path).items()}
    if not all(tensor.sum().isfinite() for tensor in stored.values()):
        raise KiremeError(f"{path} is corrupt: some weights are not finite")
    config = msgspec.structs.replace(saved, **changes)
    with torch.device("meta"):
        encoder = Encoder(config)
    if encoder.embeddings.ngrams is not None and not saved.ngrams:
        stored["embeddings.ngrams.weight"] = torch.zeros(encoder.embeddings.ngrams.weight.shape)
    try:
        _from_transformers(stored, config)
        state = {name: stored.pop(_their_name(name)).contiguous() for name in encoder.state_dict()}
        encoder.load_state_dict(state, assign=True)
    except (KeyError, RuntimeError, IndexError) as error:
        raise KiremeError(f"{path} is corrupt: its weights do not fit {CONFIG}") from error
    return encoder.eval(), stored


def read_config(source: str | os.PathLike[str]) -> CanineConfig:
    path = fetch(source, [CONFIG]) / CONFIG
    if not path.is_file():
        raise KiremeError(f"{source} holds no CANINE model: {CONFIG} is missing")
    try:
        fields = msgspec.json.decode(path.read_bytes(), type=dict)
        if fields.get("model_type") not in ("canine", OWN_TYPE):
            raise KiremeError(f"{source} is a {fields.get('model_type')} model, not CANINE")
        if msgspec.convert(fields.get("kireme_version", VERSION), int) > VERSION:
            raise KiremeError(f"{source} was written by a newer kireme; upgrade kireme")
        config = msgspec.convert(fields, CanineConfig)
        if fields["model_type"] == OWN_TYPE:
            return config
        return msgspec.structs.replace(config, positions=min(config.positions, config.buckets))
    except (msgspec.DecodeError, ValueError) as error:
        raise KiremeError(f"{path} is corrupt or unsupported: {error}") from error


def save_encoder(
    encoder: Encoder, folder: Path, head: nn.Module | None = None, **fields: Any
) -> None:
    """Write the config, with any further `fields`, and then the weights."""
    config = encoder.config
    kind = "canine" if config.fits_transformers else OWN_TYPE
    fields |= {"model_type": kind, "kireme_version": VERSION, **msgspec.to_builtins(config)}
    write_bytes(folder / CONFIG, msgspec.json.format(msgspec.json.encode(fields)), overwrite=True)
    tensors = _to_transformers(encoder.state_dict(), config)
    if head is not None:
        tensors = {PREFIX + name: tensor for name, tensor in tensors.items()} | head.state_dict()
    tensors = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
    write_bytes(folder / WEIGHTS, safetensors.torch.save(tensors, {"format": "pt"}), overwrite=True)


def _their_name(name: str) -> str:
    for ours, theirs in _RENAMED.items():
        name = re.sub(ours, theirs, name)
    return name


def _to_transformers(state: Mapping[str, Tensor], config: CanineConfig) -> dict[str, Tensor]:
    tensors = {_their_name(name): tensor for name, tensor in state.items()}
    if config.hashing != "none":
        for index, table in enumerate(tensors.pop(_CHARACTERS).chunk(config.hashes)):
            tensors[_HASH.format(index)] = table.clone()
    if config.fits_transformers:
        missing = config.buckets - config.positions
        tensors[_POSITIONS] = functional.pad(tensors[_POSITIONS], (0, 0, 0, missing))
    if config.rate > 1:  # a convolution's weight is (outputs, inputs, taps)
        tensors[_DOWN] = tensors[_DOWN].unflatten(1, (config.rate, -1)).mT
        halves = [tensors.pop(_UP_MOLECULES).unflatten(0, (config.kernel, -1)).permute(1, 2, 0)]
        if config.concatenate:
            halves.insert(0, tensors.pop(_UP_CHARACTERS).unflatten(1, (config.kernel, -1)).mT)
        tensors[_UP] = torch.cat(halves, 1)
    return tensors


def _from_transformers(tensors: dict[str, Tensor], config: CanineConfig) -> None:
    """Undo the reshaping of `_to_transformers`, in place."""
    if config.hashing != "none":
        tables = [tensors.pop(_HASH.format(index)) for index in range(config.hashes)]
        tensors[_CHARACTERS] = torch.cat(tables)
    tensors[_POSITIONS] = tensors[_POSITIONS][: config.positions]
    if config.rate > 1:
        tensors[_DOWN] = tensors[_DOWN].mT.flatten(1)
        both = tensors.pop(_UP)
        tensors[_UP_MOLECULES] = both[:, -config.width :].permute(2, 0, 1).flatten(0, 1)
        if config.concatenate:
            tensors[_UP_CHARACTERS] = both[:, : -config.width].mT.flatten(1)
