"""Each dictionary is built and loaded by its own tool, which then has to find every word."""

import shlex
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import fugashi
import jieba
import pytest
import sudachipy
import unidic_lite

from kireme.errors import KiremeError
from kireme.export.dictionaries import Entry, export_dictionary
from kireme.formats.word_lists import read_word_list

WORDS = [
    *("霧氷観測塔", "1,4-ジオキサン", "ＱＸ7エンジン", "Blue Sky笔记", "玛丽·居里", '猫"型"式'),
    *("ｶﾞｲﾄﾞ霧氷", "第Ⅲ霧氷", "𠮷野霧氷", "﨑\uf929霧氷", "すごーーい塔", "霧か゛塔", "ΟΔΟΣ塔"),
    *("㍿霧氷", "霧\\u0041塔", "#霧氷", "=霧氷", "霧氷(むひょう)塔", "霧\0氷"),
]


def sentence(word):
    return f"新しい{word}を使う"


def build(tool, *arguments):
    subprocess.run([Path(sys.executable).with_name(tool), *arguments], check=True)


def test_mecab(tmp_path):
    source, built = tmp_path / "user.csv", tmp_path / "user.dic"
    written = export_dictionary(WORDS, "mecab", source)
    assert list(written.refused) == ["霧\0氷"]
    build("fugashi-build-dict", "-d", unidic_lite.DICDIR, "-u", built, source)
    tagger = fugashi.Tagger(shlex.join(["-d", unidic_lite.DICDIR, "-u", str(built)]))
    for word in written.words:
        found = {
            (node.surface, node.feature.pos1, node.feature.lemma) for node in tagger(sentence(word))
        }
        assert (word, "名詞", word) in found
    assert read_word_list(source) == written.words


def test_sudachi(tmp_path):
    source, built = tmp_path / "user.csv", tmp_path / "user.dic"
    system = str(files("sudachidict_small") / "resources" / "system.dic")
    written = export_dictionary(WORDS, "sudachi", source)
    assert list(written.refused) == ["霧氷(むひょう)塔", "霧\0氷"]
    assert "\nqx7エンジン,5146,5146,5000,ＱＸ7エンジン," in source.read_text("utf-8")
    build("sudachipy", "ubuild", "-s", system, "-o", built, source)
    config = sudachipy.Config(system=system, user=[str(built)])
    tokenizer = sudachipy.Dictionary(config=config).tokenizer()
    for word in written.words:
        found = {(m.surface(), m.normalized_form()) for m in tokenizer.tokenize(sentence(word))}
        assert (word, word) in found
    assert read_word_list(source) == written.words


def test_jieba(tmp_path):
    words = ["云杉木琴", "竹节台灯", "C++台灯", *WORDS]
    written = export_dictionary(words, "jieba", tmp_path / "user.txt")
    assert written.words == ["云杉木琴", "竹节台灯", "C++台灯", "霧氷観測塔", "#霧氷"]
    assert set(written.refused) == set(words) - set(written.words)
    tokenizer = jieba.Tokenizer()
    tokenizer.tmp_dir = str(tmp_path)
    assert "云杉木琴" not in tokenizer.lcut("我买了云杉木琴和书")
    tokenizer.load_userdict(str(tmp_path / "user.txt"))
    for word in written.words:
        assert word in tokenizer.lcut(f"我买了{word}和书")


def test_the_ids_and_cost_are_options_and_nothing_is_overwritten(tmp_path):
    export_dictionary(["霧氷", "霧氷"], "mecab", tmp_path / "user.csv", entry=Entry(1, 2, -3))
    (row,) = (tmp_path / "user.csv").read_text("utf-8").splitlines()
    assert row.split(",")[:4] == ["霧氷", "1", "2", "-3"]
    assert len(row.split(",")) == 30
    with pytest.raises(KiremeError, match="exists"):
        export_dictionary(["霧氷"], "mecab", tmp_path / "user.csv")


def test_a_dictionary_without_a_word_is_not_written(tmp_path):
    with pytest.raises(KiremeError, match="jieba matches only"):
        export_dictionary(["ひらがな"], "jieba", tmp_path / "user.txt")
    assert not list(tmp_path.iterdir())
