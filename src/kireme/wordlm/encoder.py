"""The word encoder: a copy of the character LM that turns a spelling into a word vector."""

import copy
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from kireme.charlm.model import CharacterLM
from kireme.transformer.packing import ROW_WIDTH

Spelling = tuple[int, ...]

PROJECTION_SCALE = 0.1  # so that one learning rate suits the projection and the blocks


class WordEncoder(nn.Module):
    """Reads `<s> spelling </s>` and returns the state at `</s>`.

    Such states are many times longer than the embeddings that they replace. An `anchored`
    encoder departs from the paper: it adds a projection of the state, which starts at zero, to the
    character LM's own embeddings of the spelling, so training starts from sensible logits.
    """

    def __init__(self, lm: CharacterLM, *, anchored: bool) -> None:
        super().__init__()
        self.bos, self.eos = lm.alphabet.bos, lm.alphabet.eos
        self.network = copy.deepcopy(lm.network)
        self.network.lm_head = None
        self.projection = None
        if anchored:
            width = lm.network.config.width
            self.projection = nn.Linear(width, width, device=lm.network.device)
            nn.init.zeros_(self.projection.weight)
            nn.init.zeros_(self.projection.bias)

    def forward(self, spellings: Sequence[Spelling]) -> Tensor:
        """`(words, width)`. The model is causal, so words share the work on their prefixes."""
        trie = _Trie(spellings, self.bos, self.eos)
        tokens, depths, ends = (
            torch.tensor(rows, device=self.network.device).view(-1, trie.width)
            for rows in (trie.tokens, trie.depths, trie.ends)
        )
        column = torch.arange(trie.width, device=tokens.device)
        ancestors = (column <= column[:, None]) & (column[:, None] < ends[:, None, :])
        states = self.network(tokens, depths, ancestors).flatten(0, 1)
        return self.finish(states.index_select(0, tokens.new_tensor(trie.leaves)), spellings)

    def finish(self, states: Tensor, spellings: Sequence[Spelling]) -> Tensor:
        """From the states at `</s>` to word vectors."""
        if self.projection is None:
            return states.float()
        # As an output a word is much like its first character, and as an input like its last.
        ends = torch.tensor([(s[0], s[-1]) for s in spellings], device=states.device)
        return self.network.wte(ends).mean(1) + PROJECTION_SCALE * self.projection(states).float()


class _Trie:
    """Spellings as trees under `<s>`, with a `</s>` leaf each, laid depth first into equal rows.

    A node's descendants are the columns from its own up to its entry in `ends`.
    """

    def __init__(self, spellings: Sequence[Spelling], bos: int, eos: int) -> None:
        sizes = [len(spelling) + 2 for spelling in spellings]
        self.width = max(*sizes, min(ROW_WIDTH, sum(sizes)))
        self.tokens: list[int] = []
        self.depths: list[int] = []
        self.ends: list[int] = []
        self.leaves = [0] * len(spellings)
        self._path: list[int] = []  # the slots from the root to the newest node
        for index in sorted(range(len(spellings)), key=spellings.__getitem__):
            word = (bos, *spellings[index], eos)
            shared = 0
            for slot, token in zip(self._path, word, strict=False):
                if self.tokens[slot] != token:
                    break
                shared += 1
            if len(word) - shared > -len(self.tokens) % self.width:
                self._fill_row(eos)
                shared = 0
            self._close(shared)
            for token in word[shared:]:
                self._add(token)
            self.leaves[index] = self._path[-1]
        self._fill_row(eos)

    def _add(self, token: int) -> None:
        self.depths.append(len(self._path))
        self._path.append(len(self.tokens))
        self.tokens.append(token)
        self.ends.append(0)

    def _close(self, depth: int) -> None:
        while len(self._path) > depth:
            self.ends[self._path.pop()] = (len(self.tokens) - 1) % self.width + 1

    def _fill_row(self, padding: int) -> None:
        self._close(0)
        while len(self.tokens) % self.width:
            self._add(padding)
            self._close(0)
