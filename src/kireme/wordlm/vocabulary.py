"""The tokens of a word LM: every token of the character LM, then words."""

from collections.abc import Iterator, Sequence

import numpy as np

from kireme.charlm.alphabet import Alphabet, utf8


class Vocabulary:
    """`words` have two or more characters. `counts` gives the frequency of every token."""

    def __init__(self, alphabet: Alphabet, words: Sequence[str], counts: Sequence[int]) -> None:
        self.alphabet, self.words, self.counts = alphabet, list(words), list(counts)
        self.ids = {word: token for token, word in enumerate(words, len(alphabet))}
        self.pieces = [*alphabet.pieces, *map(utf8, words)]
        smoothed = np.array(counts) + 0.5
        self.log_frequencies: list[float] = np.log(smoothed / smoothed.sum()).tolist()
        self._prefixes = {word[:n] for word in words for n in range(2, len(word) + 1)}

    def __len__(self) -> int:
        return len(self.pieces)

    def spellings(self) -> list[tuple[int, ...]]:
        """Each token as tokens of the character LM."""
        singles = [(token,) for token in range(len(self.alphabet))]
        return [*singles, *(tuple(self.alphabet.encode(word)) for word in self.words)]

    def matches(self, text: str, start: int) -> Iterator[tuple[int, int]]:
        """The end and the token of each word that begins at `start`."""
        end = start + 2
        while end <= len(text) and (prefix := text[start:end]) in self._prefixes:
            if prefix in self.ids:
                yield end, self.ids[prefix]
            end += 1

    def spell(self, word: str) -> list[int]:
        """The word's own token if it has one, else its characters."""
        return [self.ids[word]] if word in self.ids else self.alphabet.encode(word)

    def split(self, word: str) -> list[int]:
        """The word's own token if it has one, else its likeliest pieces by frequency.

        This looks at nothing but the word, so a surprisal never depends on what follows it.
        """
        if word in self.ids or len(word) < 3:
            return self.spell(word)
        best = [(0.0, 0)] + [(-np.inf, 0)] * len(word)  # at each end: a score, and a piece's start
        for start, character in enumerate(word):
            spelled = sum(self.log_frequencies[token] for token in self.alphabet.spell(character))
            known = [(end, self.log_frequencies[token]) for end, token in self.matches(word, start)]
            for end, score in [(start + 1, spelled), *known]:
                best[end] = max(best[end], (best[start][0] + score, start))
        pieces, end = [], len(word)
        while end:
            pieces.append(word[best[end][1] : end])
            end = best[end][1]
        return [token for piece in reversed(pieces) for token in self.spell(piece)]
