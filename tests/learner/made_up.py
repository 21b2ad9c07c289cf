"""A made-up language whose words are known."""

import random

KANA = "かきくけこさしすせそたちつてとなにぬねのはひふへほまみむめもらりるれろ"
KANJI = [chr(0x4E00 + 7 * number) for number in range(150)]


def sentences(count: int, seed: int = 0) -> list[list[str]]:
    """Nouns with particles, then a verb; a few words are common and most are rare."""
    rng = random.Random(0)
    nouns = ["".join(rng.choices(KANJI, k=rng.choice([2, 2, 3]))) for _ in range(200)]
    verbs = ["".join(rng.choices(KANA, k=rng.choice([3, 4]))) for _ in range(40)]
    rng.seed(seed)

    def draw(words: list[str]) -> str:
        return rng.choices(words, [1 / (rank + 5) for rank in range(len(words))])[0]

    def phrase() -> list[str]:
        return [*(draw(nouns) for _ in range(rng.randint(1, 2))), rng.choice("がをでへや")]

    return [[*phrase(), *phrase(), draw(verbs), "。"] for _ in range(count)]


def lines(count: int, seed: int = 0) -> list[str]:
    return ["".join(words) for words in sentences(count, seed)]
