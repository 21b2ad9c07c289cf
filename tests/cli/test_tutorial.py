"""The tutorial's commands, as written, on a made-up stand-in for its downloads."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from tests import toy

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"


def test_the_tutorial_runs(tmp_path):
    records = [{"text": line + "。", "entities": []} for line in toy.lines(300, seed=0)]
    (tmp_path / "ner.json").write_text(json.dumps(records, indent=4))
    known, new = toy.WORDS[:12], toy.WORDS[12:]
    (tmp_path / "ipadic").mkdir()
    rows = "".join(f"{word},1285,1285,5000,名詞,一般,*,*,*,*,{word},*,*\n" for word in known)
    (tmp_path / "ipadic" / "Noun.csv").write_text(rows, "euc-jp")
    (tmp_path / "user-words.txt").write_text(new[0], "utf-8")  # as the page downloads it

    commands = re.findall(r"^\$ (?!curl|sudo)(.*)", TUTORIAL.read_text("utf-8"), re.MULTILINE)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    script = ["bash", "-e", "-o", "pipefail", "-c", "\n".join(commands)]
    subprocess.run(script, cwd=tmp_path, env=os.environ | {"PATH": path}, check=True)

    def read(name):
        return (tmp_path / name).read_text("utf-8")

    terms = {line.split("\t")[0] for line in read("terms.tsv").splitlines()}
    assert len(terms & set(new)) >= 10 and not terms & set(known)
    assert len(read("words.txt").splitlines()) == len(records)
    assert read("user.csv").startswith(f"{new[0]},")
