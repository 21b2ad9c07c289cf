"""All the ways to write a batch of texts in a vocabulary."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from kireme.text.rules import CUT, JOIN
from kireme.wordlm.vocabulary import Vocabulary

NO_EDGE = -1


@dataclass(frozen=True)
class Lattice:
    """Nodes lie between tokens of the character LM, so that a character can be spelled in bytes."""

    edges: np.ndarray  # (text, start node, span - 1): a token, or NO_EDGE
    nodes: list[np.ndarray]  # for each text, the node of each of its gaps

    @property
    def lengths(self) -> np.ndarray:
        return np.array([nodes[-1] for nodes in self.nodes])


def build_lattice(
    vocabulary: Vocabulary, texts: Sequence[str], rules: Sequence[np.ndarray]
) -> Lattice:
    """Single tokens are always edges. A word is one unless it crosses a cut or splits a unit."""
    found: list[tuple[int, int, int, int]] = []
    all_nodes = []
    for row, (text, gaps) in enumerate(zip(texts, rules, strict=True)):
        spellings = list(map(vocabulary.alphabet.spell, text))
        nodes, verdicts = [0, *accumulate(map(len, spellings))], gaps.tolist()
        all_nodes.append(np.array(nodes))
        for start, spelling in enumerate(spellings):
            found += [(row, node, 0, token) for node, token in enumerate(spelling, nodes[start])]
            for end, token in vocabulary.matches(text, start):
                if CUT in verdicts[start + 1 : end]:
                    break
                if verdicts[start] != JOIN and verdicts[end] != JOIN:
                    found.append((row, nodes[start], nodes[end] - nodes[start] - 1, token))
    rows, starts, spans, tokens = np.array(found, np.int64).reshape(-1, 4).T
    last_node = max(nodes[-1] for nodes in all_nodes)
    edges = np.full((len(texts), last_node + 1, spans.max(initial=0) + 1), NO_EDGE)
    edges[rows, starts, spans] = tokens
    return Lattice(edges, all_nodes)
