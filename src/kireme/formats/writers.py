"""One sentence as a record of wakati, JSONL or CoNLL-U, ending in a newline."""

import json
import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Any

from kireme.text.tokens import Token

# Valid in JSON, yet many line readers split at the first three and UTF-8 has no surrogates.
_UNSAFE_IN_JSON = re.compile("[\x85\u2028\u2029\ud800-\udfff]")
_BREAKS_A_ROW = re.compile("[\t-\r\x1c-\x1e\x85\u2028\u2029]")


def to_wakati(words: Iterable[str], delimiter: str = " ") -> str:
    return delimiter.join(words) + "\n"


def to_jsonl(tokens: Sequence[Token], **extra: Any) -> str:
    """The text and all its tokens, white space included, so that nothing is lost."""
    record = {
        "text": "".join(token.surface for token in tokens),
        "tokens": [
            {"surface": surface, "start": start, "end": end} for surface, start, end in tokens
        ],
        **extra,
    }
    line = json.dumps(record, ensure_ascii=False)
    return _UNSAFE_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", line) + "\n"


def to_conllu(tokens: Sequence[Token], sentence_id: int) -> str:
    """A sentence without words gives nothing, since CoNLL-U has no empty sentence."""
    words = [
        (_BREAKS_A_ROW.sub(" ", token.surface), following is not None and following.is_space)
        for token, following in zip_longest(tokens, tokens[1:])
        if not token.is_space
    ]
    if not words:
        return ""
    text = _BREAKS_A_ROW.sub(" ", "".join(token.surface for token in tokens).strip())
    rows = (
        "\t".join([str(index), form, *"_" * 7, "_" if spaced else "SpaceAfter=No"])
        for index, (form, spaced) in enumerate(words, 1)
    )
    return "\n".join([f"# sent_id = {sentence_id}", f"# text = {text}", *rows, "\n"])
