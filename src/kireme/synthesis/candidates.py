"""Draw the words that teacher and student are compared on, at all positions of a batch at once.

Every character that the character LM reads, in a text or in a sample, becomes a node that keeps
its state and its probability. The teacher's weights then need no second pass.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor

from kireme.charlm.model import CharacterLM
from kireme.synthesis.nested import END
from kireme.transformer.attention import KeyValueCache
from kireme.transformer.generation import draw

NO_NODE = -1
ROUNDS = (1, 1, 2, 4)  # the sizes of successive rounds of sampling, in units of the first


class Position(NamedTuple):
    """Where a word of a text begins. The word is `END` at the end of the text."""

    text: int
    start: int
    word: str


@dataclass(frozen=True)
class Candidates:
    words: list[list[str]]  # at each position: the text's own word, then distinct others
    paths: Tensor  # (positions, candidates, characters): nodes, padded with NO_NODE
    parents: Tensor  # (nodes,): the node before, or NO_NODE for <s>
    states: Tensor  # (nodes, width)
    log_probabilities: Tensor  # (nodes,): of the node's character, given all before it


@dataclass(slots=True)
class _Sample:
    """A continuation being drawn, a token at a time."""

    node: int
    word: str = ""
    tokens: tuple[int, ...] = ()  # of a character that is not yet whole
    log_probability: float = 0.0  # of those tokens
    open: bool = True
    prefixes: list[str] = field(default_factory=list)


class CandidateSampler:
    """Reads `texts` once, then samples continuations against their key-value cache."""

    @torch.no_grad()
    def __init__(self, lm: CharacterLM, texts: Sequence[str]) -> None:
        self.lm = lm
        spelled = [lm.spell_out(text) for text in texts]
        width = max(len(tokens) for tokens, _ in spelled)
        tokens = self._tensor([row + row[-1:] * (width - len(row)) for row, _ in spelled])
        self._cache = KeyValueCache()
        states = lm.network(tokens, cache=self._cache)
        log_p = self._log_softmax(states[:, :-1]).gather(-1, tokens[:, 1:, None])[:, :, 0].tolist()

        self._ends = [ends for _, ends in spelled]
        self._states = [states.flatten(0, 1)]
        self._roots: list[int] = []
        self._nodes: list[tuple[int, int, float]] = []  # parent, row of its state, log probability
        for text, ends in enumerate(self._ends):
            self._roots.append(len(self._nodes))
            self._nodes.append((NO_NODE, text * width, 0.0))
            for before, end in pairwise(ends):
                parent = len(self._nodes) - 1
                self._nodes.append((parent, text * width + end, sum(log_p[text][before:end])))
        # The texts' states, as `CharacterLM.read` gives them.
        self.text_states = self._states[0][self._tensor([row for _, row, _ in self._nodes])]

    @torch.no_grad()
    def sample(self, positions: Sequence[Position], count: int, length: int) -> Candidates:
        """`count` candidates of up to `length` characters at each position.

        The paper samples until it has enough. Where the LM is all but certain that may take very
        long, so this stops after `ROUNDS` and leaves such a position with fewer.
        """
        found = [{position.word: None} for position in positions]  # ordered sets
        known = [self._own_nodes(position) for position in positions]  # string -> its last node
        for size in ROUNDS:
            short = [index for index, words in enumerate(found) if len(words) < count]
            if not short:
                break
            drawn = self._draw(
                [positions[index] for index in short],
                [known[index] for index in short],
                [END in found[index] for index in short],
                size * (math.ceil(count / length) + 1),
                length,
            )
            for index, samples in zip(short, drawn, strict=True):
                for prefix in (prefix for sample in samples for prefix in sample.prefixes):
                    if len(found[index]) < count:
                        found[index][prefix] = None

        def path(word: str, nodes: dict[str, int]) -> list[int]:
            steps = [nodes[word[: n + 1]] for n in range(max(len(word), 1))]
            return steps + [NO_NODE] * (length - len(steps))

        most = max(map(len, found))
        paths = [
            [path(word, nodes) for word in words] + [[NO_NODE] * length] * (most - len(words))
            for words, nodes in zip(found, known, strict=True)
        ]
        parents, rows, log_p = zip(*self._nodes, strict=True)
        return Candidates(
            [list(words) for words in found],
            self._tensor(paths),
            self._tensor(parents),
            torch.cat(self._states)[self._tensor(rows)],
            self._tensor(log_p),
        )

    def _own_nodes(self, position: Position) -> dict[str, int]:
        first = self._roots[position.text] + position.start + 1
        return {position.word[: n + 1]: first + n for n in range(max(len(position.word), 1))}

    def _draw(
        self,
        positions: list[Position],
        known: list[dict[str, int]],
        has_end: list[bool],
        count: int,
        length: int,
    ) -> list[list[_Sample]]:
        """`count` samples a position. Each position is one cache row, which its samples share."""
        network, eos = self.lm.network, self.lm.alphabet.eos
        origins = [self._roots[p.text] + p.start for p in positions]
        samples = [[_Sample(origin) for _ in range(count)] for origin in origins]
        slots = self._tensor([self._ends[p.text][p.start] for p in positions])
        texts = self._tensor([p.text for p in positions])
        self._cache.reserve(count * length, spare=0)  # now, while it has one row a text
        cache = self._cache.select(texts)
        mask = torch.arange(cache.length, device=slots.device) <= slots[:, None, None]
        mask = mask.expand(-1, count, -1)
        own = torch.eye(count, dtype=torch.bool, device=slots.device)

        log_p = self._log_softmax(self.text_states[self._tensor(origins)])
        weights = log_p.exp() + 1e-30
        weights[self._tensor(has_end), eos] = 0  # drawing it again would add nothing
        tokens = draw(weights, count)
        chosen = log_p.gather(-1, tokens)
        active = list(range(len(positions)))
        while True:
            slots = (slots + 1).clamp_max(network.config.context - 1)
            mask = torch.cat([mask, own.expand(len(mask), -1, -1)], -1)
            states = network(tokens, slots[:, None], mask, cache)
            row = sum(map(len, self._states))
            self._states.append(states.flatten(0, 1))
            for index, new, scores in zip(active, tokens.tolist(), chosen.tolist(), strict=True):
                for sample, token, score in zip(samples[index], new, scores, strict=True):
                    if sample.open:
                        self._extend(sample, token, score, row, known[index], length)
                    row += 1
            going = [n for n, index in enumerate(active) if any(s.open for s in samples[index])]
            if not going:
                return samples
            if len(going) <= 0.7 * len(active):  # worth copying the cache
                rows = self._tensor(going)
                cache, active = cache.select(rows), [active[n] for n in going]
                states, slots, mask = states[rows], slots[rows], mask[rows]
            weights = network.logits(states.flatten(0, 1)).softmax(-1, dtype=torch.float32)
            tokens = draw(weights)
            chosen = weights.gather(-1, tokens).log().view(-1, count)
            tokens = tokens.view(-1, count)

    def _extend(
        self,
        sample: _Sample,
        token: int,
        score: float,
        row: int,
        known: dict[str, int],
        length: int,
    ) -> None:
        """Add a token. A sample ends at `</s>`, at `length`, or at bytes that spell nothing."""
        alphabet = self.lm.alphabet
        sample.tokens += (token,)
        sample.log_probability += score
        if sample.tokens == (alphabet.eos,) and not sample.word:
            sample.open = False
        else:
            character = alphabet.character(sample.tokens)
            if not character:
                sample.open = character is not None
                return
            sample.word += character
            sample.open = len(sample.word) < length
        if sample.word not in known:
            known[sample.word] = len(self._nodes)
            self._nodes.append((sample.node, row, sample.log_probability))
        sample.node, sample.tokens, sample.log_probability = known[sample.word], (), 0.0
        sample.prefixes.append(sample.word)

    def _log_softmax(self, states: Tensor) -> Tensor:
        return self.lm.network.logits(states).log_softmax(-1, dtype=torch.float32)

    def _tensor(self, values: Sequence[object]) -> Tensor:
        return torch.tensor(values, device=self.lm.network.device)
