"""Faster stand-ins for `nn.Linear`, for inference on a CPU."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from kireme.transformer.devices import has_bfloat16


class PackedLinear(nn.Module):
    """The same float32 product through oneDNN, with the weights laid out for it once.

    Torch's default is MKL, which runs at under half the speed on AMD processors.
    """

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), 256)
        self.bias = linear.bias

    def forward(self, rows: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(rows, self.weight, self.bias, "none", [], "")


class Int8Linear(nn.Module):
    """Weights with a scale for each output, times inputs with a scale for each row.

    No scale is shared between rows, so a text's result does not depend on its batch.
    """

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        weight, scales = quantise(linear.weight.detach())
        self.weight, self.scales = weight.T, scales.T
        self.bias = torch.zeros(len(weight)) if linear.bias is None else linear.bias.detach()
        self.result_type = torch.bfloat16 if has_bfloat16(weight.device) else torch.float32

    def forward(self, rows: Tensor) -> Tensor:
        whole, scales = quantise(rows.float())
        product = torch._int_mm(whole, self.weight).float().mul_(scales)
        return torch.addcmul(self.bias, product, self.scales, out=product).to(self.result_type)


def quantise(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Int8 rows, and the column of scales that takes them back to about `rows`."""
    scales = rows.abs().amax(1, keepdim=True).clamp_min_(1e-20) / 127
    return (rows / scales).round_().to(torch.int8), scales


def replace_linears(model: nn.Module, stand_in: Callable[[nn.Linear], nn.Module]) -> None:
    for name, child in model.named_children():
        if isinstance(child, nn.Linear):
            setattr(model, name, stand_in(child))
        else:
            replace_linears(child, stand_in)
