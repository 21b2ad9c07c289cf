"""Where the models that ship with the package are."""

from pathlib import Path

_FOLDER = Path(__file__).parent.parent / "bundled"

JAPANESE_SEGMENTER = _FOLDER / "ja.kireme"
JAPANESE_CHARACTER_LM = _FOLDER / "ja-char"
