import pickle
import subprocess
import sys

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from kireme.integrations.sklearn import Tokenizer
from tests.segmenter.models import particle_tagger

TEXT = "霧の塔が 山に立つ。"
WORDS = ["霧の塔", "が", "山", "に", "立つ", "。"]


@pytest.fixture
def model(tmp_path):
    particle_tagger().save(tmp_path / "model.kireme")
    return tmp_path / "model.kireme"


def pipeline(**settings):
    tokenizer = {"@tokenizers": "kireme.Tokenizer.v1", **settings}
    return spacy.blank("xx", config={"nlp": {"tokenizer": tokenizer}})


@pytest.fixture(scope="module")
def bundled():
    return pipeline()


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text("猫がa。 \n\t\u3000"))
def test_a_doc_keeps_its_text_and_the_words(bundled, text):
    doc = bundled(text)
    assert doc.text == text
    assert [t.text for t in doc if not t.is_space] == bundled.tokenizer.segmenter.segment(text)


def test_a_saved_pipeline_needs_neither_the_model_file_nor_an_import(model, tmp_path):
    nlp = pipeline(model=str(model), user_words=["霧の塔"])
    nlp.add_pipe("sentencizer")
    assert [token.text for token in nlp(TEXT)] == WORDS
    nlp.to_disk(tmp_path / "pipeline")
    content, pickled = nlp.to_bytes(), pickle.dumps(nlp)
    model.unlink()
    script = f"import spacy; print(ascii([t.text for t in spacy.load('pipeline')({TEXT!a})]))"
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.strip() == ascii(WORDS)
    for copy in (
        pickle.loads(pickled),
        spacy.util.load_model_from_config(nlp.config).from_bytes(content),
    ):
        assert [[token.text for token in doc] for doc in copy.pipe([TEXT])] == [WORDS]


def test_a_vectorizer_counts_words_and_pickles_with_its_model(model):
    tokenizer = Tokenizer(model, user_words=["霧の塔"], punctuation=False)
    vectorizer = TfidfVectorizer(tokenizer=tokenizer, token_pattern=None, lowercase=False)
    assert set(vectorizer.fit([TEXT]).vocabulary_) == set(WORDS) - {"。"}
    model.unlink()
    assert pickle.loads(pickle.dumps(vectorizer)).transform(["山の霧の塔"]).nnz == 2


def test_a_classifier_is_cloned_and_learns(model):
    vectorizer = TfidfVectorizer(tokenizer=Tokenizer(model), token_pattern=None, lowercase=False)
    texts = [f"{animal}が{verb}" for verb in ("寝る", "走る", "鳴く", "居る") for animal in "猫犬"]
    scores = cross_val_score(make_pipeline(vectorizer, MultinomialNB()), texts, [0, 1] * 4, cv=2)
    assert scores.tolist() == [1, 1]
