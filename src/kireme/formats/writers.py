"""Sentences as records of wakati, JSONL or CoNLL-U, and a stream to write them to."""

import json
import re
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, BinaryIO

import msgspec

from kireme.text.tokens import Token

# Valid in JSON, yet many line readers split at the first three and UTF-8 has no surrogates.
_UNSAFE_IN_JSON = re.compile("[\x85\u2028\u2029\ud800-\udfff]")
_BREAKS_A_ROW = re.compile("[\t-\r\x1c-\x1e\x85\u2028\u2029]")


def to_wakati(words: Iterable[str], delimiter: str = " ") -> str:
    return delimiter.join(words) + "\n"


def to_jsonl(tokens: Sequence[Token], **extra: Any) -> str:
    """The text and all its tokens, white space included, so that nothing is lost."""
    text = "".join([token.surface for token in tokens])
    record = {"text": text, "tokens": tokens, **extra}
    if not _UNSAFE_IN_JSON.search(text):
        return msgspec.json.encode(record).decode() + "\n"
    # msgspec is ten times as fast, but refuses surrogates.
    line = json.dumps(msgspec.to_builtins(record), ensure_ascii=False, separators=(",", ":"))
    return _UNSAFE_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", line) + "\n"


def to_conllu(tokens: Sequence[Token], sentence_id: int) -> str:
    """A sentence without words gives nothing, since CoNLL-U has no empty sentence."""
    text = _BREAKS_A_ROW.sub(" ", "".join([token.surface for token in tokens]))
    words = [token for token in tokens if not token.surface.isspace()]
    if not words:
        return ""
    spaces = {token.start for token in tokens if token.surface.isspace()}
    rows = [
        f"{index}\t{text[word.start : word.end]}\t_\t_\t_\t_\t_\t_\t_\t"
        f"{'_' if word.end in spaces else 'SpaceAfter=No'}\n"
        for index, word in enumerate(words, 1)
    ]
    return f"# sent_id = {sentence_id}\n# text = {text.strip()}\n{''.join(rows)}\n"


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
