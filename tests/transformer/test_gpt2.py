import json

import pytest
import safetensors.torch
import torch
import transformers

from kireme.errors import KiremeError
from kireme.transformer.attention import KeyValueCache
from kireme.transformer.checkpoint import load_gpt2, save_gpt2
from kireme.transformer.gpt2 import Gpt2, Gpt2Config
from kireme.transformer.packing import sequence_states
from tests.hub import fetch_or_skip


def tiny(**changes):
    torch.manual_seed(0)
    return Gpt2(Gpt2Config(vocab_size=11, context=40, width=16, layers=2, heads=2, **changes))


@torch.no_grad()
def test_distilgpt2_logits_match_transformers():
    name = "distilbert/distilgpt2"
    ours = load_gpt2(fetch_or_skip(name))
    theirs = transformers.AutoModelForCausalLM.from_pretrained(name)
    tokens = torch.randint(50257, (2, 17), generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(ours.logits(ours(tokens)), theirs(tokens).logits, atol=5e-4, rtol=0)


@pytest.mark.parametrize(
    "changes",
    [{}, {"tie_word_embeddings": False}, {"inner_width": 24, "activation_function": "gelu"}],
)
@torch.no_grad()
def test_saved_model_loads_in_transformers_and_back(tmp_path, changes):
    model, tokens = tiny(**changes), torch.tensor([[0, 5, 7, 2, 9]])
    save_gpt2(model, tmp_path / "ours", bos=0, eos=1)
    theirs = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "ours")
    theirs.save_pretrained(tmp_path / "theirs")
    back = load_gpt2(tmp_path / "theirs")
    expected = model.logits(model(tokens))
    torch.testing.assert_close(theirs(tokens).logits, expected, atol=1e-4, rtol=0)
    torch.testing.assert_close(back.logits(back(tokens)), expected)


@torch.no_grad()
def test_cache_gives_the_states_of_one_pass():
    model, tokens, cache = tiny(), torch.randint(11, (3, 30)), KeyValueCache()
    parts = [model(part, cache=cache) for part in tokens.split([4, 1, 1, 9, *[1] * 15], 1)]
    torch.testing.assert_close(torch.cat(parts, 1), model(tokens), atol=1e-5, rtol=0)


@torch.no_grad()
def test_packed_sequences_do_not_see_each_other():
    model = tiny()
    sequences = [torch.randint(11, (n,)).tolist() for n in [1, 40, 7, 33, 2, 40, 19, 40, 5]]
    alone = torch.cat([model(torch.tensor([tokens]))[0] for tokens in sequences])
    torch.testing.assert_close(sequence_states(model, sequences), alone, atol=1e-5, rtol=0)


def test_recomputing_activations_changes_no_gradient():
    gradients = []
    for recompute in (False, True):
        model = tiny()
        model.decoder.recompute = recompute
        model.logits(model(torch.arange(10)[None])).square().sum().backward()
        gradients.append([weight.grad for weight in model.parameters()])
    torch.testing.assert_close(*gradients)


def test_unsupported_attention_scaling_is_refused(tmp_path):
    save_gpt2(tiny(), tmp_path, bos=0, eos=1)
    config = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"scale_attn_weights": False}))
    with pytest.raises(KiremeError, match="scaling"):
        load_gpt2(tmp_path)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_pickled_weights_run_no_code(tmp_path):
    save_gpt2(tiny(), tmp_path, bos=0, eos=1)
    tensors = safetensors.torch.load((tmp_path / "model.safetensors").read_bytes())
    (tmp_path / "model.safetensors").unlink()
    torch.save(tensors | {"trap": Trap(tmp_path / "sprung")}, tmp_path / "pytorch_model.bin")
    with pytest.raises(KiremeError, match="more than tensors"):
        load_gpt2(tmp_path)
    assert not (tmp_path / "sprung").exists()
