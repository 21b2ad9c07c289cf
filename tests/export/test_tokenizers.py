import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer

import kireme
from kireme.export.tokenizers import compare_cuts, export_tokenizer
from kireme.export.vocabulary import own_words


@pytest.fixture(scope="module")
def tokenizer(tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "tokenizer.json"
    export_tokenizer(own_words(kireme.load()), path, user_words=["1,4-ジオキサン"])
    Tokenizer.from_file(str(path)).save(str(path))
    return Tokenizer.from_file(str(path))


def test_it_cuts_words_as_the_model_does(tokenizer):
    text = "京都で本を読んだ。"
    assert tokenizer.encode(text).tokens == kireme.load().segment(text)
    assert compare_cuts(kireme.load(), tokenizer, [text]).word.f1 == 100
    assert "1,4-ジオキサン" in tokenizer.encode("溶媒に1,4-ジオキサンを使う").tokens


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text())
@example(" 新しい  ＰＣを𠮷野で買った")
@example("<unk><0x41>")
def test_any_text_decodes_to_itself(tokenizer, text):
    assert tokenizer.decode(tokenizer.encode(text).ids) == text


def test_a_word_lm_has_words_to_export(word_lm):
    assert set(word_lm.vocabulary.words) < set(own_words(word_lm))
