import pytest
import torch
import transformers
from hypothesis import example, given, settings
from hypothesis import strategies as st

from kireme.export.transformers import export_transformers
from tests import toy


@pytest.fixture(scope="module")
def exported(word_lm, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "model"
    result = export_transformers(word_lm, folder, toy.lines(30, seed=6))
    return folder, result, transformers.AutoTokenizer.from_pretrained(folder)


@torch.no_grad()
def test_tokens_and_logits_equal_ours(exported, word_lm):
    folder, _, tokenizer = exported
    words = [toy.WORDS[0], "雨", "ゑ", toy.WORDS[1]]
    tokens = tokenizer("".join(words), return_tensors="pt")["input_ids"]
    assert tokens[0].tolist() == [0, *(t for word in words for t in word_lm.vocabulary.spell(word))]
    model = transformers.AutoModelForCausalLM.from_pretrained(folder)
    ours = word_lm.network.logits(word_lm.network(tokens))
    torch.testing.assert_close(model(tokens).logits, ours, atol=1e-4, rtol=0)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(st.characters(codec="utf-8") | st.sampled_from(toy.LETTERS + " ")))
@example("<s></s> <0x41><unused0>  ＰＣ ﾊﾟﾝ\r\n\x00 , .")
def test_decoding_is_lossless(exported, text):
    tokenizer = exported[2]
    assert tokenizer.decode(tokenizer(text)["input_ids"], skip_special_tokens=True) == text


def test_it_reports_agreement_and_folding(exported):
    folder, result, _ = exported
    assert result.agreement.word.f1 > 85
    assert "does not fold" in (folder / "README.md").read_text()
