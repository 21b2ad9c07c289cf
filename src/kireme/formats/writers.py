"""Sentences as records of wakati, JSONL or CoNLL-U, and a stream to write them to."""

import json
import re
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import zip_longest
from typing import Any, BinaryIO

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


def write_in_order(jobs: Iterable[Callable[[], bytes]], stream: BinaryIO, workers: int) -> None:
    """Write what each job returns as soon as it can, even while the next has yet to arrive."""

    def run(job: Callable[[], bytes], before: Future[None] | None = None) -> None:
        content = memoryview(job())
        if before:
            before.result()
        while content:  # an unbuffered stream may take only a part
            content = content[stream.write(content) :]
        stream.flush()

    if workers == 1:
        for job in jobs:
            run(job)
        return
    pending: deque[Future[None]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for job in jobs:
            pending.append(pool.submit(run, job, pending[-1] if pending else None))
            while pending and (pending[0].done() or len(pending) > 2 * workers):
                pending.popleft().result()
        if pending:
            pending[-1].result()
