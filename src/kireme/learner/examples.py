"""Labelled sentences as a corpus of units, with what is known about each gap."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from kireme.errors import KiremeError
from kireme.formats.labels import MOST_LABELLED_CHARACTERS, Labelled
from kireme.learner.corpus import Corpus, lay_out

_QUOTED = 5  # characters either side of a gap


@dataclass(frozen=True, eq=False)
class Examples:
    corpus: Corpus
    cuts: np.ndarray  # float32 (units,): 1, 0, or NaN where neither a label nor a rule says
    whole_gaps: int  # the free gaps of sentences that are labelled throughout
    marked_gaps: int  # and those labelled in the other sentences
    overruled: list[str]  # the text around each label that is against the rules

    @classmethod
    def from_sentences(cls, sentences: Sequence[Labelled], *, symbols: bool) -> Self:
        check_labels(sentences)
        text = "\n".join(["", *(sentence.text for sentence in sentences), ""])
        labels = np.concatenate([[1], *(sentence.cuts for sentence in sentences), [1]])
        is_whole = [not np.isnan(sentence.cuts).any() for sentence in sentences]
        sizes = [len(sentence.cuts) for sentence in sentences]
        corpus, offsets = lay_out(text, symbols=symbols)
        cuts = np.where(corpus.forced, 1, labels[offsets]).astype(np.float32)
        taught = ~corpus.forced & ~np.isnan(cuts)
        if not taught.any():
            raise KiremeError("the labels teach nothing: the text rules decide all of their gaps")
        whole = np.count_nonzero(taught & np.pad(np.repeat(is_whole, sizes), 1)[offsets])

        allowed = np.zeros(len(labels), np.float32)  # nothing cuts inside a unit
        allowed[offsets], allowed[-1] = cuts, 1
        clashes = np.flatnonzero((labels != allowed) & ~np.isnan(labels))
        # A mark's end may lie in white space, and Latin words run together without theirs.
        overruled = [
            " ".join(text[max(gap - _QUOTED, 0) : gap + _QUOTED].split())
            for gap in clashes.tolist()
            if not labels[gap] or not text[gap - 1 : gap + 1].isascii()
        ]
        return cls(corpus, cuts, int(whole), int(taught.sum() - whole), overruled)

    def spans(self, longest: int) -> tuple[np.ndarray, np.ndarray]:
        """bool ``(units, longest)`` for each start and length: whether that string is a word, and
        whether all its gaps are known."""
        cuts = np.append(self.cuts, np.ones(longest, np.float32))
        gaps = np.lib.stride_tricks.sliding_window_view(cuts, longest + 1)
        so_far = gaps.cumsum(axis=1)[:, 1:]
        return (gaps[:, :1] == 1) & (gaps[:, 1:] == 1) & (so_far == 2), ~np.isnan(so_far)


def check_labels(sentences: Sequence[Labelled]) -> None:
    characters = sum(len(sentence.text) for sentence in sentences)
    if not 0 < characters <= MOST_LABELLED_CHARACTERS:
        raise KiremeError(
            f"need 1 to {MOST_LABELLED_CHARACTERS:,} characters of labels, got {characters:,}"
        )
