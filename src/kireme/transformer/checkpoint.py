"""GPT-2 weights on disk, in the layout of transformers."""

import pickle
from pathlib import Path

import msgspec
import safetensors.torch
import torch
from torch import Tensor

from kireme.errors import KiremeError
from kireme.storage.atomic import atomic_path, write_bytes
from kireme.transformer.gpt2 import Gpt2, Gpt2Config

CONFIG, WEIGHTS, PICKLED_WEIGHTS = "config.json", "model.safetensors", "pytorch_model.bin"


def read_config(folder: Path) -> Gpt2Config:
    path = folder / CONFIG
    if not path.is_file():
        raise KiremeError(f"{folder} holds no language model: {CONFIG} is missing")
    try:
        fields = msgspec.json.decode(path.read_bytes(), type=dict)
        if fields.get("model_type") != "gpt2":
            raise KiremeError(f"{folder} is a {fields.get('model_type')} model; only gpt2 loads")
        return msgspec.convert(fields, Gpt2Config)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise KiremeError(f"{path} is corrupt or unsupported: {error}") from error


def read_tensors(path: Path) -> dict[str, Tensor]:
    """Read safetensors, or a torch pickle restricted to plain data so that no code runs."""
    try:
        if path.suffix == ".safetensors":
            return safetensors.torch.load_file(path)
        return torch.load(path, map_location="cpu", weights_only=True)
    except (safetensors.SafetensorError, pickle.UnpicklingError, RuntimeError, EOFError) as error:
        raise KiremeError(f"{path} is corrupt, or holds more than tensors") from error


def load_gpt2(folder: Path, device: torch.device | str = "cpu") -> Gpt2:
    config = read_config(folder)
    path = next((p for p in (folder / WEIGHTS, folder / PICKLED_WEIGHTS) if p.is_file()), None)
    if path is None:
        raise KiremeError(f"{folder} holds no weights: {WEIGHTS} is missing")
    stored = {name.removeprefix("transformer."): t for name, t in read_tensors(path).items()}
    with torch.device("meta"):
        model = Gpt2(config)
    state = {}
    for name, blank in model.state_dict().items():
        tensor = stored.get(name.removeprefix("decoder."))
        if tensor is None or (tensor := _flip(name, tensor)).shape != blank.shape:
            raise KiremeError(f"{path} is corrupt: {name} is missing or does not fit {CONFIG}")
        state[name] = tensor.to(device, torch.float32).contiguous()
        if not state[name].isfinite().all():
            raise KiremeError(f"{path} is corrupt: {name} is not finite")
    model.load_state_dict(state, assign=True)
    return model


def save_gpt2(model: Gpt2, folder: Path, *, bos: int, eos: int) -> None:
    """Write the config, then the weights: in half precision, if that loses nothing."""
    fields = msgspec.to_builtins(model.config) | {
        "model_type": "gpt2",
        "architectures": ["GPT2LMHeadModel"],
        "bos_token_id": bos,
        "eos_token_id": eos,
        "dtype": "float32",
    }
    write_bytes(folder / CONFIG, msgspec.json.format(msgspec.json.encode(fields)), overwrite=True)
    tensors = {}
    for name, tensor in model.state_dict().items():
        prefix = "" if name.startswith("lm_head") else "transformer."
        tensors[prefix + name.removeprefix("decoder.")] = _flip(name, tensor).cpu().contiguous()
    if all(tensor.half().float().equal(tensor) for tensor in tensors.values()):
        tensors = {name: tensor.half() for name, tensor in tensors.items()}
    with atomic_path(folder / WEIGHTS, overwrite=True) as scratch:
        scratch.write_bytes(safetensors.torch.save(tensors, {"format": "pt"}))


def _flip(name: str, tensor: Tensor) -> Tensor:
    """transformers computes `x @ W` in the blocks, where `nn.Linear` computes `x @ W.T`."""
    return tensor.T if ".c_" in name and tensor.ndim == 2 else tensor
