"""The kernels of the fast model: match patterns and add their rows."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types, uint32, uint64
from numba.core import cgutils
from numba.extending import intrinsic

from kireme.segmenter.patterns import REACH, STEPS_PER_LOGIT, WIDTH
from kireme.segmenter.trie import MOST_NODES, ROOT, edge_key, follow
from kireme.segmenter.user_words import mark_matches
from kireme.text.characters import Script
from kireme.text.kernels import inlined, kernel
from kireme.text.units import FIRST_LETTER, PADDING_SCRIPT, PADDING_UNITS, scan

LONGEST_PATTERN = 8
LONGEST_SCRIPT_PATTERN = 4
SCRIPT_BITS = 4
_EDGE = int(Script.EDGE)
_LF = ord("\n")
_TILE = 4096
_NONE, _ONE = np.uint64(0), np.uint64(1)

# What the rules decide: white space, the inside of a unit, and a cut. They order as scores do.
SPACE, JOINED, FORCED = -(2**15), 1 - 2**15, 2**15 - 1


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
def score_characters(codes: np.ndarray, tables: tuple) -> np.ndarray:
    """int16 for each character: the score of the gap before it, without the bias, or else `SPACE`,
    `JOINED` or `FORCED`. `tables` comes from `scoring_tables`."""
    characters, plain, first_nodes, edges, first_leaf, rows, script_rows = tables[:7]
    user_edges, is_user_word = tables[7:]
    scores = np.full(len(codes), JOINED, np.int16)
    start = 0
    while start < len(codes):
        # A few lines at a time keep the working arrays in the processor's cache.
        end = min(start + _TILE, len(codes))
        while end < len(codes) and codes[end - 1] != _LF:
            end += 1
        starts, symbols, scripts = scan(codes[start:end], characters, plain, True)
        nodes = _longest_matches(symbols, first_nodes, edges, first_leaf)
        totals = _add_rows(nodes, scripts, rows, script_rows)
        _place_scores(totals, starts, scripts, scores[start:end])
        start = end
    if len(is_user_word) > 1:
        mark_matches(codes, characters, user_edges, is_user_word, scores, JOINED, FORCED)
    return scores


@kernel
def gap_log_odds(utf32: bytes, bias: float, *tables: object) -> np.ndarray:
    """float32 log-odds of a cut before each character; infinite where the rules decide."""
    scores = score_characters(np.frombuffer(utf32, np.uint32), tables)
    log_odds = np.empty(len(scores), np.float32)
    after_space = False
    for position, score in enumerate(scores):
        if score == JOINED or (score == SPACE and after_space):
            log_odds[position] = -np.inf
        elif score in (SPACE, FORCED):
            log_odds[position] = np.inf
        else:
            log_odds[position] = score / STEPS_PER_LOGIT + bias
        after_space = score == SPACE
    return log_odds


@inlined
def cut_threshold(bias: float) -> int:
    """The highest score that is not a cut, given a bias in log-odds."""
    return int(np.floor(min(max(-bias * STEPS_PER_LOGIT, JOINED), FORCED - 1)))


@kernel
def _longest_matches(
    symbols: np.ndarray, first_nodes: np.ndarray, edges: np.ndarray, first_leaf: int
) -> np.ndarray:
    """The node of the longest pattern that starts at each unit.

    The trie is walked from every unit at once, a level at a time. The steps of one level neither
    depend on each other nor branch, so their cache misses overlap. Unsigned indices spare numba's
    check for negative ones.
    """
    nodes = np.empty(len(symbols), np.uint32)
    walkers = np.empty(len(symbols), np.uint32)  # the units whose walk goes on
    steps = np.empty(len(symbols), np.uint64)  # each walker's next edge, then where that led
    count = _NONE
    for start in range(len(symbols) - 1):
        node = nodes[start] = first_nodes[uint32(symbols[start])]
        walkers[count], steps[count] = start, edge_key(node, symbols[start + 1])
        count += uint64(node != ROOT)
    nodes[-1] = ROOT  # padding, where every walk ends
    length = _ONE
    while count:
        length += _ONE
        for index in range(count):
            steps[index] = follow(edges, steps[index])
        arrived = _NONE
        for index in range(count):
            step = steps[arrived] = steps[index]
            walkers[arrived] = walkers[index]
            arrived += uint64(step <= uint64(MOST_NODES))
        count = _NONE
        for index in range(arrived):
            start, step = walkers[index], steps[index]
            nodes[start] = step
            walkers[count], steps[count] = start, edge_key(step, symbols[start + length])
            count += uint64(step < uint64(first_leaf))
    return nodes


@kernel
def _add_rows(
    nodes: np.ndarray, scripts: np.ndarray, rows: np.ndarray, script_rows: np.ndarray
) -> np.ndarray:
    """The summed scores of the gap before each unit."""
    windows = np.zeros(len(nodes), np.uint16)
    for start in range(len(nodes) - PADDING_UNITS):
        window = 0
        for offset in range(LONGEST_SCRIPT_PATTERN):
            window = window << SCRIPT_BITS | scripts[start + offset]
        windows[start] = window
    totals = np.zeros(len(nodes) + WIDTH, np.int16)
    # A stride of WIDTH keeps successive rows from overlapping, which would stall the processor.
    for phase in range(WIDTH):
        for start in range(phase, len(nodes) - PADDING_UNITS, WIDTH):
            _add_row(totals, start, rows, nodes[uint64(start)])
            _add_row(totals, start, script_rows, windows[uint64(start)])
    return totals[REACH:]


@inlined
def _place_scores(
    totals: np.ndarray, starts: np.ndarray, scripts: np.ndarray, scores: np.ndarray
) -> None:
    """Let the rules overrule `totals`, and copy each unit's to its first character."""
    for before in range(len(scripts) - 1):  # on its own, this loop is vectorised
        script, total = scripts[before + 1], max(totals[before + 1], JOINED + 1)
        total = total if min(script, scripts[before]) >= FIRST_LETTER else FORCED
        totals[before + 1] = SPACE if (script == _EDGE) | (script == PADDING_SCRIPT) else total
    for unit in range(uint64(1), uint64(len(scripts) - PADDING_UNITS - 1)):
        start, end = uint64(starts[unit]), uint64(starts[unit + _ONE])
        scores[start] = totals[unit]
        for position in range(start + _ONE, end * uint64(totals[unit] == SPACE)):
            scores[position] = SPACE
