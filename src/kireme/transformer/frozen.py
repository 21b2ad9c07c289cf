"""Faster stand-ins for `nn.Linear`, for inference on a CPU."""

import torch
from torch import Tensor, nn

from kireme.transformer.devices import has_bfloat16


class PackedLinear(nn.Module):
    """The same product through oneDNN, with the weights laid out for it once.

    Torch gives float32 to MKL, which runs at under half the speed on AMD processors, and lays
    bfloat16 weights out anew for each product, which for a few rows is most of the work.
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

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        weight, scales = quantise(weight.detach())
        self.weight, self.scales = weight.T, scales.T
        self.bias = torch.zeros(len(weight)) if bias is None else bias.detach()
        self.result_type = torch.bfloat16 if has_bfloat16(weight.device) else torch.float32

    def forward(self, rows: Tensor) -> Tensor:
        whole, scales = quantise(rows.float())
        product = torch._int_mm(whole, self.weight).float().mul_(scales)
        return torch.addcmul(self.bias, product, self.scales, out=product).to(self.result_type)


def quantise(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Int8 rows, and the column of scales that takes them back to about `rows`."""
    scales = rows.abs().amax(1, keepdim=True).clamp_min_(1e-20) / 127
    return (rows / scales).round_().to(torch.int8), scales


def pack_linears(model: nn.Module) -> None:
    """Use `PackedLinear` where the hardware gains by it."""
    on_cpu = next(model.parameters()).is_cpu
    if on_cpu and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512"):
        replace_linears(model, PackedLinear)


def replace_linears(model: nn.Module, stand_in: type[PackedLinear | Int8Linear]) -> None:
    for name, child in model.named_children():
        if isinstance(child, nn.Linear):
            setattr(model, name, stand_in(child.weight, child.bias))
        else:
            replace_linears(child, stand_in)
