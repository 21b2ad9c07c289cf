import gzip
import lzma

import pytest

from kireme.errors import KiremeError
from kireme.formats.corpus import read_corpus, read_lines
from kireme.formats.word_lists import read_word_list

LINES = ["猫が寝る。", "", " 犬\u2028が\x85走る\x0c"]
TEXT = "\n".join(LINES) + "\n"


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("plain.txt", TEXT.encode(), "utf-8"),
        ("unended.txt", TEXT[:-1].encode(), "utf-8"),
        ("windows.txt", TEXT.replace("\n", "\r\n").encode("utf-8-sig"), "utf-8"),
        ("old-mac.txt", TEXT.replace("\n", "\r").encode(), "utf-8"),
        ("unicode.txt", TEXT.encode("utf-16"), "utf-16"),
        ("chinese.txt", TEXT.encode("gb18030"), "GB18030"),
        ("私の 資料 (新).GZ", gzip.compress(TEXT.encode(), mtime=0), "utf-8"),
        ("text.xz", lzma.compress(TEXT.encode()), "utf-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_as_people_save_them(tmp_path, name, content, encoding):
    (tmp_path / name).write_bytes(content)
    assert list(read_lines([tmp_path / name], encoding)) == LINES
    assert list(read_corpus(tmp_path / name, encoding)) == [LINES[0], LINES[2]]


def test_lines_longer_than_a_block(tmp_path):
    lines = ["あ" * 200_000, "い\rう", "え" * 43_689, "お"]
    (tmp_path / "long").write_bytes("\r\n".join(lines).encode())
    assert list(read_lines(tmp_path / "long")) == lines


def test_a_folder_is_read_in_order_without_hidden_files(tmp_path):
    for name in ["b", "a/2", "a/1", ".DS_Store", ".git/config"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    assert list(read_corpus([tmp_path])) == ["a/1", "a/2", "b"]


@pytest.mark.parametrize(
    ("name", "content", "encoding", "message"),
    [
        ("blank", b" \n\n", "utf-8", "empty: no text in .*blank"),
        ("gbk", b"ok\n" * 99_999 + "开会".encode("gbk"), "utf-8", "gbk, line 100000: .*--encoding"),
        ("cut", "ok\n猫".encode()[:-1], "utf-8", "cut, line 2: not valid utf-8"),
        ("no-bom", b"ab", "utf-16", "no-bom, line 1: not valid utf-16"),
        ("text", b"ok", "utf-9", "unknown encoding"),
        ("text", b"ok", "hex", "unknown encoding"),
        ("cut.xz", lzma.compress(b"ok")[:-9], "utf-8", "cut.xz cannot be decompressed"),
        ("plain.gz", b"ok", "utf-8", "plain.gz cannot be decompressed"),
        ("missing", None, "utf-8", "missing: no such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_name_the_cause(tmp_path, name, content, encoding, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(KiremeError, match=message):
        list(read_corpus([tmp_path / name], encoding))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("words.txt", "\ufeff1,4-ジオキサン \r\n\r\nBlue Sky\r\n"),
        ("words.tsv", "1,4-ジオキサン\t3\nBlue Sky\t5"),
        ("words.CSV", '"1,4-ジオキサン",5146,名詞\n,,\nBlue Sky,5146,名詞\n'),
    ],
)
def test_word_lists(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert read_word_list(tmp_path / name) == ["1,4-ジオキサン", "Blue Sky"]


@pytest.mark.parametrize(("content", "message"), [("\n", "lists no words"), ('a\n"b', "line 2")])
def test_bad_word_lists(tmp_path, content, message):
    (tmp_path / "words.csv").write_text(content)
    with pytest.raises(KiremeError, match=message):
        read_word_list(tmp_path / "words.csv")
