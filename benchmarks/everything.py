"""Time every feature through every interface, at two sizes, and print Markdown tables.

    python benchmarks/everything.py DATA [--run ja=RUN]... [--languages ja zh th] [--only REGEX]

DATA holds raw/LANGUAGE. Each --run names a finished synthesis run for a language; without one, that
language's word LM is left out. Everything runs on one thread, in a process of its own, so the
figures are CPU seconds and that process's peak memory. A command's time includes its start-up.
"""

import argparse
import multiprocessing
import os
import random
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections import deque
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import pairwise
from pathlib import Path

import kireme
from kireme.formats.corpus import read_corpus

# Characters in the small input of each kind of feature. The large one has ten times as many.
FAST, LEARNING, NEURAL = 100_000, 30_000, 300

# Arguments, where {text} is the input, {cut} its segmentation and {out} a new path.
COMMANDS = {
    "learn": (LEARNING, "learn {text} -o {out} --threads 1 -q"),
    "learn --labels": (LEARNING // 10, "learn -m {model} --labels {cut} -o {out} --threads 1 -q"),
    "segment": (FAST, "segment {text} -m {model} --threads 1"),
    "segment, user words": (FAST, "segment {text} -m {model} --threads 1 --user-words {words}"),
    "segment, JSONL": (FAST, "segment {text} -m {model} --threads 1 --format jsonl"),
    "segment, CoNLL-U": (FAST, "segment {text} -m {model} --threads 1 --format conllu"),
    "evaluate": (FAST, "evaluate {cut} -m {model}"),
    "words --html": (FAST, "words {text} -m {model} --html {out}"),
    "suggest": (FAST, "suggest {text} -m {model}"),
    "export to MeCab": (FAST, "export -m {model} --corpus {text} --to mecab -o {out}"),
    "export to tokenizers": (FAST, "export -m {model} --corpus {text} --to tokenizers -o {out}"),
    "segment, word LM": (NEURAL, "segment {text} -m {run} --threads 1"),
    "score": (NEURAL, "score {text} -m {run}"),
    "export to transformers": (
        NEURAL,
        "export -m {run} --to transformers -o {out} --sample {text}",
    ),
    "canine embed": (NEURAL, "canine embed {text}"),
}
COLD_STARTS = {"--help": "--help", "generate": "generate -m {run} --seed 0"}


def one_by_one(function):
    return lambda lines: deque(map(function, lines), maxlen=0)


def pieces(paths):
    import sentencepiece

    return sentencepiece.SentencePieceProcessor(model_file=f"{paths['pieces']}.model")


def pieces_with_offsets(paths):
    return one_by_one(partial(pieces(paths).encode, out_type="offset_mapping"))


def pieces_sampled(paths):
    return one_by_one(partial(pieces(paths).encode, out_type=str, enable_sampling=True, alpha=0.1))


def pieces_nbest(paths):
    return one_by_one(partial(pieces(paths).nbest_encode, out_type=str, nbest_size=5))


def character_surprisals(paths):
    """transformers scoring the same text with the character LM, in length-sorted batches."""
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(paths["run"] / "lm")
    model = transformers.AutoModelForCausalLM.from_pretrained(paths["run"] / "lm")

    @torch.inference_mode()
    def score(lines):
        lines = sorted(lines, key=len)
        for start in range(0, len(lines), 16):
            part = lines[start : start + 16]
            batch = tokenizer(part, padding=True, truncation=True, return_tensors="pt")
            model(**batch, labels=batch.input_ids)

    return score


def word_surprisals(paths):
    model, cut = kireme.load(paths["run"]), kireme.load(paths["model"]).segment_batch
    return lambda lines: model.surprisal_batch(cut(lines))


def canine(method, precision, _):
    from kireme.canine import Canine

    return getattr(Canine.load("google/canine-c", precision), method)


def method(model, name, paths, **options):
    function = partial(getattr(kireme.load(paths[model]), name), **options)
    return function if name.endswith("_batch") else one_by_one(function)


# From the paths to a function of lines, for kireme and for a peer that does the same job.
CALLS = {
    "segment": (
        FAST,
        partial(method, "model", "segment"),
        lambda paths: one_by_one(partial(pieces(paths).encode, out_type=str)),
    ),
    "segment_batch": (
        FAST,
        partial(method, "model", "segment_batch"),
        lambda paths: partial(pieces(paths).encode, out_type=str, num_threads=1),
    ),
    "tokenize": (FAST, partial(method, "model", "tokenize"), pieces_with_offsets),
    "sample": (FAST // 10, partial(method, "model", "sample", seed=0), pieces_sampled),
    "nbest": (FAST // 10, partial(method, "model", "nbest", n=5), pieces_nbest),
    "segment, word LM": (NEURAL // 3, partial(method, "run", "segment"), None),
    "segment_batch, word LM": (NEURAL, partial(method, "run", "segment_batch"), None),
    "surprisal_batch, word LM": (NEURAL * 3, word_surprisals, character_surprisals),
    "Canine.embed": (NEURAL, partial(canine, "embed", "fp32"), None),
    "Canine.embed_characters, int8": (NEURAL, partial(canine, "embed_characters", "int8"), None),
}


def megabytes(usage):
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def time_command(arguments, paths):
    command = [sys.executable, "-m", "kireme", *(a.format(**paths) for a in arguments.split())]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        error = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command}: {error.decode()}")
    return usage.ru_utime + usage.ru_stime, megabytes(usage)


def time_call(name, side, paths, inputs):
    """Seconds to load and warm up, then for each input; and the peak memory."""
    marks = [time.process_time()]
    function = CALLS[name][side](paths)
    for lines in (inputs[0][:1], *inputs):
        function(lines)
        marks.append(time.process_time())
    seconds = [end - start for start, end in pairwise(marks)]
    return *seconds, megabytes(resource.getrusage(resource.RUSAGE_SELF))


def prepare(corpus, folder):
    """Learn both tools' models from the end of the corpus, which no input reaches."""
    import sentencepiece

    paths = {"model": folder / "model", "pieces": folder / "pieces", "words": folder / "words"}
    training = first(corpus[::-1], 300_000)
    model = kireme.learn(training)
    model.save(paths["model"])
    words = {word for words in model.segment_batch(training) for word in words if len(word) > 2}
    paths["words"].write_text("\n".join(sorted(words)[:5000]), "utf-8")
    options = {"vocab_size": 8000, "hard_vocab_limit": False, "minloglevel": 2}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(training), model_prefix=paths["pieces"], **options
    )
    return paths


def first(lines, characters):
    for count, line in enumerate(lines, 1):
        if (characters := characters - len(line)) <= 0:
            return lines[:count]
    return lines


def print_commands(corpus, paths, wanted, pool):
    print("\n| Command | Characters | Seconds | At ten times that | MB | At ten times that |")
    print("|---|--:|--:|--:|--:|--:|")
    folder, model = paths["model"].parent, kireme.load(paths["model"])
    for name, arguments in COLD_STARTS.items():
        if wanted(name, arguments):
            figures = pool.submit(time_command, arguments, paths).result()
            print("| {} | | {:.2f} | | {:.0f} | |".format(name, *figures))
    for name, (size, arguments) in COMMANDS.items():
        if wanted(name, arguments):
            figures = []
            for factor in (1, 10):
                text = "\n".join(first(corpus, size * factor)) + "\n"
                own = {"text": folder / "text", "cut": folder / "cut"}
                own["text"].write_text(text, "utf-8")
                own["cut"].write_bytes(model.wakati(text))
                own["out"] = folder / f"{name}{factor}"
                figures += pool.submit(time_command, arguments, paths | own).result()
            row = "| {4} | {5:,} | {0:.2f} | {2:.2f} | {1:.0f} | {3:.0f} |"
            print(row.format(*figures, name, size), flush=True)


def print_calls(corpus, paths, wanted, pool):
    print(
        "\n| Call | Characters | First call | Seconds | At ten times that | MB | Against the peer |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, (size, _, peer) in CALLS.items():
        if wanted(name, "{run}" * ("word LM" in name)):
            inputs = [first(corpus, size), first(corpus, 10 * size)]
            ours = pool.submit(time_call, name, 1, paths, inputs).result()
            theirs = peer and pool.submit(time_call, name, 2, paths, inputs).result()
            ratio = f"{theirs[2] / ours[2]:.2f}x" if theirs else ""
            row = "| {4} | {5:,} | {0:.2f} | {1:.3f} | {2:.3f} | {3:.0f} | {6} |"
            print(row.format(*ours, name, size, ratio), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--run", action="append", default=[], metavar="LANGUAGE=RUN")
    parser.add_argument("--languages", nargs="+", default=["ja", "zh", "th"])
    parser.add_argument("--only", default="", help="time only the rows whose names match")
    args = parser.parse_args()
    runs = dict(run.split("=", 1) for run in args.run)
    os.environ["OMP_NUM_THREADS"] = "1"
    # A forked process would count its parent's memory; one from the fork server starts small.
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("forkserver"), max_tasks_per_child=1)
    for language in args.languages:
        corpus = list(read_corpus(args.data / "raw" / language))
        random.Random(0).shuffle(corpus)

        def wanted(name, arguments, has_run=language in runs):
            return re.search(args.only, name) and (has_run or "{run}" not in arguments)

        with tempfile.TemporaryDirectory() as folder:
            paths = prepare(corpus, Path(folder)) | {"run": Path(runs.get(language, ""))}
            print(f"\n### {language}")
            print_commands(corpus, paths, wanted, pool)
            print_calls(corpus, paths, wanted, pool)


if __name__ == "__main__":
    main()
