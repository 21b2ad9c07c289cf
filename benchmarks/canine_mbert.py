"""mBERT as the baseline of `canine_tasks.py`, run through the very same code as CANINE.

An encoder with neither downsampling nor hashing is BERT. So mBERT's weights are put into one, and
each of its tokens is spelled as one code point. Both models then share the packing, the sparse
tables, the precision, the heads and the decoding, and differ only in the model.
"""

from bisect import bisect_left, bisect_right
from functools import cache

import torch
from transformers import AutoTokenizer, BertModel

from kireme.canine.config import CanineConfig
from kireme.canine.encoder import Encoder
from kireme.canine.inputs import code_points, frame
from kireme.formats.tasks import Annotated, Answer, Entity, Labelled, Question

NAME = "google-bert/bert-base-multilingual-cased"
FIRST_CODE = 0x10000
SPECIALS = ["[UNK]", "[CLS]", "[SEP]", "[UNK]", "[MASK]", "[UNK]", "[unused1]"]
LAYER_PARTS = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "mix": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "widen": "intermediate.dense",
    "narrow": "output.dense",
    "output_norm": "output.LayerNorm",
}


@cache
def tokenizer():
    return AutoTokenizer.from_pretrained(NAME)


@torch.no_grad()
def load_mbert(dropout):
    bert = BertModel.from_pretrained(NAME).eval()
    words = bert.embeddings.word_embeddings.weight
    config = CanineConfig(
        rate=1,
        hashing="none",
        alphabet="".join(chr(FIRST_CODE + token) for token in range(len(words))),
        positions=512,
        segment_types=2,
        dropout=dropout,
        attention_dropout=dropout,
    )
    with torch.device("meta"):
        encoder = Encoder(config).eval()
    ours, theirs = encoder.embeddings, bert.embeddings
    specials = words[tokenizer().convert_tokens_to_ids(SPECIALS)]
    ours.characters = torch.nn.Embedding.from_pretrained(torch.cat([specials, words]), False)
    ours.positions, ours.segments = theirs.position_embeddings, theirs.token_type_embeddings
    ours.norm, encoder.pooler = theirs.LayerNorm, bert.pooler.dense
    for layer, source in zip(encoder.deep, bert.encoder.layer, strict=True):
        for name, path in LAYER_PARTS.items():
            setattr(layer, name, source.get_submodule(path))
    text = "山に行く。"
    expected = bert(**tokenizer()(text, return_tensors="pt")).pooler_output
    found = encoder.pool([frame(config, code_points(Tokenized(text).text))])
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)
    return encoder


class Tokenized:
    def __init__(self, text):
        found = tokenizer()(text, add_special_tokens=False, return_offsets_mapping=True)
        self.text = "".join(chr(FIRST_CODE + token) for token in found.input_ids)
        self.starts = [start for start, _ in found.offset_mapping]
        self.ends = [end for _, end in found.offset_mapping]

    def tokens_of(self, start, end):
        return bisect_right(self.ends, start), bisect_left(self.starts, end)

    def characters_of(self, first, stop):
        return self.starts[first], self.ends[stop - 1]


def in_tokens(example):
    match example:
        case Annotated(text, entities):
            tokens = Tokenized(text)
            moved = [Entity(tokens.tokens_of(*entity.span), entity.type) for entity in entities]
            return Annotated(tokens.text, [e for e in moved if e.span[0] < e.span[1]])
        case Labelled(first, second, label):
            return Labelled(Tokenized(first).text, second and Tokenized(second).text, label)
        case Question(name, question, context, [answer, *_]):
            tokens = Tokenized(context)
            first, stop = tokens.tokens_of(answer.start, answer.start + len(answer.text))
            answers = [Answer(tokens.text[first:stop], first)]
            return Question(name, Tokenized(question).text, tokens.text, answers)


def in_characters(example, prediction):
    match example:
        case Annotated(text):
            tokens = Tokenized(text)
            return [Entity(tokens.characters_of(*e.span), e.type) for e in prediction]
        case Question(context=context):
            stop = prediction.start + len(prediction.text)
            start, end = Tokenized(context).characters_of(prediction.start, stop)
            return Answer(context[start:end], start)
    return prediction


def unreachable_share(examples):
    """The percentage of entities with an end that falls inside a token."""
    missed = [
        entity.span[0] not in tokens.starts or entity.span[1] not in tokens.ends
        for example in examples
        for tokens in [Tokenized(example.text)]
        for entity in example.entities
    ]
    return 100 * sum(missed) / len(missed)
