import json

import numpy as np
import pytest
import safetensors.torch
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

from kireme import KiremeError
from kireme.canine import Canine
from kireme.canine.checkpoint import load_encoder, save_encoder
from kireme.canine.inputs import CLS, SEP, code_points, frame, room
from tests.canine import tiny
from tests.hub import fetch_or_skip
from tests.text.strategies import any_text, quick

PROSE = "夕方に雨が降る。山に行くと、川の音が聞こえた。Then it cleared up, 𠮷田さん。" * 8
TEXTS = [PROSE[length : 2 * length] for length in (*range(16), 22, 23, 40, 41, 100)]
ABLATIONS = [
    {},
    {"rate": 1},
    {"rate": 5, "kernel": 3},
    {"narrow_width": 16},
    {"local_layer": False},
    {"concatenate": False},
    {"final_keys": "molecules"},
    {"hashing": "none", "alphabet": "夕方に雨"},
    {"hashing": "mix", "ngrams": 4, "ngram_buckets": 50, "fill_tail": True},
]


def assert_matches(ours, theirs, texts):
    results = zip(texts, ours.embed(texts), ours.embed_characters(texts), strict=True)
    for text, pooled, characters in results:
        codes = [CLS, *map(ord, text), SEP]
        ids = torch.tensor([codes + [0] * (theirs.config.downsampling_rate - len(codes))])
        with torch.no_grad():
            expected = theirs(ids, attention_mask=(ids > 0).long())
        np.testing.assert_allclose(pooled, expected.pooler_output[0], atol=1e-4)
        states = expected.last_hidden_state[0, 1 : len(text) + 1]
        np.testing.assert_allclose(characters, states, atol=1e-4)


@pytest.mark.parametrize("changes", [{}, {"rate": 3, "kernel": 5, "positions": 110}])
def test_checkpoints_go_both_ways_and_agree_with_transformers(tmp_path, changes):
    save_encoder(tiny.encoder(**changes), tmp_path / "ours")
    theirs = transformers.AutoModel.from_pretrained(tmp_path / "ours")
    theirs.save_pretrained(tmp_path / "theirs")
    assert_matches(Canine(tiny.encoder(**changes)), theirs, TEXTS)
    assert_matches(Canine.load(tmp_path / "theirs"), theirs, TEXTS)


def test_googles_checkpoint_agrees_with_transformers():
    folder = fetch_or_skip("google/canine-c")
    texts = ["", "。", "夕方に雨が降る", PROSE[:127], PROSE[:140]]
    assert_matches(Canine.load(folder), transformers.CanineModel.from_pretrained(folder), texts)


@pytest.mark.parametrize("changes", ABLATIONS, ids=str)
def test_each_ablation_is_saved_whole_and_ignores_batch_mates(tmp_path, changes):
    encoder = tiny.encoder(**changes)
    save_encoder(encoder, tmp_path)
    loaded = Canine.load(tmp_path)
    framed = [frame(encoder.config, code_points(text)) for text in TEXTS]
    # With gradients on, attention is padded: the other path.
    pooled, states = encoder(framed, [np.arange(len(text)) + 1 for text in TEXTS])
    alone = [(loaded.embed([text]), loaded.embed_characters([text])[0]) for text in TEXTS]
    np.testing.assert_allclose(pooled.detach(), np.vstack([p for p, _ in alone]), atol=1e-4)
    np.testing.assert_allclose(states.detach(), np.vstack([c for _, c in alone]), atol=1e-4)
    if not encoder.config.fits_transformers:
        with pytest.raises(ValueError, match="kireme-canine"):
            transformers.AutoConfig.from_pretrained(tmp_path)


@pytest.mark.parametrize("changes", ABLATIONS, ids=str)
def test_targeted_upsampling_equals_full_upsampling(changes):
    encoder = tiny.encoder(**changes)
    framed = [frame(encoder.config, code_points(text)) for text in TEXTS[-3:]]
    everything = [np.arange(len(text.codes)) for text in framed]
    full = encoder(framed, everything).characters.split(list(map(len, everything)))
    targets = [np.array([30, 2, 7]), np.array([], int), np.array([99])]
    expected = torch.cat([states[part] for states, part in zip(full, targets, strict=True)])
    torch.testing.assert_close(encoder(framed, targets).characters, expected, atol=1e-4, rtol=0)


@settings(quick, max_examples=40)
@given(st.lists(any_text, max_size=4))
def test_any_text_gets_a_vector_for_each_character(texts):
    canine = Canine(tiny.encoder(), window=32)
    assert canine.embed(texts).shape == (len(texts), 32)
    for text, vectors in zip(texts, canine.embed_characters(texts), strict=True):
        assert vectors.shape == (len(text), 32)
        assert np.isfinite(vectors).all()


def test_a_long_text_is_read_through_windows():
    canine = Canine(tiny.encoder(), window=50)
    (vectors,) = canine.embed_characters([PROSE])
    np.testing.assert_allclose(
        vectors[:42], canine.embed_characters([PROSE[:48]])[0][:42], atol=1e-4
    )
    halves = canine.embed([PROSE[:40], PROSE[40:80]])
    np.testing.assert_allclose(canine.embed([PROSE[:80]])[0], halves.mean(0), atol=1e-5)
    with pytest.warns(UserWarning, match="first 64 positions"):
        Canine(tiny.encoder(context=64)).embed([PROSE])


def test_reserved_code_points_stay_text():
    codes = code_points("".join(map(chr, range(0xE000, 0xE005))))
    assert len(set(codes)) == 5
    assert not set(codes) & set(range(0xE000, 0xE040))


def test_new_hashes_part_what_the_papers_confuse():
    def differ(**changes):
        one, other = Canine(tiny.encoder(**changes)).embed_characters(["山に行く", "山火行く"])
        return not np.allclose(one, other, atol=1e-4)

    assert not differ()
    assert differ(hashing="mix")
    assert differ(ngrams=1)


@pytest.mark.parametrize("length", range(1, 10))
def test_a_filled_tail_lets_the_last_character_reach_the_deep_stack(length):
    encoder = tiny.encoder(fill_tail=True, local_layer=False)
    one, other = Canine(encoder).embed(["あ" * (length - 1) + last for last in "あい"])
    assert not np.allclose(one, other, atol=1e-6)
    size = room(encoder.config, 40 + length)
    assert len(frame(encoder.config, code_points("あ" * size)).codes) <= 40 + length


def test_added_ngrams_start_from_zero(tmp_path):
    save_encoder(tiny.encoder(), tmp_path)
    extended = Canine(load_encoder(tmp_path, ngrams=3))
    np.testing.assert_allclose(extended.embed(TEXTS), Canine.load(tmp_path).embed(TEXTS), atol=1e-5)


def test_int8_is_close_and_ignores_batch_mates(tmp_path):
    save_encoder(tiny.encoder(), tmp_path)
    rounded = Canine.load(tmp_path, "int8")
    found, exact = (np.vstack(c.embed_characters(TEXTS)) for c in (rounded, Canine.load(tmp_path)))
    assert 0.99 < torch.cosine_similarity(torch.tensor(found), torch.tensor(exact)).mean() < 1
    alone = np.vstack([rounded.embed_characters([text])[0] for text in TEXTS])
    np.testing.assert_allclose(found, alone, atol=1e-5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"kireme_version": 2}, "newer kireme"),
        ({"model_type": "bert"}, "not CANINE"),
        ({"hidden_size": 64}, "do not fit"),
        ({"num_hidden_layers": 3}, "do not fit"),
        ({"hidden_act": "relu"}, "unsupported"),
        ({"num_attention_heads": 0}, "positive"),
    ],
)
def test_a_bad_config_is_named(tmp_path, change, message):
    save_encoder(tiny.encoder(), tmp_path)
    path = tmp_path / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(KiremeError, match=message):
        Canine.load(tmp_path)


def test_bad_weights_are_named(tmp_path):
    save_encoder(tiny.encoder(), tmp_path)
    path = tmp_path / "model.safetensors"
    for content in (path.read_bytes()[:999], safetensors.torch.save({"x": torch.ones(1) / 0})):
        path.write_bytes(content)
        with pytest.raises(KiremeError, match="corrupt"):
            Canine.load(tmp_path)
