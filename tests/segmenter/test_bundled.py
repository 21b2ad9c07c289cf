import subprocess
import sys

import kireme
from kireme.storage.bundled import JAPANESE_SEGMENTER


def test_the_first_command_of_the_readme_needs_no_model():
    command = [sys.executable, "-m", "kireme", "segment"]
    result = subprocess.run(command, input="今日は晴れ\n".encode(), capture_output=True)
    assert (result.stdout.decode(), result.stderr) == ("今日 は 晴れ\n", b"")


def test_words_in_scripts_that_it_never_saw_stay_whole():
    words = kireme.load().segment("彼はПривет мирと안녕하세요とΑθήναを言った")
    assert words == ["彼", "は", "Привет", "мир", "と", "안녕하세요", "と", "Αθήνα", "を", "言った"]


def test_it_is_small_and_was_learnt_without_labels():
    assert JAPANESE_SEGMENTER.stat().st_size < 10_000_000
    assert kireme.load().notes["method"] == "learnt without labels"
