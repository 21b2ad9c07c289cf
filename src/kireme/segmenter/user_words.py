"""Words that the user wants whole, whatever the model and the rules say."""

from collections.abc import Iterable

import numpy as np
from numba import int64

from kireme.errors import KiremeError
from kireme.segmenter.trie import MOST_NODES, ROOT, build_trie, edge_key, edge_table, follow
from kireme.text.characters import FOLDED, MARK, Script, character_table, code_points
from kireme.text.kernels import inlined, kernel
from kireme.text.rules import CUT, JOIN
from kireme.text.spans import script_of
from kireme.text.units import FIRST_LETTER

LONGEST_USER_WORD = 255
_EDGE, _NUMBER, _LATIN = map(int, (Script.EDGE, Script.NUMBER, Script.LATIN))


class UserWords:
    """Matches ignore width. Of overlapping matches the leftmost wins, then the longest."""

    def __init__(self, words: Iterable[str]) -> None:
        if isinstance(words, str):
            raise TypeError("user_words takes a list of words, not one string")
        self.words = tuple(word for word in map(str.strip, words) if word)
        for word in self.words:
            if len(word) > LONGEST_USER_WORD or "\n" in word or "\r" in word:
                raise KiremeError(
                    f"the user word that starts {word[:20]!r} is not one line of at most "
                    f"{LONGEST_USER_WORD} characters"
                )
        keys = character_table()[code_points("".join(self.words))] & FOLDED
        parents, symbols, ends = build_trie(keys, np.fromiter(map(len, self.words), np.int64))
        if len(parents) > MOST_NODES:
            raise KiremeError(f"the user words have over {MOST_NODES:,} different prefixes")
        self.edges = edge_table(parents, symbols)
        self.is_word = np.zeros(len(parents), np.bool_)
        self.is_word[ends] = True

    def impose(self, text: str, rules: np.ndarray) -> None:
        """Change the gap rules of `text` so that each match is one token."""
        if self.words:
            codes = code_points(text)
            mark_matches(codes, character_table(), self.edges, self.is_word, rules, JOIN, CUT)


@kernel
def mark_matches(
    codes: np.ndarray,
    table: np.ndarray,
    edges: np.ndarray,
    is_word: np.ndarray,
    gaps: np.ndarray,
    join: int,
    cut: int,
) -> None:
    """Write `cut` at the ends of each match and `join` inside it. `gaps` has an entry for the gap
    before each character, which is `join` inside units."""
    start = 0
    while start < len(codes):
        end, node = start, ROOT
        for position in range(start, len(codes)):
            found = follow(edges, edge_key(node, table[codes[position]] & FOLDED))
            if found > MOST_NODES:
                break
            node = int64(found)
            if is_word[node] and _can_part(codes, table, gaps, join, position + 1):
                end = position + 1
        if end > start and _can_part(codes, table, gaps, join, start):
            gaps[start], gaps[start + 1 : end] = cut, join
            if end < len(codes) and script_of(table[codes[end]]) != _EDGE:
                gaps[end] = cut
            start = end
        else:
            start += 1


@inlined
def _can_part(codes: np.ndarray, table: np.ndarray, gaps: np.ndarray, join: int, gap: int) -> bool:
    """A user word may split a URL or `Wi-Fi`, but not a cluster or a run of digits or Latin
    letters: `AI` is not in `MAIL`."""
    if gap == len(codes) or gaps[gap] != join:
        return True
    before, after = table[codes[gap - 1]], table[codes[gap]]
    left, right = script_of(before), script_of(after)
    if (before | after) & MARK or max(left, right) >= FIRST_LETTER:
        return False
    return left != right and (left in (_NUMBER, _LATIN) or right in (_NUMBER, _LATIN))
