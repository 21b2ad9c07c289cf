"""Words that the user wants whole, whatever the model and the rules say."""

from collections.abc import Iterable

import numpy as np

from kireme.errors import KiremeError
from kireme.segmenter.trie import MOST_NODES, ROOT, build_trie, child, edge_table
from kireme.text.characters import FOLDED, MARK, Script, character_table, code_points
from kireme.text.kernels import inlined, kernel
from kireme.text.rules import CUT, JOIN
from kireme.text.spans import script_of
from kireme.text.units import FIRST_LETTER

LONGEST_USER_WORD = 255
_NUMBER, _LATIN = int(Script.NUMBER), int(Script.LATIN)


class UserWords:
    """Matches ignore width. Of overlapping matches the leftmost wins, then the longest."""

    def __init__(self, words: Iterable[str]) -> None:
        if isinstance(words, str):
            raise TypeError("user_words takes a list of words, not one string")
        self.words = tuple(word for word in map(str.strip, words) if word)
        if not self.words:
            return
        if len(longest := max(self.words, key=len)) > LONGEST_USER_WORD:
            raise KiremeError(
                f"the user word {longest[:20]}... has over {LONGEST_USER_WORD} characters"
            )
        keys = character_table()[code_points("".join(self.words))] & FOLDED
        parents, symbols, ends = build_trie(keys, np.array([len(word) for word in self.words]))
        if len(parents) > MOST_NODES:
            raise KiremeError(f"the user words have over {MOST_NODES:,} different prefixes")
        self._edges = edge_table(parents, symbols)
        self._is_word = np.zeros(len(parents), np.bool_)
        self._is_word[ends] = True

    def __bool__(self) -> bool:
        return bool(self.words)

    def impose(self, text: str, rules: np.ndarray) -> None:
        """Change the gap rules of `text` so that each match is one token."""
        if self.words:
            _impose(code_points(text), character_table(), self._edges, self._is_word, rules)


@kernel
def _impose(
    codes: np.ndarray, table: np.ndarray, edges: np.ndarray, is_word: np.ndarray, rules: np.ndarray
) -> None:
    start = 0
    while start < len(codes):
        end, node = start, ROOT
        if _can_part(codes, table, rules, start):
            for position in range(start, len(codes)):
                node = child(edges, node, table[codes[position]] & FOLDED)
                if node == ROOT:
                    break
                if is_word[node] and _can_part(codes, table, rules, position + 1):
                    end = position + 1
        if end > start:
            rules[start + 1 : end] = JOIN
            rules[start] = rules[end] = CUT
        start = max(end, start + 1)


@inlined
def _can_part(codes: np.ndarray, table: np.ndarray, rules: np.ndarray, gap: int) -> bool:
    """A user word may split a URL or `Wi-Fi`, but not a cluster or a run of digits or letters:
    `AI` is not in `MAIL`."""
    if rules[gap] != JOIN:
        return True
    before, after = table[codes[gap - 1]], table[codes[gap]]
    left, right = script_of(before), script_of(after)
    if (before | after) & MARK or max(left, right) >= FIRST_LETTER:
        return False
    return left != right and (left in (_NUMBER, _LATIN) or right in (_NUMBER, _LATIN))
