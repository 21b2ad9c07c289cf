import gzip
import json

import pytest

from kireme import KiremeError
from kireme.formats.tasks import Answer, Labelled, read_entities, read_labelled, read_squad
from kireme.formats.tydi import read_tydi
from tests.canine import tiny

PAIRS = [Labelled("猫, 犬", '"鳥" と', 3.5), Labelled("山", "川", 1.0)]
RECORDS = [{"sentence1": a, "sentence2": b, "label": label} for a, b, label in PAIRS]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps(RECORDS, indent=2)),
        ("a.jsonl", "\r\n\r\n".join(map(json.dumps, RECORDS))),
        ("a", "\ufeff" + "\n".join(map(json.dumps, RECORDS))),
        ("a.tsv", 'sentence_A_Ja\tsentence_B_Ja\tscore\n猫, 犬\t"鳥" と\t3.5\n山\t川\t1\n'),
        ("a.csv", 'My data\n\nText1,Text2, Label\n"猫, 犬","""鳥"" と",3.5\n,,\n山,川,1\n'),
        ("a.csv.gz", 'LABEL;TEXT1;TEXT2\r\n3.5;猫, 犬;"""鳥"" と"\r\n1;山;川'),
    ],
)
def test_pairs_as_people_save_them(tmp_path, name, content):
    pack = gzip.compress if name.endswith(".gz") else bytes
    (tmp_path / name).write_bytes(pack(content.encode()))
    assert read_labelled(tmp_path / name, numeric=True) == PAIRS


def test_columns_can_be_named(tmp_path):
    (tmp_path / "a.csv").write_bytes("評価,本文\n良,うまい\n".encode("cp932"))
    found = read_labelled(tmp_path / "a.csv", "cp932", columns=["本文", "評価"])
    assert found == [Labelled("うまい", None, "良")]


def test_plain_lines_are_texts_to_predict(tmp_path):
    (tmp_path / "a.txt").write_text("text\n\n[1], b\n")
    texts = [example.text for example in read_entities(tmp_path / "a.txt", labelled=False)]
    assert texts == ["text", "", "[1], b"]


def squad(**asked):
    qas = [{"id": "q7", "question": "?", **asked}]
    return {"data": [{"paragraphs": [{"context": "ab cd ab", "qas": qas}]}]}


def test_an_answer_moves_to_its_nearest_occurrence(tmp_path):
    path = tiny.write_jsonl(tmp_path / "a", [squad(answers=[{"text": "ab", "answer_start": 5}])])
    assert read_squad(path)[0].answers == [Answer("ab", 6)]


def entities(*spans, **more):
    listed = [{"span": span, "type": "x", **more} for span in spans]
    return json.dumps(
        [{"text": "", "entities": []}, {"text": "abcd", "entities": listed}], indent=0
    )


def read_scores(path):
    return read_labelled(path, numeric=True)


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (read_entities, entities([2, 5]), "line 6: .* outside"),
        (read_entities, entities([0, 2], [1, 3]), "line 6: .* overlaps"),
        (read_entities, entities([0, 2], name="bc"), "line 6: .* holds 'ab'"),
        (read_entities, entities()[:-1], "not closed"),
        (read_entities, '{"text": "a"}', "line 1: .*entities"),
        (read_entities, '{"text": "", "entities": []}\n{"text": ', "line 2: not valid JSON"),
        (read_entities, "EU B-ORG\n", "expected JSON"),
        (read_scores, "text\tscore\na\t3,5\n", "line 2: the score '3,5'"),
        (read_scores, "text\tscore\na\tnan\n", "line 2: the score 'nan'"),
        (read_labelled, "text,label\na, b,c\n", "line 2: .* more cells"),
        (read_labelled, "text,label\na,\n", "line 2: the label is empty"),
        (read_scores, "text1,text2,score\na,b,1\nTotal,,1\n", "line 3: a text is empty"),
        (read_labelled, "a,b\nc,d\n", "--columns"),
        (read_squad, json.dumps(squad()), "q7 has no answer"),
        (read_squad, json.dumps(squad(answers=[{"text": "x", "answer_start": 0}])), "q7 is not"),
        (read_tydi, '{"example_id": 1}', "line 1: .*language"),
    ],
)
def test_bad_files_name_their_fault(tmp_path, read, content, message):
    (tmp_path / "data").write_text(content)
    with pytest.raises(KiremeError, match=f"data.*{message}"):
        read(tmp_path / "data")
