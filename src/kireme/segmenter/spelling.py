"""From text to wakati, without a Python string for each word."""

import numpy as np
from numba import int64, uint64

from kireme.segmenter.scoring import SPACE, cut_threshold, score_characters
from kireme.text.kernels import inlined, kernel

_LF = ord("\n")


@kernel
def spell_lines(text: bytes, bias: float, delimiter: int, *tables: object) -> np.ndarray:
    """From UTF-32 to UTF-8 with the byte `delimiter` between the words of a line. Line feeds stay,
    and all other white space goes. `bias` is in log-odds."""
    codes = np.frombuffer(text, np.uint32)
    scores, threshold = score_characters(codes, tables), cut_threshold(bias)
    output = np.empty(5 * len(codes), np.uint8)
    size, inside_line = uint64(0), False
    for position in range(len(codes)):
        code, score = codes[position], scores[position]
        if score != SPACE:
            output[size] = delimiter
            size = _write(output, size + uint64(inside_line & (score > threshold)), code)
            inside_line = True
        elif code == _LF:
            size, inside_line = _write(output, size, code), False
    return output[:size]


@inlined
def _write(output: np.ndarray, size: np.uint64, code: int) -> np.uint64:
    """Append a code point as UTF-8, and return the new size."""
    code = int64(code)
    if 0x800 <= code < 0x10000:
        return _write_bytes(output, size, code, 0xE0, 3)
    if code < 0x80:
        return _write_bytes(output, size, code, 0, 1)
    if code < 0x800:
        return _write_bytes(output, size, code, 0xC0, 2)
    return _write_bytes(output, size, code, 0xF0, 4)


@inlined
def _write_bytes(
    output: np.ndarray, size: np.uint64, code: int, lead: int, width: int
) -> np.uint64:
    output[size] = lead | code >> 6 * (width - 1)
    for index in range(1, width):
        output[size + uint64(index)] = 0x80 | code >> 6 * (width - 1 - index) & 0x3F
    return size + uint64(width)
