"""Faster stand-ins for `nn.Linear`, for inference on a CPU."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from kireme.transformer.devices import has_bfloat16
from kireme.transformer.linear import PREFER_ONEDNN


class PackedLinear(nn.Module):
    """The same product through oneDNN, with the weights laid out for it once.

    Torch lays them out anew for each product, which for a few rows is most of the work.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(weight.detach(), 256)
        self.bias = bias

    def __reduce__(self) -> tuple:
        return PackedLinear, (self.weight.to_dense(), self.bias)  # that layout cannot be pickled

    def forward(self, rows: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(rows, self.weight, self.bias, "none", [], "")


class Int8Linear(nn.Module):
    """Weights with a scale for each output, times inputs with a scale for each row.

    No scale is shared between rows, so a text's result does not depend on its batch.
    """

    largest_weight = 127

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.weight, scales = quantise(weight.detach(), self.largest_weight)
        self.scales = scales.T
        self.bias = torch.zeros(len(weight)) if bias is None else bias.detach()
        self.result_type = torch.bfloat16 if has_bfloat16(weight.device) else torch.float32

    def forward(self, rows: Tensor) -> Tensor:
        whole, scales = quantise(rows.float(), 127)
        product = self.multiply(whole).mul_(scales)
        return torch.addcmul(self.bias, product, self.scales, out=product).to(self.result_type)

    def multiply(self, whole: Tensor) -> Tensor:
        return torch._int_mm(whole, self.weight.T).float()


class Avx2Int8Linear(Int8Linear):
    """For x86 without AVX-512 VNNI, where `torch._int_mm` is a plain loop, fifty times slower."""

    # These processors add pairs of products in 16 bits, and 2 * 255 * 64 still fits.
    largest_weight = 64

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__(weight, bias)
        self.packed = torch.ops.onednn.qlinear_prepack(self.weight, None)

    def __reduce__(self) -> tuple:
        return Avx2Int8Linear, (self.weight * self.scales.T, self.bias)  # `packed` cannot be

    def multiply(self, whole: Tensor) -> Tensor:
        unsigned = whole.view(torch.uint8) ^ 128
        weight = self.packed, torch.ones(1), torch.zeros(1, dtype=torch.long)
        return torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, 128, *weight, None, 1.0, 0, torch.float32, "none", [], ""
        )


def quantise(rows: Tensor, largest: int) -> tuple[Tensor, Tensor]:
    """Int8 rows, and the column of scales that takes them back to about `rows`."""
    scales = rows.abs().amax(1, keepdim=True).clamp_min_(1e-20) / largest
    return (rows / scales).round_().to(torch.int8), scales


def pack_linears(model: nn.Module) -> None:
    """Use `PackedLinear` where the hardware gains by it."""
    if PREFER_ONEDNN and next(model.parameters()).is_cpu:
        _replace_linears(model, PackedLinear)


def quantise_linears(model: nn.Module) -> None:
    features = torch.cpu.get_capabilities()
    older = features.get("avx2") and not features.get("avx512_vnni")
    _replace_linears(model, Avx2Int8Linear if older else Int8Linear)


def _replace_linears(model: nn.Module, stand_in: Callable[[Tensor, Tensor], nn.Module]) -> None:
    for name, child in model.named_children():
        if isinstance(child, nn.Linear):
            setattr(model, name, stand_in(child.weight, child.bias))
        else:
            _replace_linears(child, stand_in)
