"""Linear layers that take the faster of torch's two CPU libraries at inference."""

import torch
from torch import Tensor, nn

# Torch gives float32 to MKL, which leaves AVX-512 unused on AMD processors and is then half as
# fast as oneDNN. With only AVX2, MKL is the faster.
PREFER_ONEDNN = (
    torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
)


def linear(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`rows @ weight.T + bias`."""
    plain = rows.is_cpu and rows.dtype == weight.dtype == torch.float32 and rows.numel()
    training = torch.is_grad_enabled() or torch.is_autocast_enabled("cpu")
    if PREFER_ONEDNN and plain and not training:
        return torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")
    return nn.functional.linear(rows, weight, bias)


class Linear(nn.Linear):
    def forward(self, rows: Tensor) -> Tensor:
        return linear(rows, self.weight, self.bias)
