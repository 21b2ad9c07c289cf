"""Linear layers that take the faster of torch's two CPU libraries at inference."""

import torch
from torch import Tensor, nn


def linear(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`rows @ weight.T + bias`. Torch gives float32 to MKL, which is half as fast on AMD CPUs."""
    plain = rows.is_cpu and rows.dtype == weight.dtype == torch.float32 and rows.numel()
    training = torch.is_grad_enabled() or torch.is_autocast_enabled("cpu")
    if plain and not training and torch.backends.mkldnn.is_available():
        return torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")
    return nn.functional.linear(rows, weight, bias)


class Linear(nn.Linear):
    def forward(self, rows: Tensor) -> Tensor:
        return linear(rows, self.weight, self.bias)
