"""Choose a word LM's vocabulary from counts."""

from collections import Counter
from collections.abc import Mapping, Sequence

from kireme.charlm.alphabet import Alphabet
from kireme.segmenter.base import Segmenter
from kireme.synthesis.settings import VocabularySettings
from kireme.transformer.windows import batches
from kireme.wordlm.vocabulary import Vocabulary

MAX_WORD_TOKENS = 24  # so that any word fits the word encoder, and lattices stay narrow


def count_words(teacher: Segmenter, texts: Sequence[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for batch in batches(texts, len, 100_000):
        for words in teacher.segment_batch(batch):
            counts.update(words)
    return counts


def choose_vocabulary(
    alphabet: Alphabet, counts: Mapping[str, int], settings: VocabularySettings
) -> Vocabulary:
    """Every token of the character LM, so that nothing is unknown, then the commonest words."""
    words: list[str] = []
    word_counts: list[int] = []
    token_counts = [0] * len(alphabet)
    for word, count in sorted(counts.items(), key=lambda item: (-item[1], item[0])):
        tokens = alphabet.encode(word)
        room = len(alphabet) + len(words) < settings.size
        if (
            room
            and count >= settings.min_count
            and len(word) > 1
            and len(tokens) <= MAX_WORD_TOKENS
        ):
            words.append(word)
            word_counts.append(count)
        else:
            for token in tokens:
                token_counts[token] += count
    return Vocabulary(alphabet, words, token_counts + word_counts)
