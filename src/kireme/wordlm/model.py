"""The word LM: an ordinary GPT-2 over words, which finds its own input's words by beam search."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
import torch

from kireme.charlm.alphabet import decode
from kireme.charlm.boundary import BoundaryEstimator
from kireme.charlm.model import CharacterLM, per_character
from kireme.charlm.windowed import BATCH_CHARACTERS, WindowedSegmenter
from kireme.errors import KiremeError
from kireme.text.rules import FREE
from kireme.transformer.frozen import pack_linears
from kireme.transformer.generation import Sampling, frozen_copy, generate
from kireme.transformer.gpt2 import Gpt2
from kireme.transformer.scoring import token_surprisals
from kireme.transformer.windows import batches
from kireme.wordlm.beam import BeamConfig, Beams, search
from kireme.wordlm.lattice import Lattice, build_lattice
from kireme.wordlm.vocabulary import Vocabulary

CONTEXT_WORDS = 64  # training texts rarely have more, so later positions are poorly trained
GENERATION_BATCH = 128


class ScoredWord(NamedTuple):
    word: str
    bits: float


class WordLM(WindowedSegmenter):
    def __init__(
        self,
        lm: CharacterLM,
        estimator: BoundaryEstimator,
        network: Gpt2,
        vocabulary: Vocabulary,
        beam: BeamConfig,
        **options: Any,
    ) -> None:
        super().__init__(lm, **options)
        self.estimator = estimator
        self.network = network
        self.vocabulary = vocabulary
        self.beam = beam

    def score_windows(self, texts: list[str], rules: list[np.ndarray]) -> list[np.ndarray]:
        return self._best_cuts(texts, rules, self.beam)

    def surprisal(self, words: Sequence[str]) -> list[float]:
        """Bits for each of the given words, the first included, read as one unspaced text."""
        return self.surprisal_batch([words])[0]

    def surprisal_batch(self, sentences: Sequence[Sequence[str]]) -> list[list[float]]:
        """A word outside the vocabulary gets the summed bits of its pieces."""
        if any(isinstance(words, str) for words in sentences):
            raise TypeError("surprisal takes a list of words; for a raw text, call score")
        pieces = [[self.vocabulary.split(self.lm.view(w)) for w in words] for words in sentences]
        bits = self._bits([[token for word in words for token in word] for words in pieces])
        return [
            [float(values[a:b].sum()) for a, b in pairwise(accumulate(map(len, words), initial=0))]
            for words, values in zip(pieces, bits, strict=True)
        ]

    def score(self, text: str) -> list[ScoredWord]:
        """The model's own words for `text`, with their surprisals in bits."""
        return self.score_batch([text])[0]

    def score_batch(self, texts: Sequence[str]) -> list[list[ScoredWord]]:
        """White space is read like any token, and its bits go to the word after it."""
        sentences = [[token.surface for token in tokens] for tokens in self.tokenize_batch(texts)]
        results: list[list[ScoredWord]] = []
        for surfaces, values in zip(sentences, self.surprisal_batch(sentences), strict=True):
            results.append([])
            owed = 0.0
            for surface, bits in zip(surfaces, values, strict=True):
                owed += bits
                if not surface.isspace():
                    results[-1].append(ScoredWord(surface, owed))
                    owed = 0.0
        return results

    def bits_per_character(self, texts: Sequence[str], *, width: int = 4) -> float:
        """An upper bound on the bits of all texts, ends included, over their count of characters.

        It sums the `width` best paths of each text, or takes the best one past a window's length.
        """
        beam, alphabet = BeamConfig(width=width, prune_ratio=0), self.lm.alphabet
        viewed = sorted(map(self.lm.view, texts), key=len)
        short = [text for text in viewed if len(alphabet.encode(text)) <= self.window_tokens]
        long = [text for text in viewed if len(alphabet.encode(text)) > self.window_tokens]
        bits = 0.0
        for batch in batches(short, lambda text: (len(text) + 1) * width, BATCH_CHARACTERS):
            lattice = build_lattice(self.vocabulary, batch, list(map(self.gap_rules, batch)))
            finals = self._search(lattice, beam).finals.astype(np.float64)
            bits -= np.logaddexp.reduce(finals, 1).sum() / math.log(2)
        paths = [[*tokens, alphabet.eos] for tokens in self._encode(long, beam)]
        return per_character(bits + sum(values.sum() for values in self._bits(paths)), texts)

    def generate(self, prompt: str = "", **options: Any) -> str:
        """`prompt` and its continuation. The options are those of `generate_batch`."""
        return self.generate_batch([prompt], **options)[0]

    def generate_batch(
        self,
        prompts: Sequence[str],
        *,
        max_words: int = 100,
        temperature: float = 1.0,
        top_p: float = 1.0,
        seed: int | None = None,
    ) -> list[str]:
        """Continue each prompt until the model ends the text, or for `max_words` tokens."""
        if isinstance(prompts, str):
            raise TypeError("generate_batch takes a list of prompts; for one, call generate")
        sampling = Sampling(max_tokens=max_words, temperature=temperature, top_p=top_p)
        if seed is not None and seed < 0:
            raise KiremeError("a seed cannot be negative")
        generator = torch.Generator().manual_seed(int(np.random.default_rng(seed).integers(2**63)))
        distinct = list(dict.fromkeys(prompts))
        encoded = dict(zip(distinct, self._encode(distinct, self.beam), strict=True))
        results = []
        for batch in batches(prompts, lambda _: 1, GENERATION_BATCH):
            outputs = generate(
                self._sampler,
                [encoded[prompt] for prompt in batch],
                sampling,
                bos=self.lm.alphabet.bos,
                eos=self.lm.alphabet.eos,
                context=self.context,
                generator=generator,
            )
            for prompt, tokens in zip(batch, outputs, strict=True):
                results.append(prompt + decode(self.vocabulary.pieces, tokens))
        return results

    @property
    def context(self) -> int:
        return min(CONTEXT_WORDS, self.network.config.context)

    @cached_property
    def _sampler(self) -> Gpt2:
        sampler = frozen_copy(self.network)
        pack_linears(sampler)
        return sampler

    def _bits(self, sequences: Sequence[Sequence[int]]) -> list[np.ndarray]:
        bos = self.lm.alphabet.bos
        return token_surprisals(self.network, sequences, bos=bos, context=self.context)

    def _encode(self, texts: Sequence[str], beam: BeamConfig) -> list[list[int]]:
        """The tokens of the best path through each text."""
        rules = list(map(self.gap_rules, texts))
        margins = self.through_windows(lambda t, r: self._best_cuts(t, r, beam), texts, rules)
        return [
            [
                token
                for start, end in pairwise(np.flatnonzero(scores > 0))
                for token in self.vocabulary.spell(text[start:end])
            ]
            for text, scores in zip(map(self.lm.view, texts), margins, strict=True)
        ]

    def _search(
        self, lattice: Lattice, beam: BeamConfig, cut_logits: np.ndarray | None = None
    ) -> Beams:
        bos, eos = self.lm.alphabet.bos, self.lm.alphabet.eos
        return search(self.network, lattice, beam, bos=bos, eos=eos, cut_logits=cut_logits)

    def _best_cuts(
        self, texts: list[str], rules: list[np.ndarray], beam: BeamConfig
    ) -> list[np.ndarray]:
        """For each gap, a margin that is positive where the best path cuts."""
        lattice = build_lattice(self.vocabulary, texts, rules)
        cut_logits = np.zeros(lattice.edges.shape[:2], np.float32)
        if beam.join_unknown or beam.guidance:
            for row, logits in enumerate(self.estimator.gap_logits(self.lm.read(texts), texts)):
                cut_logits[row, lattice.nodes[row]] = np.where(rules[row] == FREE, logits, 0)
        beams = self._search(lattice, beam, cut_logits if beam.guidance else None)
        results = []
        for row, (nodes, margins) in enumerate(zip(lattice.nodes, beams.margins(), strict=True)):
            cuts = np.isin(nodes, beams.best_path(row))
            scores = np.where(cuts, margins[nodes], -margins[nodes])
            if beam.join_unknown:
                between = 1 + np.flatnonzero(cuts[:-2] & cuts[1:-1] & cuts[2:])
                scores[between] = np.minimum(scores[between], cut_logits[row, nodes[between]])
            results.append(scores)
        return results
