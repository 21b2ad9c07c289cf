"""Tiny random encoders, and task files in the toy language."""

import json
import random

import torch

from kireme.canine.config import CanineConfig
from kireme.canine.encoder import Encoder
from tests import toy

SIZES = {"width": 32, "layers": 2, "heads": 2, "inner_width": 48, "hashes": 4, "buckets": 128}


def encoder(**changes):
    """Large weights, so that a wrong row shows in the output."""
    torch.manual_seed(0)
    made = Encoder(CanineConfig(**{**SIZES, "positions": 128, "block": 8, **changes}))
    for weight in made.parameters():
        torch.nn.init.normal_(weight, std=0.3 if weight.ndim == 2 else 0.7)
    return made.eval()


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def marked(count, seed):
    """Toy sentences with one word in Latin letters or digits: the text, its span and its kind."""
    rng = random.Random(seed)
    for before, after in zip(toy.lines(count, seed), toy.lines(count, seed + 99), strict=True):
        kind = rng.choice(["letters", "digits"])
        word = "".join(rng.choices("ABC" if kind == "letters" else "123", k=rng.randint(1, 4)))
        before, after = before[: rng.randint(1, 8)], after[:12]
        yield before + word + after, len(before), len(before) + len(word), kind


def task_file(task, path, count, seed):
    examples = list(marked(count, seed))
    if task == "segment":
        path.write_text("\n".join(map(" ".join, toy.sentences(count, seed))), encoding="utf-8")
        return path
    return write_jsonl(path, [_record(task, number, *e) for number, e in enumerate(examples)])


def _record(task, number, text, start, end, kind):
    match task:
        case "ner":
            return {"text": text, "entities": [{"span": [start, end], "type": kind}]}
        case "classify":
            return {"sentence1": "どれ", "sentence2": text, "label": kind}
        case "regress":
            return {"text": text, "score": 10 if kind == "digits" else 20}
        case "qa":
            answers = [{"text": text[start:end], "answer_start": start}]
            qas = [{"id": f"thai-{number}", "question": "どれ", "answers": answers}]
            return {"data": [{"paragraphs": [{"context": text, "qas": qas}]}]}
    document = f"あい\n{text}"

    def span(first, last):
        first, last = (len(document[:at].encode()) for at in (first, last))
        return {"plaintext_start_byte": first, "plaintext_end_byte": last}

    answer = {"passage_answer": {"candidate_index": 1}, "minimal_answer": span(start + 3, end + 3)}
    return {
        "example_id": number,
        "language": "japanese",
        "question_text": "どれ",
        "document_plaintext": document,
        "passage_answer_candidates": [span(0, 2), span(3, len(document))],
        "annotations": [answer, answer],
    }
