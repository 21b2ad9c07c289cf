"""From texts to Python lists of words.

Making strings costs more than scoring does. So the kernel makes them itself, through Python's
stable C interface, and within a call it makes a frequent word only once. Objects are addresses.
"""

import numpy as np
from numba import int64, types, uint64

from kireme.segmenter.scoring import SPACE, cut_threshold, score_characters
from kireme.text.kernels import inlined, kernel

_OBJECT, _SIZE, _STATUS = types.uintp, types.intp, types.intc
_take_gil = types.ExternalFunction("PyGILState_Ensure", _STATUS())
_release_gil = types.ExternalFunction("PyGILState_Release", types.void(_STATUS))
_new_list = types.ExternalFunction("PyList_New", _OBJECT(_SIZE))
_give_item = types.ExternalFunction("PyList_SetItem", _STATUS(_OBJECT, _SIZE, _OBJECT))
_substring = types.ExternalFunction("PyUnicode_Substring", _OBJECT(_OBJECT, _SIZE, _SIZE))
_share = types.ExternalFunction("Py_IncRef", types.void(_OBJECT))

_KEY_LENGTH, _CODE_BITS = 3, 21  # a word this short fits in one integer
_MOST_SEEN_BITS = 14


@kernel
def fill_word_lists(
    lists: int, text: int, utf32: bytes, text_ends: np.ndarray, bias: float, *tables: object
) -> None:
    """Put the words of each text into a list that has a place for each.

    `lists` and `text` are the `id` of that list and of the texts joined by white space;
    `utf32` is the same string, and `text_ends` the offset where each text ends in it.
    """
    codes = np.frombuffer(utf32, np.uint32)
    starts, ends = _find_words(score_characters(codes, tables), cut_threshold(bias))
    keys = _keys(codes, starts, ends)
    bits = min(len(keys) // 64 + 1, _MOST_SEEN_BITS)
    seen = np.zeros((1 << bits, 2), np.uint64)  # for each hash, the latest key and its string
    state = _take_gil()
    filled = _fill(lists, text, text_ends, starts, ends, keys, seen, bits)
    _release_gil(state)
    if not filled:
        raise MemoryError


@kernel
def _find_words(scores: np.ndarray, threshold: int) -> tuple[np.ndarray, np.ndarray]:
    """Each word's start and end, found without a branch."""
    starts, ends = np.empty(len(scores) + 1, np.int64), np.empty(len(scores) + 1, np.int64)
    started, ended, in_word = uint64(0), uint64(0), False
    for position in range(len(scores)):
        is_start, is_space = scores[position] > threshold, scores[position] == SPACE
        starts[started] = ends[ended] = position
        started += uint64(is_start)
        ended += uint64(in_word & (is_start | is_space))
        in_word = not is_space
    ends[ended] = len(scores)
    return starts[:started], ends[:started]


@kernel
def _keys(codes: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """A number that only that word has, if it is short; else 0. Long words repeat less."""
    keys = np.empty(len(starts), np.uint64)
    last = uint64(len(codes) - 1)
    for word in range(len(keys)):
        key = 0
        for offset in range(_KEY_LENGTH):
            code = codes[min(uint64(starts[word] + offset), last)]
            key = key << _CODE_BITS | int64(code) + 1
        # For a long word the difference wraps around, and every character is shifted out.
        surplus = min(uint64(_KEY_LENGTH - (ends[word] - starts[word])), uint64(_KEY_LENGTH))
        keys[word] = uint64(key) >> surplus * uint64(_CODE_BITS)
    return keys


@inlined
def _fill(
    lists: int,
    text: int,
    text_ends: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    keys: np.ndarray,
    seen: np.ndarray,
    bits: int,
) -> bool:
    """Needs the GIL. Returns whether memory sufficed."""
    last = 0
    for index in range(len(text_ends)):
        first = last
        while last < len(starts) and starts[uint64(last)] < text_ends[index]:
            last += 1
        words = _new_list(last - first)
        if not words:
            return False
        _give_item(lists, index, words)
        for place in range(last - first):
            word = uint64(first + place)
            key = keys[word]
            slot = key * uint64(0x9E3779B97F4A7C15) >> uint64(64 - bits)
            if key and seen[slot, 0] == key:
                _share(seen[slot, 1])
            else:
                seen[slot, 0], seen[slot, 1] = key, _substring(text, starts[word], ends[word])
                if not seen[slot, 1]:
                    return False
            _give_item(words, place, seen[slot, 1])
    return True
