"""Finish the word LM with a true softmax, on text that the teacher has segmented."""

import math
from collections.abc import Callable
from dataclasses import replace

import torch

from kireme.segmenter.base import Segmenter
from kireme.synthesis.settings import FinetuneSettings
from kireme.synthesis.texts import Texts
from kireme.training.loop import Plan, train
from kireme.training.next_token import NextTokenTask, Shuffled
from kireme.training.optimizers import muon
from kireme.wordlm.model import WordLM


def finetune(
    model: WordLM,
    teacher: Segmenter,
    texts: Texts,
    settings: FinetuneSettings,
    plan: Plan,
    watch: Callable[[int, float], None],
) -> list[dict[str, float]]:
    """Words outside the vocabulary are spelled out, so the model learns to expect that too."""
    vocabulary, alphabet = model.vocabulary, model.vocabulary.alphabet
    lengths = [len(text) + 1 for text in texts.pieces]
    shuffled = Shuffled(texts.pieces, lengths, settings.characters, plan.seed)

    def batch(number: int) -> list[list[int]]:
        return [
            [alphabet.bos, *(t for w in words for t in vocabulary.spell(w.surface)), alphabet.eos]
            for words in teacher.tokenize_batch(shuffled[number])
        ]

    most = math.ceil(settings.max_epochs * shuffled.per_epoch / settings.batches)
    steps = min(settings.steps, most)
    plan = replace(plan, steps=steps, batches=settings.batches, warmup=0.02, cooldown=0.8)
    groups = muon(model.network, settings.learning_rate, others=settings.table_learning_rate)
    return train(NextTokenTask(model.network, batch), groups, plan, watch)


def rare_word_drift(model: WordLM, encoded: torch.Tensor) -> list[float]:
    """How far the rarest tenth of the words have moved from their `encoded` vectors, on average.

    Words added later get the same shift, which puts them on the scale of their peers.
    """
    rare = max(1, len(model.vocabulary.words) // 10)
    return (model.network.wte.weight - encoded)[-rare:].mean(0).tolist()
