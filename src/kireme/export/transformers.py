"""A word LM as a folder that `AutoModelForCausalLM` and `AutoTokenizer` load without our code."""

import os
from collections.abc import Sequence
from typing import NamedTuple

import torch
from tokenizers import Tokenizer, models

from kireme.charlm.alphabet import BOS, EOS, byte_level, byte_symbols, save_tokenizer
from kireme.evaluation.scores import Scores
from kireme.export.tokenizers import compare_cuts
from kireme.storage.atomic import atomic_path, write_bytes
from kireme.transformer.checkpoint import save_gpt2
from kireme.transformer.gpt2 import Gpt2
from kireme.wordlm.model import WordLM
from kireme.wordlm.vocabulary import Vocabulary

NEVER = -1000.0  # the score of a piece that text must not match, such as </s>


class Export(NamedTuple):
    agreement: Scores  # of the static tokenizer's cuts with the model's own
    notes: list[str]


def export_transformers(
    model: WordLM, output: str | os.PathLike[str], sample: Sequence[str] | None = None
) -> Export:
    """Token numbers and logits stay the same. `sample` is text to compare the cuts on."""
    alphabet = model.lm.alphabet
    missing = sorted({bytes([byte]) for byte in range(256)} - set(alphabet.pieces))
    tokenizer = static_tokenizer(model.vocabulary, missing)
    # Decoding must be lossless, so missing bytes get tokens, which read as the unknown one.
    table = model.network.wte.weight
    table = torch.cat([table, table[[alphabet.unknown or 0] * len(missing)]])
    network = Gpt2.around(model.network.decoder, table)

    texts = [model.lm.view(text) for text in sample or model.generate_batch([""] * 300, seed=0)]
    agreement = compare_cuts(model, tokenizer, texts)
    notes = [
        f"The static tokenizer agrees with the model's own cuts at word F1 {agreement.word.f1:.1f} "
        f"and boundary F1 {agreement.boundary.f1:.1f}, on {len(texts):,} "
        f"{'given' if sample else 'generated'} texts.",
    ]
    if model.lm.folds:
        notes.append(
            "The model was trained on width-folded text, and the tokenizer does not fold, so that "
            "decoding is lossless. Full-width ASCII and half-width kana reach the model as bytes; "
            'for its real quality, pass text through unicodedata.normalize("NFKC", ...) first.'
        )
    if missing:
        notes.append(f"{len(missing)} bytes that the character LM lacks were added as last tokens.")
    with atomic_path(output) as folder:
        save_tokenizer(tokenizer, folder, context=model.context)
        save_gpt2(network, folder, bos=alphabet.bos, eos=alphabet.eos)
        card = ["# A word LM synthesized by kireme", *notes]
        write_bytes(folder / "README.md", ("\n\n".join(card) + "\n").encode())
    return Export(agreement, notes)


def static_tokenizer(vocabulary: Vocabulary, extra: Sequence[bytes] = ()) -> Tokenizer:
    """A unigram model over bytes, so that any text has tokens and decodes to itself."""
    alphabet = vocabulary.alphabet
    # Below every whole character, and all equal: a rare character takes the fewest pieces.
    fragment = min(vocabulary.log_frequencies) - 1
    scored = []
    for token, piece in enumerate(vocabulary.pieces):
        if not piece:
            name = {alphabet.bos: BOS, alphabet.eos: EOS}.get(token, f"<unused{token}>")
            scored.append((name, NEVER))
        else:
            whole = piece.decode(errors="ignore").encode() == piece
            score = vocabulary.log_frequencies[token] if whole else fragment
            # A word spelled like a marker must not take the marker's place.
            name = byte_symbols(piece)
            scored.append((f"<unused{token}>", NEVER) if name in (BOS, EOS) else (name, score))
    scored += [(byte_symbols(piece), fragment) for piece in extra]
    return byte_level(models.Unigram(scored, None, False))
