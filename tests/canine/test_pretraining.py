import numpy as np
import pytest
import safetensors.torch
import tokenizers
import torch

from kireme import KiremeError
from kireme.canine.inputs import MASK, SEP, code_points, frame
from kireme.canine.pretraining import run, spans
from kireme.canine.pretraining.losses import CharacterLoss, SubwordLoss
from kireme.canine.pretraining.objective import Objective, PretrainSettings, segments
from kireme.segmenter.base import Segmenter
from tests import toy
from tests.canine import tiny

LINES = [" ".join(words) for words in toy.sentences(300, seed=0)]
TEXT = " ".join(LINES[:5])[:120]
SPANS = spans.whitespace([TEXT])[0]


def make_objective(encoder=None, **options):
    settings = PretrainSettings(
        **{"length": 64, "characters": 500, "learning_rate": 0.01, **options}
    )
    encoder = encoder or tiny.encoder()
    return Objective(encoder, LINES, spans.whitespace, settings)


def logits_of(encoder, head, masked):
    states = encoder([frame(encoder.config, masked.codes)], [masked.targets + 1]).characters
    return head.eval()(encoder, states, [masked])


@pytest.mark.parametrize("kind", [CharacterLoss, SubwordLoss])
def test_no_masked_character_leaks_through_ngrams(kind):
    """Rewrite what is masked: the first prediction, which is told nothing, must not move."""
    encoder = tiny.encoder(ngrams=4, ngram_buckets=64)
    head = kind(encoder, [*toy.WORDS, *("ん" * length for length in range(1, 5))])
    masked = head.mask(TEXT, SPANS, np.random.default_rng(1))
    assert (masked.codes == MASK).any()
    other = "".join("ん" if code == MASK else c for c, code in zip(TEXT, masked.codes, strict=True))
    again = head.mask(other, SPANS, np.random.default_rng(1))
    told_nothing = slice(1 if kind is CharacterLoss else None)
    expected = logits_of(encoder, head, masked)[told_nothing]
    torch.testing.assert_close(logits_of(encoder, head, again)[told_nothing], expected)


def test_the_causal_head_sees_earlier_targets_only():
    encoder = tiny.encoder()
    head = CharacterLoss(encoder, toy.LETTERS)
    masked = head.mask(TEXT, SPANS, np.random.default_rng(0))
    expected = logits_of(encoder, head, masked)
    assert len(masked.targets) > 8
    for step in range(len(masked.targets) - 1):
        gold = masked.gold.copy()
        gold[step] = ord("ん")
        found = logits_of(encoder, head, masked._replace(gold=gold))
        torch.testing.assert_close(found[: step + 1], expected[: step + 1])
        assert not torch.allclose(found[step + 1], expected[step + 1])


def test_spans_are_masked_whole_and_in_the_papers_shares():
    head, original = SubwordLoss(tiny.encoder(), toy.WORDS), code_points(TEXT)
    fates = []
    for seed in range(300):
        masked = head.mask(TEXT, SPANS, np.random.default_rng(seed))
        assert len(masked.targets) == round(0.15 * len(SPANS))
        for target, label in zip(masked.targets, masked.classes, strict=True):
            (span,) = (slice(start, end) for start, end in SPANS if start <= target < end)
            assert toy.WORDS[label] == TEXT[span]
            now = masked.codes[span]
            fates.append([(now == MASK).all(), (now == original[span]).all()])
    np.testing.assert_allclose(np.mean(fates, 0), [0.8, 0.11], atol=0.04)


def test_a_text_has_at_most_320_character_targets():
    text = "あいう " * 2000
    masked = CharacterLoss(tiny.encoder(), "あいう").mask(
        text, spans.whitespace([text])[0], np.random.default_rng(0)
    )
    assert len(masked.targets) == 318


@pytest.mark.parametrize("loss", ["character", "subword"])
def test_the_loss_is_the_same_without_targeting(loss):
    found = [make_objective(loss=loss, targeted=flag).eval()(3)[0] for flag in (True, False)]
    torch.testing.assert_close(*found)


def test_half_of_the_pairs_are_adjacent_and_targets_stand_on_masks():
    objective, seen = make_objective(characters=5000), []
    objective.encoder.register_forward_pre_hook(
        lambda _, inputs: seen.extend(zip(*inputs, strict=True))
    )
    objective(0)
    adjacent, hits = [], []
    for first, (text, targets) in zip(objective.batches[0], seen, strict=True):
        following = code_points(objective.segments[(first + 1) % len(objective.segments)])
        second = text.codes[text.second : -1]
        assert text.codes[text.second - 1] == SEP
        same = len(second) == len(following) and ((second == following) | (second == MASK)).all()
        adjacent.append(same)
        hits += list(text.codes[targets] == MASK)
    assert 0.35 < np.mean(adjacent) < 0.65
    assert 0.8 < np.mean(hits) < 0.97


@pytest.mark.parametrize("loss", ["character", "subword"])
def test_training_lowers_the_loss(loss):
    settings = PretrainSettings(config=tiny.SIZES, length=64, learning_rate=0.01)
    objective = make_objective(run.starting_encoder(LINES, settings), loss=loss, epochs=8)
    losses = [point["loss"] for point in run.fit(objective)]
    assert np.mean(losses[-10:]) < np.mean(losses[:3]) - 0.2


def test_segments_keep_all_text_within_the_capacity():
    parts = list(segments(["ab", "cd", "efghijklmnop", "q"], 5))
    assert parts == ["ab cd", "efghi", "jklmn", "op q"]


class Pairs(Segmenter):
    def score_gaps(self, texts, rules):
        return [np.resize(np.float32([1, -1]), len(text) + 1) for text in texts]


def test_the_default_spans_follow_the_text(monkeypatch):
    monkeypatch.setattr(run, "learn", lambda lines, seed: Pairs())
    settings = PretrainSettings(learning_rate=1)
    assert run.choose_spanner(LINES, settings)(["あいう え"]) == [[(0, 3), (4, 5)]]
    unspaced = run.choose_spanner(toy.lines(50, 0), settings)
    assert unspaced(["あいう え"]) == [[(0, 2), (2, 3), (4, 5)]]
    with pytest.raises(KiremeError, match="need a tokenizer"):
        run.choose_spanner(LINES, PretrainSettings(learning_rate=1, spans="subwords"))


def test_subword_spans_come_from_a_tokenizer(tmp_path):
    model = tokenizers.models.WordPiece({"[UNK]": 0, "あい": 1, "##う": 2}, unk_token="[UNK]")
    tokenizer = tokenizers.Tokenizer(model)
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    assert spans.subwords(str(tmp_path))(["あいう \ud800"]) == [[(0, 2), (2, 3), (4, 5)]]


def test_a_killed_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    options = {"config": tiny.SIZES, "length": 64, "characters": 1000, "epochs": 1}
    run.pretrain(LINES, tmp_path / "whole", **options)
    forward, numbers = Objective.forward, []

    def dying(self, number):
        numbers.append(number)
        if numbers == [0, 1, 2, 3]:
            raise KeyboardInterrupt
        return forward(self, number)

    monkeypatch.setattr("kireme.training.loop.CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr("kireme.training.loop.CHECKPOINT_SPACING", 0)
    monkeypatch.setattr(Objective, "forward", dying)
    with pytest.raises(KeyboardInterrupt):
        run.pretrain(LINES, tmp_path / "killed", **options)
    run.pretrain(LINES, tmp_path / "killed", **options)
    assert numbers[:5] == [0, 1, 2, 3, 3]
    paths = (tmp_path / name / "model.safetensors" for name in ("whole", "killed"))
    torch.testing.assert_close(*map(safetensors.torch.load_file, paths))
    with pytest.raises(KiremeError, match="another seed"):
        run.pretrain(LINES, tmp_path / "killed", seed=1, **options)


def test_one_character_is_corpus_enough(tmp_path):
    run.pretrain(["あ"], tmp_path, config=tiny.SIZES, spans="characters")
    assert (tmp_path / "model.safetensors").exists()
