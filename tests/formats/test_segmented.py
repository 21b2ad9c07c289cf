import io
import json
import time
from functools import partial

import pytest

from kireme.errors import KiremeError
from kireme.formats.segmented import read_gold, read_segmented
from kireme.formats.writers import to_conllu, to_jsonl, write_in_order
from kireme.text.tokens import tokens_between


def conllu(*rows):
    return "".join(f"{number}\t{form}" + "\t_" * 8 + "\n" for number, form in rows)


def knp(*words):
    return "".join(f"{word} {word} {word} 名詞 6 普通名詞 1 * 0 * 0 NIL\n" for word in words)


WORDS = [["猫", "#", "*"], ["EOS", "@", "+", "寝る"]]
FILES = {
    "wakati": "猫  #\t*\n\nEOS\u3000@ + 寝る\n",
    "conllu": (
        "# text = 猫#*\n"
        + conllu((1, "猫"), ("1.1", "は"), (2, "#"), (3, "*"))
        + "\n"
        + conllu(("1-2", "EOS"), (1, "E"), (2, "OS"), (3, "@"), (4, "+"), (5, "寝る"))
    ),
    "knp": (
        "# S-ID:1\n* 1D\n+ -1D <rel/>\n"
        + knp("猫", "#", "\u3000", "*")
        + "EOS\n* 0 -1D\n"
        + knp("EOS", "@", "+", "\\␣", "寝る")
        + "@ "
        + knp("寝る")
        + "EOS\n"
    ),
    "jsonl": "".join(
        json.dumps({"tokens": [{"surface": word} for word in [*words, " "]]}) + "\n"
        for words in WORDS
    ),
}


def read(tmp_path, content, **options):
    (tmp_path / "gold").write_bytes(content.encode())
    return read_gold(tmp_path / "gold", **options)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "\n" * 200 + text.replace("\n", " \n\n"),
        lambda text: text.replace("\n\n", "\n").rstrip(),
    ],
    ids=["clean", "windows", "blank-lines", "no-blank-lines"],
)
def test_every_format_is_recognised(tmp_path, name, save):
    assert [sentence.words for sentence in read(tmp_path, save(FILES[name]))] == WORDS


@pytest.mark.parametrize(
    ("name", "lines"), [("wakati", [1, 3]), ("conllu", [2, 7]), ("knp", [4, 10]), ("jsonl", [1, 2])]
)
def test_sentences_know_their_lines(tmp_path, name, lines):
    assert [sentence.line for sentence in read(tmp_path, FILES[name])] == lines


def test_a_delimiter_and_a_named_format(tmp_path):
    assert read(tmp_path, "แมว|นอน| |บน|\n", delimiter="|")[0].words == ["แมว", "นอน", "บน"]
    assert read(tmp_path, "# text = 猫\n", format="wakati")[0].words == ["#", "text", "=", "猫"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "gold is empty"),
        ("แมว|นอน\n", "--delimiter"),
        (FILES["conllu"].replace("\t", " "), "gold, line 2: .*with tabs"),
        (conllu((1, "猫"), (3, "が")), "gold, line 2: expected the CoNLL-U ID 2"),
        (FILES["knp"].removesuffix("EOS\n"), "gold, line 10: .*no EOS"),
        ("# S-ID:1\n猫 ねこ\nEOS\n", "gold, line 2: expected a KNP morpheme"),
        (FILES["jsonl"] + '{"tokens": ["猫"]}', "gold, line 3: expected one JSON object"),
        (json.dumps([{"tokens": []}], indent=2), "gold, line 1: expected one JSON object"),
    ],
)
def test_errors_name_the_line(tmp_path, content, message):
    with pytest.raises(KiremeError, match=message):
        read(tmp_path, content)


def test_jsonl_is_one_lossless_line():
    text = '猫\u2028"\x85\ud83d\x00'
    record = to_jsonl(tokens_between(text, [0, 1, 2, 3, 4, 6]))
    assert len(record.encode().decode().splitlines()) == 1
    assert json.loads(record)["text"] == text
    assert json.loads(record)["tokens"][-1] == {"surface": "\ud83d\x00", "start": 4, "end": 6}


def test_conllu_has_no_white_space_tokens(tmp_path):
    record = to_conllu(tokens_between(" 猫が\u2028寝る", [0, 1, 2, 3, 4, 6]), 7)
    assert record == (
        "# sent_id = 7\n# text = 猫が 寝る\n"
        "1\t猫\t_\t_\t_\t_\t_\t_\t_\tSpaceAfter=No\n"
        "2\tが\t_\t_\t_\t_\t_\t_\t_\t_\n"
        "3\t寝る\t_\t_\t_\t_\t_\t_\t_\tSpaceAfter=No\n\n"
    )
    (tmp_path / "out").write_bytes(record.encode() * 2)
    assert [sentence.words for sentence in read_segmented(tmp_path)] == [["猫", "が", "寝る"]] * 2
    assert to_conllu(tokens_between(" ", [0, 1]), 8) == ""


@pytest.mark.parametrize("workers", [1, 3])
def test_jobs_are_written_in_order_until_one_fails(workers):
    def job(number):
        time.sleep(0.002 * (number % 3 == 0))  # let later jobs overtake
        if number == 20:
            raise KiremeError("twenty")
        return bytes([number])

    stream = io.BytesIO()
    with pytest.raises(KiremeError, match="twenty"):
        write_in_order((partial(job, number) for number in range(22)), stream, workers)
    assert stream.getvalue() == bytes(range(20))
