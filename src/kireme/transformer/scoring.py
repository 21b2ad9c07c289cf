"""How surprised a model is by each token of a sequence."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from kireme.transformer.gpt2 import Gpt2
from kireme.transformer.packing import flatten, sequence_states
from kireme.transformer.windows import batches, windows

BATCH_TOKENS = 512


@torch.inference_mode()
def token_surprisals(
    model: Gpt2, sequences: Sequence[Sequence[int]], *, bos: int, context: int
) -> list[np.ndarray]:
    """Bits for each token, given `<s>` and the tokens before it, or at least `context // 3`."""
    results = [np.zeros(len(tokens)) for tokens in sequences]
    parts = (
        (result[window.first : window.last], tokens[window.start : window.stop])
        for tokens, result in zip(sequences, results, strict=True)
        if tokens
        for window in windows([1] * len(tokens), context)
    )
    for batch in batches(parts, lambda part: len(part[1]), BATCH_TOKENS):
        states = sequence_states(model, [[bos, *tokens[:-1]] for _, tokens in batch])
        targets = flatten([tokens for _, tokens in batch], model.device)
        nats = functional.cross_entropy(model.logits(states).float(), targets, reduction="none")
        bits, end = nats.cpu().numpy() / math.log(2), 0
        for kept, tokens in batch:
            end += len(tokens)
            kept[:] = bits[end - len(kept) : end]
    return results
