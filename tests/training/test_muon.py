from functools import partial

import pytest
import torch

from kireme.training.muon import Muon


@pytest.mark.parametrize("shape", [(48, 16), (16, 48), (24, 24)])
def test_steps_are_those_of_torchs_muon(shape):
    def moved_by(kind):
        torch.manual_seed(0)
        weight, unused = (torch.nn.Parameter(torch.randn(shape)) for _ in range(2))
        start, optimizer = weight.detach().clone(), kind([weight, unused], 0.05)
        for _ in range(4):
            weight.grad = torch.randn(shape)
            optimizer.step()
        return weight.detach() - start

    expected = moved_by(partial(torch.optim.Muon, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"))
    assert (moved_by(Muon) - expected).norm() < 0.03 * expected.norm()  # torch's is in bfloat16
