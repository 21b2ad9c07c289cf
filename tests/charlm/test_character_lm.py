import json
import math
from collections import Counter

import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

import kireme
from kireme.charlm.alphabet import Alphabet, byte_symbols, utf8
from kireme.charlm.model import CharacterLM
from tests import toy

ALPHABET = Alphabet.from_counts(Counter("今日は晴れ。" * 2 + "雨"), size=300)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(st.characters() | st.sampled_from("今日は晴れ。雨\ud800")))
def test_any_text_has_tokens_that_spell_it(text):
    assert b"".join(ALPHABET.pieces[token] for token in ALPHABET.encode(text)) == utf8(text)


def test_common_characters_are_one_token_and_rare_ones_bytes():
    assert [len(ALPHABET.spell(character)) for character in "今a雨𠮷"] == [1, 1, 3, 4]
    tokens = ALPHABET.spell("雨")
    assert [ALPHABET.character(tokens[:n]) for n in (1, 2, 3)] == ["", "", "雨"]
    assert ALPHABET.character(tokens[1:]) is None


def test_pretraining_learns_the_toy_language(toy_lm):
    # Each word is one of 24 and has three letters: about 1.7 bits a letter, against 4.6 by chance.
    assert 1.4 < toy_lm.bits_per_character(toy.lines(100, seed=9)) < 2.1


@torch.no_grad()
def test_transformers_gives_a_pretrained_model_the_same_bits(toy_lm_folder, toy_lm):
    text = toy.WORDS[0] + "𠮷 </s>" + toy.WORDS[1]
    tokens = transformers.AutoTokenizer.from_pretrained(toy_lm_folder)(text)["input_ids"]
    tokens = torch.tensor([[*tokens, toy_lm.alphabet.eos]])
    model = transformers.AutoModelForCausalLM.from_pretrained(toy_lm_folder)
    bits = model(tokens, labels=tokens).loss * (tokens.shape[1] - 1) / math.log(2)
    assert toy_lm.bits_per_character([text]) == pytest.approx(float(bits) / len(text), rel=1e-4)


def test_pretraining_refuses_to_reuse_a_folder_for_another_run(toy_lm_folder):
    with pytest.raises(kireme.KiremeError, match="holds a run with another corpus"):
        kireme.pretrain(["別の文"], toy_lm_folder)


@pytest.fixture
def ku_nlp_like(tmp_path):
    """The form of the paper's checkpoints: vocab.json, merges.txt, pickled weights, few bytes."""
    names, merges = ["[UNK]", "[PAD]", "<s>", "</s>"], []
    for character in toy.LETTERS + "\u3000":
        symbols = byte_symbols(character.encode())
        names += [*symbols, symbols[:2], symbols]
        merges += [f"{symbols[0]} {symbols[1]}", f"{symbols[:2]} {symbols[2]}"]
    vocabulary = {name: number for number, name in enumerate(dict.fromkeys(names))}
    config = transformers.GPT2Config(
        vocab_size=len(vocabulary), n_embd=16, n_layer=1, n_head=2, bos_token_id=2, eos_token_id=3
    )
    model = transformers.GPT2LMHeadModel(config).eval()
    folder = tmp_path / "ku"
    config.save_pretrained(folder)
    buffers = {"transformer.h.0.attn.bias": torch.ones(1, 1, 1024, 1024, dtype=torch.bool)}
    torch.save(model.state_dict() | buffers, folder / "pytorch_model.bin")
    (folder / "vocab.json").write_text(json.dumps(vocabulary))
    (folder / "merges.txt").write_text(
        "\n".join(["#version: 0.2", *dict.fromkeys(merges)]), "utf-8"
    )
    return folder, model


@torch.no_grad()
def test_a_checkpoint_in_the_papers_form_loads(ku_nlp_like):
    folder, theirs = ku_nlp_like
    lm = CharacterLM.load(folder)
    assert (lm.alphabet.bos, lm.alphabet.eos, lm.view("ＡＢ")) == (2, 3, "ＡＢ")
    assert lm.alphabet.spell(" ") == lm.alphabet.spell("\u3000") != (0,)
    assert lm.alphabet.encode("\n\t") == [0, 0]
    tokens = torch.tensor([lm.spell_out("あい う")[0]])
    torch.testing.assert_close(lm.network.logits(lm.network(tokens)), theirs(tokens).logits)


def test_such_a_checkpoint_becomes_a_word_lm_and_exports(ku_nlp_like, tmp_path, command):
    run, text = tmp_path / "run", "あいう\tＡb 雨"
    model = kireme.synthesize(run, lm=ku_nlp_like[0], recipe="paper", settings=toy.MINIMAL)
    assert "".join(token.surface for token in model.tokenize(text)) == text
    assert command("export", "-m", run, "--to", "transformers", "-o", tmp_path / "out")[0] == 0
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path / "out")
    assert tokenizer.decode(tokenizer(text)["input_ids"], skip_special_tokens=True) == text


def test_a_subword_lm_is_refused_with_the_reason(ku_nlp_like):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel()
    tokenizer.train_from_iterator(["the cat and the hat"], trainers.BpeTrainer(show_progress=False))
    tokenizer.save(str(ku_nlp_like[0] / "tokenizer.json"))
    with pytest.raises(kireme.KiremeError, match=r"is a subword LM.*span several characters"):
        CharacterLM.load(ku_nlp_like[0])


def test_the_bundled_model_knows_japanese():
    lm, text = CharacterLM.load(), "今日は天気がいいので、公園を散歩しました。"
    assert lm.bits_per_character([text]) < 4 < 8 < lm.bits_per_character([text[::-1]])
    assert lm.bits_per_character(["ＰＣを２台"]) == lm.bits_per_character(["PCを2台"])
