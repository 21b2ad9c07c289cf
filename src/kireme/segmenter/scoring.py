"""The kernels of the fast model: match patterns, add their rows, write the words."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from kireme.segmenter.patterns import REACH, WIDTH
from kireme.segmenter.trie import ROOT, child
from kireme.text.characters import Script
from kireme.text.kernels import kernel
from kireme.text.units import FIRST_LETTER, PADDING_SCRIPT, scan

LONGEST_PATTERN = 8
LONGEST_SCRIPT_PATTERN = 4
SCRIPT_BITS = 4
_EDGE = int(Script.EDGE)
_LF = ord("\n")


@intrinsic
def _add_row(typing_context: Any, totals: Any, start: Any, rows: Any, row: Any) -> Any:
    """``totals[start : start + WIDTH] += rows[row]`` as one saturating vector instruction."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.IntType(16), WIDTH)
        totals_data, rows_data = (
            context.make_array(signature.args[index])(context, builder, arguments[index]).data
            for index in (0, 2)
        )
        target = builder.bitcast(builder.gep(totals_data, [arguments[1]]), vector.as_pointer())
        source = builder.gep(builder.bitcast(rows_data, vector.as_pointer()), [arguments[3]])
        add = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector] * 2), f"llvm.sadd.sat.v{WIDTH}i16"
        )
        terms = [builder.load(pointer, align=2, typ=vector) for pointer in (target, source)]
        builder.store(builder.call(add, terms), target, align=2)

    return types.void(totals, types.intp, rows, types.intp), generate


@kernel
def score_units(
    symbols: np.ndarray,
    scripts: np.ndarray,
    edges: np.ndarray,
    rows: np.ndarray,
    script_rows: np.ndarray,
) -> np.ndarray:
    """int16 scores of the gap before each of some padded units."""
    count = len(symbols)
    # Walk the trie from every unit at once, a level at a time. The steps of one level neither
    # depend on each other nor branch, so their cache misses overlap.
    nodes = np.zeros(count, np.int32)
    walking = np.arange(count)
    walkers = count - 1  # the last unit is an edge, and what starts there is added below
    nodes[count - 1] = child(edges, ROOT, symbols[count - 1])
    for depth in range(LONGEST_PATTERN):
        if walkers and walking[walkers - 1] + depth == count:
            walkers -= 1
        kept = 0
        for index in range(walkers):
            start = np.uint64(walking[index])
            node = child(edges, nodes[start], symbols[start + np.uint64(depth)])
            nodes[start] = max(node, nodes[start])
            walking[np.uint64(kept)] = start
            kept += node != ROOT
        walkers = kept

    window = (1 << SCRIPT_BITS * LONGEST_SCRIPT_PATTERN) - 1  # all padding
    for start in range(count - 1, -1, -1):
        window = (window >> SCRIPT_BITS) | (
            np.int64(scripts[start]) << SCRIPT_BITS * (LONGEST_SCRIPT_PATTERN - 1)
        )
        walking[start] = window

    totals = np.zeros(count + WIDTH, np.int16)
    # A stride of WIDTH keeps successive rows from overlapping, which would stall the processor.
    for phase in range(WIDTH):
        for start in range(phase, count, WIDTH):
            _add_row(totals, start, rows, nodes[start])
            _add_row(totals, start, script_rows, walking[start])
    return totals[REACH:]


@kernel
def spell_words(
    text: bytes,
    table: np.ndarray,
    plain: bool,
    edges: np.ndarray,
    rows: np.ndarray,
    script_rows: np.ndarray,
    threshold: int,
    delimiter: int,
) -> np.ndarray:
    """From UTF-32 text to the code points of its words, with `delimiter` between the words of a
    line. Line feeds stay, and all other white space goes."""
    codes = np.frombuffer(text, np.uint32)
    starts, symbols, scripts = scan(codes, table, plain, True)
    totals = score_units(symbols, scripts, edges, rows, script_rows)
    output = np.empty(2 * len(codes) + 1, np.uint32)
    size, inside_line = 0, False
    for unit in range(1, len(symbols) - 1):
        start, end, script = starts[unit], starts[unit + 1], scripts[unit]
        if script in (_EDGE, PADDING_SCRIPT):
            for position in range(start, end):
                if codes[position] == _LF:
                    output[size] = _LF
                    size, inside_line = size + 1, False
            continue
        output[size] = delimiter
        forced = min(script, scripts[unit - 1]) < FIRST_LETTER
        size += inside_line & (forced | (totals[unit] > threshold))
        inside_line = True
        for position in range(start, end):
            output[size] = codes[position]
            size += 1
    return output[:size]
