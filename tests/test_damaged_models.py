"""Whatever is done to a saved model, it either works or is refused in one line."""

import json
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kireme

RUN = Path(__file__).parent / "released" / "run-1"
FILES = sorted(str(path.relative_to(RUN)) for path in RUN.rglob("*.*") if path.suffix != ".txt")
STAGES = {"entropy.json": "entropy", "teacher.kireme": "teacher"}
VALUES = [None, True, -1, 0, 3, 10**12, 1e308, "", "x", [], [0], ["あい"], {}]
quickly = settings(max_examples=25, deadline=None, derandomize=True, database=None)


def use(name, content):
    with tempfile.TemporaryDirectory() as folder, suppress(kireme.KiremeError):
        run = shutil.copytree(RUN, Path(folder) / "run")
        (run / name).write_bytes(content)
        model = kireme.load(run, stage=STAGES.get(name, "word"))
        assert "".join(model.segment("あいう雨えお")) == "あいう雨えお"
        if name not in STAGES:
            assert model.generate("あい", max_words=3, seed=0).startswith("あい")


@pytest.mark.parametrize("name", [name for name in FILES if not name.endswith(".json")])
@quickly
@given(st.integers(0, 600) | st.integers(-3000, -1), st.binary(min_size=1, max_size=4))
def test_changed_bytes(name, position, noise):
    content = bytearray((RUN / name).read_bytes())
    content[position : position + len(noise)] = noise
    use(name, content)


@pytest.mark.parametrize("name", [name for name in FILES if name.endswith(".json")])
@quickly
@given(st.data())
def test_changed_values(name, data):
    root = owner = json.loads((RUN / name).read_bytes())
    while True:
        key = data.draw(st.sampled_from(list(owner) if type(owner) is dict else range(len(owner))))
        if not (isinstance(owner[key], dict | list) and owner[key] and data.draw(st.booleans())):
            break
        owner = owner[key]
    owner[key] = data.draw(st.sampled_from(VALUES))
    use(name, json.dumps(root).encode())
