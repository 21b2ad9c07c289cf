"""Word F1 of other tools on the gold test sets, as Markdown tables.

    pip install sentencepiece fugashi unidic-lite sudachipy sudachidict_core vibrato
    python benchmarks/peer_accuracy.py DATA [--vibrato-dictionary /usr/share/mecab/dic/juman]

SentencePiece learns from the training text with its spaces removed. It is credited with its best
vocabulary size on the test set, which no user could choose.
"""

import argparse
from pathlib import Path

from segment_speed import dictionary_analysers
from treebanks import learn_pieces, read_split

from kireme.evaluation.scores import score_segmentation

SIZES = (1000, 2000, 4000, 8000, 16_000, 32_000)


def word_f1(segment, gold):
    return score_segmentation(gold, [segment("".join(words)) for words in gold]).word.f1


def best_pieces(data, name):
    texts = list(map("".join, read_split(data, name, "train")))
    characters, gold = len(set().union(*texts)), read_split(data, name, "test")
    return max((word_f1(learn_pieces(texts, n), gold), n) for n in SIZES if n > characters)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--vibrato-dictionary", type=Path, help="MeCab dictionary source, UTF-8")
    args = parser.parse_args()
    print("| Test set | SentencePiece | Pieces |\n|---|--:|--:|")
    for name in ("kwdlc", "gsd", "zhgsd", "tud"):
        print("| {} | {:.1f} | {:,} |".format(name, *best_pieces(args.data, name)), flush=True)
    print("\n| Analyser | kwdlc | gsd |\n|---|--:|--:|")
    golds = [read_split(args.data, name, "test") for name in ("kwdlc", "gsd")]
    for name, segment in dictionary_analysers(args.vibrato_dictionary).items():
        print("| {} | {:.1f} | {:.1f} |".format(name, *(word_f1(segment, g) for g in golds)))


if __name__ == "__main__":
    main()
