"""A made-up language with known words, and the small settings that learn it in seconds."""

import random

LETTERS = "あいうえおかきくけこさしすせそたちつてとなにぬねの"


def _lexicon():
    rng = random.Random(0)
    return sorted({"".join(rng.sample(LETTERS, rng.choice([2, 3, 3, 4]))) for _ in range(24)})


WORDS = _lexicon()


def sentences(count, seed):
    rng = random.Random(seed)
    return [rng.choices(WORDS, k=rng.randint(3, 7)) for _ in range(count)]


def lines(count, seed):
    return ["".join(words) for words in sentences(count, seed)]


# Enough to run every stage, and too little to learn anything.
MINIMAL = {
    "texts.samples": 64,
    "boundary.steps": 4,
    "boundary.texts": 8,
    "boundary.width": 16,
    "nested.steps": 4,
    "nested.texts": 2,
    "nested.candidates": 8,
}
