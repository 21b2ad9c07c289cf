"""The nested LM, a word encoder inside a context model, and its de-nesting into a word LM."""

import copy
from collections.abc import Sequence
from itertools import chain

import torch
from torch import Tensor, nn

from kireme.charlm.model import CharacterLM
from kireme.transformer.devices import mixed_precision
from kireme.transformer.gpt2 import Gpt2
from kireme.transformer.packing import run_packed
from kireme.transformer.windows import batches
from kireme.wordlm.encoder import Spelling, WordEncoder
from kireme.wordlm.vocabulary import Vocabulary

END = ""  # the candidate </s>
ENCODING_BATCH = 4000  # tokens


class NestedLM(nn.Module):
    """An LM whose vocabulary is every string: a word's logit is `state · encoder(word)` (eq. 2)."""

    def __init__(self, lm: CharacterLM, *, anchored: bool) -> None:
        super().__init__()
        self.alphabet = lm.alphabet
        self.encoder = WordEncoder(lm, anchored=anchored)
        self.context = copy.deepcopy(lm.network.decoder)
        self.start = nn.Parameter(lm.network.wte.weight[lm.alphabet.bos].detach().clone())
        self.end = nn.Parameter(lm.network.output_table[lm.alphabet.eos].detach().clone())

    def forward(self, candidates: Sequence[Sequence[str]], lengths: Sequence[int]) -> Tensor:
        """Logits `(positions, candidates)`, and -inf where a position has fewer than the most.

        Positions come text by text, `lengths` of them each. A position's first candidate is the
        text's own word, which the context model reads next.
        """
        numbers = {word: n for n, word in enumerate(dict.fromkeys(chain([END], *candidates)))}
        spellings = [tuple(self.alphabet.encode(word)) for word in numbers][1:]
        vectors = torch.cat([self.end[None], self.encoder(spellings)])
        size = max(map(len, candidates))
        rows = [[numbers[word] for word in row] + [-1] * (size - len(row)) for row in candidates]
        chosen = torch.tensor(rows, device=vectors.device)
        choices = nn.functional.embedding(chosen.clamp_min(0), vectors)

        counts = chosen.new_tensor(lengths)
        inputs = choices[:, 0].roll(1, 0)
        inputs[counts.cumsum(0) - counts] = self.start
        states = run_packed(self.context, inputs, lengths)
        # Not a matrix product: logits can run into the hundreds, past bfloat16's precision.
        return (choices * states[:, None]).sum(-1).masked_fill(chosen < 0, -torch.inf)

    @torch.no_grad()
    def encode(self, spellings: Sequence[Spelling]) -> Tensor:
        with mixed_precision(self.start.device):
            parts = batches(spellings, len, ENCODING_BATCH)
            return torch.cat([self.encoder(part) for part in parts])

    @torch.no_grad()
    def denest(self, vocabulary: Vocabulary) -> Gpt2:
        """Stage 4: encode each token once, and make that table the tied embeddings."""
        table = self.encode(vocabulary.spellings())
        table[self.alphabet.bos], table[self.alphabet.eos] = self.start, self.end
        return Gpt2.around(copy.deepcopy(self.context), table)
