import pytest

from kireme.formats.word_lists import read_word_list, without

WORDS = ["云杉木琴", "竹节台灯"]
SUDACHI = "{},5146,5146,5000,{},名詞,普通名詞,一般,*,*,*,,{},*,*,*,*,*\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("jieba.txt", "云杉木琴\n竹节台灯 20 n\n"),
        ("jieba.txt", "云杉木琴 3\n竹节台灯 nz\n"),
        ("mecab.txt", "云杉木琴,1,1,-5,名詞\n竹节台灯,,,,名詞\n"),
        ("terms.tsv", "word\tcount\n云杉木琴\t3\n竹节台灯\t2\n"),
        ("terms.csv", "My terms\n\nNo;Term\n1;云杉木琴\n;\n2;竹节台灯\n"),
        ("terms.csv", "云杉木琴;3\n竹节台灯;2\n"),
    ],
)
def test_the_same_words_in_every_layout(tmp_path, name, content):
    (tmp_path / name).write_text(content, "utf-8")
    assert read_word_list(tmp_path / name) == WORDS


def test_a_number_or_a_short_word_is_not_taken_for_jiebas(tmp_path):
    words = ["iPhone 15", "fish and chips", "word", "云杉木琴"]
    (tmp_path / "words.txt").write_text("\n".join(words), "utf-8")
    assert read_word_list(tmp_path / "words.txt") == words


def test_sudachi_gives_its_words_as_written(tmp_path):
    rows = SUDACHI.format("qx7型", "ＱＸ7型", "*") + SUDACHI.format(*["1\\u002c4型"] * 3)
    (tmp_path / "user.csv").write_text(rows, "utf-8")
    assert read_word_list(tmp_path / "user.csv") == ["ＱＸ7型", "1,4型"]


def test_of_a_dictionarys_folder_only_the_tables_are_read(tmp_path):
    (tmp_path / "Noun.csv").write_text("観測,1,1,5,名詞\n", "euc-jp")
    (tmp_path / "matrix.def").write_text("1 1\n0 0 5\n")
    assert read_word_list(tmp_path, "euc-jp") == ["観測"]


def test_known_words_match_in_any_width_and_case():
    assert without(["ＱＸ7", "ｶﾞｽ", "猫"], ["qx7", "ガス"]) == ["猫"]
