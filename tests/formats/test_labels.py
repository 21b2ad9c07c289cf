import pytest

from kireme.errors import KiremeError
from kireme.formats.labels import Labelled, read_labels


def shown(sentence):
    """Each gap as | for a cut, - for none and ? for unknown."""
    marks = ["|" if cut == 1 else "-" if cut == 0 else "?" for cut in sentence.cuts]
    return "".join(map(str.__add__, marks, [*sentence.text, ""]))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("子猫 が\u3000寝る", "|子-猫|が|寝-る|"),
        ("[[子猫]]が寝る", "|子-猫|が?寝?る?"),
        ("子［［猫 が］］寝[[ る ]]", "?子|猫|が|寝|る|"),
        ("[[子猫]][[が]]寝 る", "|子-猫|が|寝? ?る?"),
        ("[[ 猫 ]]", "|[-[|猫|]-]|"),
    ],
)
def test_what_a_line_says(line, expected):
    assert shown(Labelled.parse(line)) == expected


def test_whole_and_marked_lines_mix_and_untouched_ones_are_left_out(tmp_path):
    (tmp_path / "labels").write_text("猫 が\r\n\r\n犬が走る\r\n[[鳥]]が飛ぶ\r\n", "utf-8-sig")
    assert list(map(shown, read_labels(tmp_path / "labels"))) == ["|猫|が|", "|鳥|が?飛?ぶ?"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("猫が寝る\n", "shows no cut"),
        ("", "shows no cut"),
        ("猫 が\n[[犬が走る\n", "line 2: the brackets do not pair"),
        ("猫 が\n" + "犬が走る" * 6, "line 2: this line is not cut"),
    ],
)
def test_errors_name_the_cause(tmp_path, content, message):
    (tmp_path / "labels").write_text(content, "utf-8")
    with pytest.raises(KiremeError, match=message):
        read_labels(tmp_path / "labels")


def test_reading_stops_at_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("kireme.formats.labels.MOST_LABELLED_CHARACTERS", 10)
    (tmp_path / "labels").write_text("猫 が 寝る\n" * 50, encoding="utf-8")
    with pytest.raises(KiremeError, match="line 3: over 10 characters"):
        read_labels(tmp_path / "labels")
