"""Where a number, a Latin word, a URL or a mail address ends.

Each kernel takes code points, the character table and a start, and returns the end.
"""

import numpy as np
from numba import int64

from kireme.text.characters import FOLDED, MARK, SCRIPT_SHIFT, Script
from kireme.text.kernels import inlined, kernel

_NUMBER, _LATIN = int(Script.NUMBER), int(Script.LATIN)

# Looking ahead no further than the standards allow keeps the scan linear.
_LONGEST_SCHEME = 16
_LONGEST_MAILBOX = 64
_LONGEST_DOMAIN = 255


def _ascii_set(characters: str) -> np.ndarray:
    members = np.zeros(128, np.bool_)
    members[list(characters.encode())] = True
    return members


_ALPHANUMERIC = "".join(filter(str.isalnum, map(chr, range(128))))
_IN_SCHEME = _ascii_set(_ALPHANUMERIC)
_IN_DOMAIN = _ascii_set(_ALPHANUMERIC + ".-")
_IN_MAILBOX = _ascii_set(_ALPHANUMERIC + ".-_%+")
_IN_URL = _ascii_set(_ALPHANUMERIC + "-._~:/?#[]@!$&'()*+,;=%")
_ENDS_URL = _ascii_set(_ALPHANUMERIC + "-_~/#=%+)]")
_JOINS_DIGITS = _ascii_set(".,:")
_JOINS_LETTERS = _ascii_set(".'-_")
_WWW = np.frombuffer(b"www.", np.uint8)
_SLASHES = np.frombuffer(b"://", np.uint8)
_AT, _DOT, _APOSTROPHE, _SOFT_HYPHEN = map(ord, "@.’\xad")
_OPEN_ROUND, _OPEN_SQUARE, _CLOSE_ROUND, _CLOSE_SQUARE = map(ord, "([)]")


@inlined
def script_of(entry: int) -> int:
    return (int64(entry) >> SCRIPT_SHIFT) & 15


@inlined
def _ascii_at(codes: np.ndarray, table: np.ndarray, position: int, wide: bool) -> int:
    """The ASCII character there, or 0. Full-width forms count only within full-width text,
    where they are not the punctuation of the sentence around it."""
    if position >= len(codes):
        return 0
    code = int64(table[codes[position]] & FOLDED if wide else codes[position])
    return code if code < 128 else 0


@kernel
def run_end(codes: np.ndarray, table: np.ndarray, start: int) -> int:
    """The end of a number (``1,280.75``, ``09:45``) or a Latin word (``Tromsø``, ``don't``)."""
    script = script_of(table[codes[start]])
    end = start + 1
    while end < len(codes):
        entry = table[codes[end]]
        if script_of(entry) == script or entry & MARK:
            end += 1
            continue
        if end + 1 == len(codes) or script_of(table[codes[end + 1]]) != script:
            break
        joiner = _ascii_at(codes, table, end, codes[end - 1] > 0xFF00)
        if script == _NUMBER:
            joins = _JOINS_DIGITS[joiner]
        else:
            joins = _JOINS_LETTERS[joiner] or codes[end] in (_APOSTROPHE, _SOFT_HYPHEN)
        if not joins:
            break
        end += 2
    return end


@kernel
def link_end(codes: np.ndarray, table: np.ndarray, start: int) -> int:
    """The end of the URL or mail address that begins at `start`; `start` if none does."""
    wide = codes[start] > 0xFF00
    end = _skip(codes, table, start, _IN_SCHEME, _LONGEST_SCHEME, wide)
    if end == start:
        return start
    if script_of(table[codes[start]]) == _LATIN and _reads(codes, table, end, _SLASHES, wide):
        end = _url_end(codes, table, end + len(_SLASHES), wide)
    elif _reads(codes, table, start, _WWW, wide):
        end = _url_end(codes, table, start + len(_WWW), wide)
    else:
        end = _mail_end(codes, table, start, wide)
    if end < 0:
        return start
    while end < len(codes) and table[codes[end]] & MARK:
        end += 1
    return end


@inlined
def _skip(
    codes: np.ndarray, table: np.ndarray, start: int, members: np.ndarray, most: int, wide: bool
) -> int:
    end = start
    while end < start + most and members[_ascii_at(codes, table, end, wide)]:
        end += 1
    return end


@inlined
def _reads(codes: np.ndarray, table: np.ndarray, start: int, word: np.ndarray, wide: bool) -> bool:
    matched = 0
    while matched < len(word) and _ascii_at(codes, table, start + matched, wide) == word[matched]:
        matched += 1
    return matched == len(word)


@inlined
def _url_end(codes: np.ndarray, table: np.ndarray, start: int, wide: bool) -> int:
    """Leaves out the sentence's own punctuation, and a bracket that the URL did not open."""
    end, depth = -1, 0
    for position in range(start, len(codes)):
        code = _ascii_at(codes, table, position, wide)
        depth += code in (_OPEN_ROUND, _OPEN_SQUARE)
        depth -= code in (_CLOSE_ROUND, _CLOSE_SQUARE)
        # What is read past the end will be scanned again, so there is a limit to it.
        if not _IN_URL[code] or depth < 0 or position - max(start, end) > _LONGEST_DOMAIN:
            break
        if depth == 0 and _ENDS_URL[code]:
            end = position + 1
    return end


@inlined
def _mail_end(codes: np.ndarray, table: np.ndarray, start: int, wide: bool) -> int:
    at = _skip(codes, table, start, _IN_MAILBOX, _LONGEST_MAILBOX, wide)
    if _ascii_at(codes, table, at, wide) != _AT:
        return -1
    end = _skip(codes, table, at + 1, _IN_DOMAIN, _LONGEST_DOMAIN, wide)
    while end > at and not _IN_SCHEME[_ascii_at(codes, table, end - 1, wide)]:
        end -= 1
    dot = end - 1
    while dot > at and _ascii_at(codes, table, dot, wide) != _DOT:
        dot -= 1
    return end if dot > at + 1 else -1
