import csv
import gzip
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kireme.errors import KiremeError
from kireme.formats.corpus import read_corpus, read_texts

TEXTS = ["猫が、寝る", '犬は"走る", たぶん']


def read(folder, name, content, field=None):
    path = folder / name
    path.write_bytes(gzip.compress(content.encode()) if name.endswith(".gz") else content.encode())
    return list(read_corpus(path, field=field))


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


QUOTED = '"犬は""走る"", たぶん"'


@pytest.mark.parametrize(
    ("name", "content", "field"),
    [
        ("a.jsonl", jsonl({"id": 1, "text": text} for text in TEXTS), None),
        ("a.JSONL.gz", "\n" + jsonl({"Body": text} for text in [*TEXTS, None]), "body"),
        ("a.dump", jsonl({"post": {"body": text}} for text in TEXTS), "post.body"),
        ("a.jsonl", jsonl([{"text": "\r\n".join(TEXTS)}]), None),
        ("a.json", json.dumps([{"text": text} for text in TEXTS], indent=2), None),
        ("a.json", json.dumps(TEXTS), None),
        ("a.csv", f"id,text\n1,{TEXTS[0]}\n2,{QUOTED}\n", None),
        ("a.csv", f"\ufeffID; 本文 \r\n1;{TEXTS[0]}\r\n;\r\n2;{QUOTED}\r\n", "本文"),
        ("a.csv", f"Report, 2026\n\nid,Text,\n1,{TEXTS[0]},\nid,Text,\n2,{QUOTED},\n", None),
        ("a.csv", f"sep=;\nid;text\n1;{TEXTS[0]}\n2;{QUOTED}\n", None),
        ("a.csv", f"1,{TEXTS[0]}\n2,{QUOTED}\n", "2"),
        ("a.csv", f"{TEXTS[0]}\n{QUOTED}\n", None),
        ("a.csv", f"text\n{TEXTS[0]}\n{TEXTS[1]}\n", None),
        ("a.tsv", f"id\ttext\n1\t{TEXTS[0]}\n2\t{TEXTS[1]}\n", None),
        ("a.txt", f"id\tbody\n1\t{TEXTS[0]}\n2\t{QUOTED}\n", "body"),
    ],
)
def test_the_same_texts_in_every_layout(tmp_path, name, content, field):
    assert read(tmp_path, name, content, field) == TEXTS


def test_a_stray_quotation_mark_in_tsv_swallows_nothing(tmp_path):
    texts = ['"猫', "犬", '"鳥" と "魚"', '"']
    assert read(tmp_path, "a.tsv", "id\ttext\n" + "".join(f"1\t{t}\n" for t in texts)) == texts


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text('猫",;\t\n|', min_size=1), min_size=1), st.sampled_from(",;\t"))
def test_whatever_the_csv_module_writes_is_read_back(tmp_path_factory, texts, separator):
    content = io.StringIO()
    csv.writer(content, delimiter=separator).writerows([("id", "text"), *enumerate(texts)])
    path = tmp_path_factory.mktemp("table") / "a.csv"
    path.write_bytes(content.getvalue().encode())
    assert [text for batch in read_texts(path) for text in batch] == texts


@pytest.mark.parametrize(
    ("name", "content", "field", "message"),
    [
        ("a.jsonl", '{"text": "a"}\n{"body": "b"}\n', None, "line 2: no field 'text'.*'body'"),
        ("a.jsonl", '{"text": "a"}\n\n{"text": \n', None, "line 3: not valid JSON"),
        ("a.jsonl", '{"text": {"ja": "a"}}\n', None, "line 1: .* not text"),
        ("a.json", "[" * 100_000, None, "line 1: not valid JSON"),
        ("a.csv", "id,body\n1,a\n", None, "no column 'text'.*--field.*'id', 'body'"),
        ("a.csv", "id,body\n1,a\n", "3", "no column '3'"),
        ("a.csv", "id,text\n1,a,b\n", None, "line 2: 3 cells under a header of 2"),
        ("a.csv", 'id,text\n1,a\n2,"b\n', None, "line 3: a quotation mark"),
        ("a.xlsx", "PK", None, "not a text file"),
    ],
)
def test_errors_name_the_cause(tmp_path, name, content, field, message):
    with pytest.raises(KiremeError, match=message):
        read(tmp_path, name, content, field)
