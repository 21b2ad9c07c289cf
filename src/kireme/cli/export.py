"""`kireme export`: a model, or a list of words, in another tool's format."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kireme.cli import options
from kireme.cli.opening import open_segmenter, read_known

if TYPE_CHECKING:
    from kireme.segmenter.base import Segmenter


class Target(StrEnum):
    transformers = "transformers"
    tokenizers = "tokenizers"
    mecab = "mecab"
    sudachi = "sudachi"
    jieba = "jieba"


def _entry_option(help: str, least: int = 0) -> Any:
    return typer.Option(min=least, max=2**15 - 1, help=f"For MeCab and Sudachi: {help}")


def export(
    to: Annotated[Target, typer.Option(case_sensitive=False, help="The tool that will load it.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A file; for transformers, a new folder.")
    ],
    model: options.Model = None,
    user_words: Annotated[
        Path | None,
        typer.Option(
            "--user-words",
            "--words",
            help="A dictionary holds these instead of the model's; a tokenizer keeps them whole.",
        ),
    ] = None,
    corpus: Annotated[
        list[Path] | None,
        typer.Option(help="Export the words of this text.", show_default="the model's own words"),
    ] = None,
    known: options.Known = None,
    sample: Annotated[
        Path | None, typer.Option(help="Text on which to compare a tokenizer's cuts with ours.")
    ] = None,
    left_id: Annotated[int, _entry_option("the left context ID of a common noun.")] = 5146,
    right_id: Annotated[int, _entry_option("its right context ID.")] = 5146,
    cost: Annotated[int, _entry_option("a lower cost wins more often.", 1 - 2**15)] = 5000,
    field: options.Field = None,
    encoding: options.Encoding = "utf-8",
    known_encoding: options.OwnEncoding = None,
    words_encoding: options.OwnEncoding = None,
    threads: options.Threads = None,
    device: options.Device = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write a user dictionary, a tokenizer or a word LM for another tool."""
    is_dictionary = to not in (Target.transformers, Target.tokenizers)
    if to == Target.transformers and (not model or user_words or corpus):
        raise typer.BadParameter("transformers takes a word LM as it is: --model, and no words")
    if sample if is_dictionary else known:
        raise typer.BadParameter("--known is for dictionaries, and --sample for the other targets")
    if is_dictionary and user_words and corpus:
        raise typer.BadParameter("a dictionary takes --user-words or --corpus, not both")
    from kireme.formats.corpus import read_corpus
    from kireme.formats.word_lists import read_word_list, without
    from kireme.storage.atomic import refuse_existing

    refuse_existing(output, overwrite=overwrite)
    texts = list(read_corpus(sample, encoding, field)) if sample else None
    words_encoding = words_encoding or encoding

    def model_and_words() -> tuple["Segmenter", dict[str, int]]:
        from kireme.export.vocabulary import own_words
        from kireme.segmenter.vocabulary import count_words

        segmenter = open_segmenter(model, user_words, words_encoding, threads, device=device)
        if corpus:
            return segmenter, count_words(segmenter, read_corpus(corpus, encoding, field))
        return segmenter, own_words(segmenter)

    if is_dictionary:
        if user_words:
            words = read_word_list(user_words, words_encoding)
        else:
            # As a noun in a user dictionary, a particle or a full stop would spoil every analysis.
            words = [word for word in model_and_words()[1] if len(word) > 1]
            print("Lone characters are left out; --user-words can list some.", file=sys.stderr)
        words = without(words, read_known(known, known_encoding or encoding))
        _to_dictionary(words, to, output, (left_id, right_id, cost), overwrite)
    elif to == Target.tokenizers:
        _to_tokenizer(*model_and_words(), output, texts, overwrite)
    elif model:
        from kireme.export.transformers import export_transformers
        from kireme.loading import open_run

        word_lm = open_run(model, device).word_lm()
        options.set_threads(threads)
        print(*export_transformers(word_lm, output, texts).notes, sep="\n")


def _to_dictionary(
    words: list[str], tool: str, output: Path, entry: tuple[int, int, int], overwrite: bool
) -> None:
    from kireme.export.dictionaries import Entry, export_dictionary

    written = export_dictionary(words, tool, output, entry=Entry(*entry), overwrite=overwrite)
    for word, reason in written.refused.items():
        print(f"kireme: warning: left out {word!r}: {reason}", file=sys.stderr)
    print(f"Wrote {len(written.words):,} words to {output}; {len(written.refused):,} did not fit.")


def _to_tokenizer(
    model: "Segmenter",
    counts: dict[str, int],
    output: Path,
    texts: list[str] | None,
    overwrite: bool,
) -> None:
    from kireme.export.tokenizers import compare_cuts, export_tokenizer

    words = model.user_words.words
    tokenizer = export_tokenizer(counts, output, user_words=words, overwrite=overwrite)
    print(
        f"Wrote {tokenizer.get_vocab_size():,} tokens to {output}. Its cuts differ from the "
        "model's: it goes by word frequency without context, does not fold width, and spells "
        "numbers and unlisted words in pieces."
    )
    if texts:
        scores = compare_cuts(model, tokenizer, texts)
        print(f"They agree at word F1 {scores.word.f1:.1f} on {len(texts):,} texts.")
    else:
        print("--sample FILE measures by how much.")
