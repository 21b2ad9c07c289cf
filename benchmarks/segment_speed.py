"""Time kireme beside other segmenters on the same Japanese text, and print a Markdown table.

    pip install sentencepiece fugashi unidic-lite sudachipy sudachidict_core vibrato
    python benchmarks/segment_speed.py CORPUS [--vibrato-dictionary /usr/share/mecab/dic/juman]

CORPUS is a file or folder with a sentence on each line. Contestants take turns, and each figure
is the best wall-clock time of several rounds. Peers that are not installed are left out, except
SentencePiece, which the others are compared with.
"""

import argparse
import importlib.util
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle
from pathlib import Path

import sentencepiece

import kireme
from kireme.formats.corpus import read_blocks, read_corpus
from kireme.formats.writers import write_in_order

Job = Callable[[], object]

SENTENCEPIECE_COMMAND = """
import itertools, sys, sentencepiece
model = sentencepiece.SentencePieceProcessor(model_file=sys.argv[1])
with open(sys.argv[2], encoding="utf-8") as file:
    while lines := list(itertools.islice(file, 1000)):
        pieces = model.encode(lines, out_type=str, num_threads=1)
        sys.stdout.buffer.write(("\\n".join(map(" ".join, pieces)) + "\\n").encode())
"""

ONE_KERNEL = """
import numba, numpy
@numba.njit(cache=True)
def total(values):
    return values.sum()
print(total(numpy.ones(3)), flush=True)
"""


def race(jobs: dict[str, Job], rounds: int) -> dict[str, float]:
    """Each job's best time in seconds."""
    best = dict.fromkeys(jobs, float("inf"))
    for _ in range(rounds):
        for name, job in jobs.items():
            start = time.perf_counter()
            result = job()
            best[name] = min(best[name], time.perf_counter() - start)
            del result  # freeing it is the caller's business, and the same for everyone
    return best


def report(task: str, seconds: dict[str, float], reference: str, characters: int = 0) -> None:
    for name, time_taken in seconds.items():
        rate = f"{characters / time_taken / 1e6:.1f}" if characters else ""
        ratio = f"{seconds[reference] / time_taken:.2f}x {reference}" if name != reference else ""
        print(f"| {task} | {name} | {time_taken:.3f} | {rate} | {ratio} |", flush=True)
        task = ""


def dictionary_analysers(vibrato_dictionary: Path | None) -> dict[str, Callable[[str], list[str]]]:
    analysers = {}
    if importlib.util.find_spec("fugashi"):
        import fugashi

        mecab = fugashi.Tagger("-Owakati")
        analysers["MeCab"] = lambda text: mecab.parse(text).split()
    if vibrato_dictionary:
        import vibrato

        def read(pattern: str) -> str:
            files = sorted(vibrato_dictionary.glob(pattern))
            return "".join(file.read_text("utf-8", "ignore") for file in files)

        tables = map(read, ["*.csv", "matrix.def", "char.def", "unk.def"])
        analysers["Vibrato"] = vibrato.Vibrato.from_textdict(*tables).tokenize_to_surfaces
    if importlib.util.find_spec("sudachipy"):
        import sudachipy

        sudachi = sudachipy.Dictionary().tokenizer(fields={"surface"})
        analysers["Sudachi"] = lambda text: [word.surface() for word in sudachi.tokenize(text)]
    return analysers


def one_at_a_time(segment: Callable[[str], list[str]], lines: list[str]) -> None:
    for line in lines:
        segment(line)


def run(command: list) -> None:
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


def first_output(command: list, processes: list[subprocess.Popen]) -> None:
    """Return at the first line of output; the caller waits for the exit, off the clock."""
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    processes.append(process)
    process.stdin.write("今日は晴れ\n".encode())
    process.stdin.flush()
    if not process.stdout.readline():
        raise RuntimeError(f"no output from {command}")


def start_up_times(commands: dict[str, list], rounds: int) -> dict[str, float]:
    best = dict.fromkeys(commands, float("inf"))
    for _ in range(rounds):
        for name, command in commands.items():
            processes: list[subprocess.Popen] = []
            seconds = race({name: partial(first_output, command, processes)}, 1)[name]
            best[name] = min(best[name], seconds)
            processes[0].communicate()
    return best


def write_file(path: Path, lines: list[str], megabytes: float) -> int:
    """Fill a file with the lines, again from the top if they run out; return its characters."""
    characters = 0
    with path.open("wb") as file:
        for line in cycle(lines):
            if file.tell() >= megabytes * 1e6:
                break
            file.write(f"{line}\n".encode())
            characters += len(line)
    return characters


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--model", type=Path, help="default: the bundled segmenter")
    parser.add_argument("--megabytes", type=float, default=100, help="size of the whole-file test")
    parser.add_argument("--sentences", type=int, default=30_000, help="size of the Python tests")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--vibrato-dictionary", type=Path, help="MeCab dictionary source, UTF-8")
    arguments = parser.parse_args()
    rounds = arguments.rounds

    corpus = list(read_corpus(arguments.corpus))
    random.Random(0).shuffle(corpus)
    scratch = tempfile.TemporaryDirectory()
    folder = Path(scratch.name)
    file_characters = write_file(folder / "text.txt", corpus, arguments.megabytes)
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(corpus[-50_000:]),
        model_prefix=str(folder / "pieces"),
        vocab_size=8000,
        minloglevel=2,
    )
    # Copies, so that the sample lies together in memory as lines read from a file do.
    lines = "\n".join(corpus[: arguments.sentences]).split("\n")
    characters = sum(map(len, lines))
    del corpus

    pieces = sentencepiece.SentencePieceProcessor(model_file=str(folder / "pieces.model"))
    segmenter = kireme.load(arguments.model)
    segmenter.segment_batch(lines[:10])  # compile
    print("| Task | Segmenter | Seconds | Million characters a second | Speed |")
    print("|---|---|--:|--:|---|")

    batches = {
        "kireme": lambda: segmenter.segment_batch(lines),
        "SentencePiece": lambda: pieces.encode(lines, out_type=str, num_threads=1),
    }
    report("`segment_batch`", race(batches, 3 * rounds), "SentencePiece", characters)

    functions = {
        "kireme": segmenter.segment,
        "SentencePiece": partial(pieces.encode, out_type=str),
        **dictionary_analysers(arguments.vibrato_dictionary),
    }
    calls = {name: partial(one_at_a_time, function, lines) for name, function in functions.items()}
    report("`segment`, a sentence a call", race(calls, rounds), "SentencePiece", characters)
    del functions, calls

    command = [sys.executable, "-m", "kireme", "segment"]
    command += ["--model", arguments.model] if arguments.model else []
    (folder / "one_kernel.py").write_text(ONE_KERNEL)
    starts = {"kireme": command, "one numba kernel": [sys.executable, folder / "one_kernel.py"]}
    report("Start-up to first output", start_up_times(starts, 3 * rounds), "one numba kernel")

    text = folder / "text.txt"
    whole_file = {
        "kireme": partial(run, [*command, "--threads", "1", text]),
        "kireme, two threads": partial(run, [*command, "--threads", "2", text]),
        "SentencePiece": partial(
            run, [sys.executable, "-c", SENTENCEPIECE_COMMAND, folder / "pieces.model", text]
        ),
    }
    task = f"`kireme segment`, {arguments.megabytes:g} MB"
    report(f"{task}, with start-up", race(whole_file, rounds), "SentencePiece", file_characters)

    def stream(threads: int) -> None:
        with Path(os.devnull).open("wb") as sink:
            jobs = (partial(segmenter.wakati, block) for block in read_blocks(text))
            write_in_order(jobs, sink, threads)

    threaded = {"one thread": partial(stream, 1), "two threads": partial(stream, 2)}
    report(f"{task}, after start-up", race(threaded, rounds), "one thread", file_characters)


if __name__ == "__main__":
    main()
