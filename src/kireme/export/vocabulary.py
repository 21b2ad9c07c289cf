"""The words that a model has learnt."""

from collections import Counter

from kireme.errors import KiremeError
from kireme.segmenter.base import Segmenter
from kireme.segmenter.tagger import Tagger


def own_words(model: Segmenter) -> dict[str, int]:
    """With their counts, commonest first, and lone characters among them."""
    counts: Counter[str] = Counter()
    if isinstance(model, Tagger):
        counts.update(model.word_counts())
    else:
        from kireme.wordlm.model import WordLM  # needs torch, as this model has already

        if isinstance(model, WordLM):
            for piece, count in zip(model.vocabulary.pieces, model.vocabulary.counts, strict=True):
                if piece and (word := piece.decode(errors="ignore")).encode() == piece:
                    counts[word] = max(count, 1)
    if not counts:
        raise KiremeError("this model keeps no list of words; name a text with --corpus")
    return dict(counts.most_common())
