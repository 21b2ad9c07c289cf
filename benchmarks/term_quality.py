"""How many of the top 1,000 listed words are no word at all, beside SentencePiece's pieces.

    pip install sentencepiece
    python benchmarks/term_quality.py DATA [--models FOLDER]

Both learn from a treebank's training text with its spaces removed, and list what has a letter and
two or more characters. A non-word is a word nowhere in that text's gold. The last column is the
word F1 of the exported `tokenizer.json` against the model's own cuts, on the test text.
"""

import tempfile
from collections import Counter
from itertools import chain
from pathlib import Path

import typer
from treebanks import Models, learn_pieces, learnt_from, read_split

import kireme
from kireme.export.tokenizers import compare_cuts, export_tokenizer
from kireme.export.vocabulary import own_words
from kireme.text.tokens import is_term

TOP = 1000


def pieces_by_count(texts: list[str]) -> list[str]:
    counts = Counter(chain.from_iterable(map(learn_pieces(texts, 8000), texts)))
    return [piece for piece, _ in counts.most_common() if len(piece) > 1 and is_term(piece)]


def main(data: Path, models: Models = None) -> None:
    print("| Text | SentencePiece | kireme, by count alone | kireme | Tokenizer's agreement |")
    print("|---|--:|--:|--:|--:|")
    for name in ("kwdlc", "zhgsd", "tud"):
        gold = read_split(data, name, "train")
        texts, words = list(map("".join, gold)), set(chain.from_iterable(gold))
        model = learnt_from(data, name, models)
        terms = kireme.find_terms(model, texts, min_length=2)
        by_count = sorted(terms, key=lambda term: (-term.times, term.word))
        lists = (
            pieces_by_count(texts),
            *([term.word for term in each] for each in (by_count, terms)),
        )
        wrong = [str(len(set(listed[:TOP]) - words)) for listed in lists]
        with tempfile.TemporaryDirectory() as folder:
            tokenizer = export_tokenizer(own_words(model), Path(folder, "tokenizer.json"))
        unseen = list(map("".join, read_split(data, name, "test")))
        agreement = compare_cuts(model, tokenizer, unseen).word.f1
        print(f"| {name} | {' | '.join(wrong)} | {agreement:.1f} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
