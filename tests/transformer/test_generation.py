import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from kireme.transformer.generation import Sampling, choose, generate
from kireme.transformer.gpt2 import Gpt2, Gpt2Config
from kireme.transformer.scoring import token_surprisals
from kireme.transformer.windows import windows


@pytest.fixture
def model():
    torch.manual_seed(1)
    network = Gpt2(Gpt2Config(vocab_size=9, context=24, width=16, layers=2, heads=2))
    network.wte.weight.data *= 0.1  # else the likeliest token is always the one just read
    return network.requires_grad_(False)


@pytest.mark.parametrize(
    ("top_p", "temperature", "expected"),
    [
        (1.0, 1.0, [0.15, 0.5, 0.05, 0.3]),
        (0.7, 1.0, [0, 0.625, 0, 0.375]),
        (0.1, 1.0, [0, 1, 0, 0]),
        (1.0, 0.5, [0.0225 / 0.365, 0.25 / 0.365, 0.0025 / 0.365, 0.09 / 0.365]),
        (1.0, 0.0, [0, 1, 0, 0]),
    ],
)
def test_draws_follow_temperature_and_top_p(top_p, temperature, expected):
    logits = torch.tensor([0.15, 0.5, 0.05, 0.3]).log().expand(20_000, -1)
    sampling = Sampling(max_tokens=1, top_p=top_p, temperature=temperature)
    drawn = choose(logits, sampling, torch.Generator().manual_seed(0))
    assert (drawn.bincount(minlength=4) / len(drawn)).tolist() == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("eos", range(1, 9))
def test_batched_greedy_generation_equals_one_at_a_time(model, eos):
    prompts, expected = [[], [3], [4, 5, 6, 7, 2], [8, 8]], []
    for prompt in prompts:
        tokens = [0, *prompt]
        for _ in range(12):
            token = int(model.logits(model(torch.tensor([tokens])))[0, -1].argmax())
            if token == eos:
                break
            tokens.append(token)
        expected.append(tokens[1 + len(prompt) :])
    sampling = Sampling(max_tokens=12, temperature=0)
    assert generate(model, prompts, sampling, bos=0, eos=eos, context=24) == expected


def test_generation_goes_on_past_the_context(model):
    model.wte.weight[1] = 0
    sampling = Sampling(max_tokens=100, temperature=0)
    (tokens,) = generate(model, [[2] * 50], sampling, bos=0, eos=1, context=24)
    assert len(tokens) == 100


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.integers(1, 4), max_size=150), st.integers(30, 60))
def test_windows_fit_and_keep_each_item_once(sizes, capacity):
    found = list(windows(sizes, capacity, lookahead=capacity // 8))
    assert [i for w in found for i in range(w.first, w.last)] == list(range(len(sizes)))
    assert all(sum(sizes[w.start : w.stop]) <= capacity for w in found)
    assert all(w.start < w.first for w in found[1:])


def test_long_sequences_are_scored_with_the_context_before_them(model):
    tokens = torch.randint(9, (40,)).tolist()
    (bits,) = token_surprisals(model, [tokens], bos=0, context=24)

    def alone(part):
        log_p = model.logits(model(torch.tensor([[0, *part[:-1]]])))[0].log_softmax(-1)
        return (-log_p[range(len(part)), part] / torch.tensor(2.0).log()).tolist()

    assert bits.tolist() == pytest.approx(alone(tokens[:24]) + alone(tokens[16:])[8:], abs=1e-4)
