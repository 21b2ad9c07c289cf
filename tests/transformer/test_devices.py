import pytest
import torch

import kireme
from kireme.transformer import devices, generation
from tests import toy


def test_an_unknown_device_is_a_clear_error():
    for name in ("abacus", "cuda:99"):
        with pytest.raises(kireme.KiremeError, match="cannot use device"):
            devices.choose_device(name)


@pytest.mark.parametrize("recipe", ["paper", "default"])
def test_synthesis_runs_in_bfloat16(tmp_path, monkeypatch, toy_lm_folder, recipe):
    for module in (devices, generation):
        monkeypatch.setattr(module, "has_bfloat16", lambda _: True)
    model = kireme.synthesize(tmp_path, lm=toy_lm_folder, recipe=recipe, settings=toy.MINIMAL)
    assert model.generate(toy.WORDS[0], seed=0).startswith(toy.WORDS[0])
    exact, fast = model.network, generation.frozen_copy(model.network)
    tokens = torch.tensor([[0, 270, 271, 272]], device=exact.device)
    expected, found = (net.logits(net(tokens)).float().softmax(-1) for net in (exact, fast))
    assert fast.wte.weight.dtype == torch.bfloat16
    torch.testing.assert_close(found, expected, atol=0.2, rtol=0)
