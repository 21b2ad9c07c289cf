"""Width folding that keeps every offset."""

import unicodedata


class _Folds(dict[int, str]):
    """A `str.translate` table that fills itself as characters are met."""

    def __missing__(self, code: int) -> str:
        folded = unicodedata.normalize("NFKC", chr(code))
        self[code] = folded if len(folded) == 1 else chr(code)
        return self[code]


_FOLDS = _Folds()


def fold(text: str) -> str:
    """Apply NFKC to each character that it maps to exactly one, so the length never changes.

    >>> fold("ＰＣとﾒﾓ…")
    'PCとメモ…'
    """
    return text.translate(_FOLDS)
