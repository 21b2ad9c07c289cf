"""A model's words as a `tokenizer.json` that the tokenizers package loads on its own."""

import math
import os
import string
from collections.abc import Iterable, Mapping, Sequence

from tokenizers import AddedToken, Tokenizer, decoders, models, pre_tokenizers

from kireme.evaluation.scores import Scores, score_segmentation
from kireme.segmenter.base import Segmenter
from kireme.storage.atomic import write_bytes
from kireme.text.tokens import words_between


def export_tokenizer(
    counts: Mapping[str, int],
    output: str | os.PathLike[str],
    *,
    user_words: Iterable[str] = (),
    overwrite: bool = False,
) -> Tokenizer:
    """A unigram model of the words. Other characters become bytes, so any text decodes to itself.

    A saved tokenizer cannot run a model of context, so its cuts differ; see `compare_cuts`.
    """
    counts = dict.fromkeys(string.printable + "\u3000", 1) | dict(counts)
    total = sum(counts.values())
    pieces = [("<unk>", 0.0), *((f"<0x{byte:02X}>", 0.0) for byte in range(256))]
    pieces += [
        (word, math.log(count / total))
        for word, count in counts.items()
        if word == "<" or "<" not in word
    ]
    tokenizer = Tokenizer(models.Unigram(pieces, 0, True))
    # Text that spells <unk> or <0x41> must not match those pieces.
    tokenizer.pre_tokenizer = pre_tokenizers.Split("<", "isolated")
    tokenizer.decoder = decoders.Sequence([decoders.ByteFallback(), decoders.Fuse()])
    tokenizer.add_tokens([AddedToken(word, normalized=False) for word in user_words])
    write_bytes(output, tokenizer.to_str().encode(), overwrite)
    return tokenizer


def compare_cuts(model: Segmenter, tokenizer: Tokenizer, texts: Sequence[str]) -> Scores:
    """The tokenizer's cuts, scored against the model's own."""

    def words(text: str) -> list[str]:
        offsets = tokenizer.encode(text, add_special_tokens=False).offsets
        return words_between(text, sorted({0, len(text), *(end for _, end in offsets)}))

    return score_segmentation(model.segment_batch(texts), map(words, texts))
