"""The text that every stage trains on: sampled from the character LM, or read from a corpus."""

import math
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import regex

from kireme.charlm.alphabet import decode
from kireme.charlm.model import CharacterLM
from kireme.errors import KiremeError
from kireme.progress import progress_bar
from kireme.storage.atomic import write_bytes
from kireme.training import processes
from kireme.training.loop import Plan, seed_torch
from kireme.training.next_token import Shuffled
from kireme.transformer.generation import Sampling, generate

SHARD_TEXTS = 1024


class Texts:
    """Lines as the character LM views them, in pieces of at most `length` characters."""

    def __init__(self, lm: CharacterLM, lines: Iterable[str], length: int) -> None:
        self.lm = lm
        self.room = lm.network.config.context - 2  # less <s> and </s>
        some = f".{{1,{min(length, self.room)}}}"
        # End a piece with its line, else after a sentence, else after a space or punctuation.
        piece = regex.compile(
            rf"{some}$|{some}(?<=\p{{Sentence_Terminal}})|{some}(?<=[\s\p{{P}}])|{some}"
        )
        self.pieces = [p for line in lines for p in piece.findall(lm.view(line)) if p.strip()]
        if not self.pieces:
            raise KiremeError("there is no text to train on")

    def batches(self, size: int, seed: int) -> Callable[[int], list[str]]:
        """Numbered batches of about `size` pieces, each cut short if it overflows the context."""
        shuffled = Shuffled(self.pieces, [1] * len(self.pieces), size, seed)
        return lambda number: list(map(self._fit, shuffled[number]))

    def _fit(self, text: str) -> str:
        ends = self.lm.spell_out(text)[1][1:-1]
        return text[: sum(end <= self.room for end in ends)]


def sample_texts(lm: CharacterLM, path: Path, length: int, count: int, plan: Plan) -> None:
    """Write `count` samples to `path`. Finished shards outlive a kill, and processes share them."""
    shards = path.with_suffix(".parts")
    frozen, started = lm.frozen(), time.monotonic()
    total = math.ceil(count / SHARD_TEXTS)
    with progress_bar(plan.title, show=plan.progress and processes.rank() == 0) as advance:
        for number in range(processes.rank(), total, processes.count()):
            shard = shards / f"{number:08}.txt"
            if not shard.exists():
                seed_torch(plan.seed, number)
                lines = _sample(frozen, length, min(SHARD_TEXTS, count - number * SHARD_TEXTS))
                write_bytes(shard, "".join(f"{line}\n" for line in lines).encode())
            spent = (time.monotonic() - started) / (60 * plan.minutes) if plan.minutes else 0
            advance(max((number + 1) / total, spent))
            if spent >= 1:
                break
        advance(1.0)
    processes.gather(None)  # wait for every shard

    def merge() -> None:
        write_bytes(path, b"".join(shard.read_bytes() for shard in sorted(shards.glob("*.txt"))))
        shutil.rmtree(shards)

    processes.on_leader(merge)


def _sample(lm: CharacterLM, length: int, count: int) -> Iterator[str]:
    alphabet, context = lm.alphabet, lm.network.config.context
    prompts: Sequence[list[int]] = [[]] * count
    sampling = Sampling(max_tokens=min(length, context))
    for tokens in generate(
        lm.network, prompts, sampling, bos=alphabet.bos, eos=alphabet.eos, context=context
    ):
        yield from decode(alphabet.pieces, tokens).splitlines()
