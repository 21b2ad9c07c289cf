"""Which device to run on, and in which precision."""

import os
from contextlib import AbstractContextManager

import torch

from kireme.errors import KiremeError


def choose_device(name: str | None = None) -> torch.device:
    """The named device; by default this process's GPU if there is one, else the CPU."""
    if name is None:
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cuda":
        name = f"cuda:{os.environ.get('LOCAL_RANK', 0)}"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).splitlines()[0].split(". ")[0]
        raise KiremeError(f"cannot use device {name!r}: {reason}") from error


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16 itself. Emulated, it is slower than float32."""
    if os.environ.get("KIREME_PRECISION") == "fp32":
        return False
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    features = torch.cpu.get_capabilities()
    return device.type == "cpu" and bool(features.get("avx512_bf16") or features.get("amx_bf16"))


def mixed_precision(device: torch.device) -> AbstractContextManager[object]:
    """Run matrix products in bfloat16 where that is faster."""
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))
