"""`kireme words`: the words of a corpus as a table, and as a page to choose from."""

import codecs
import csv
import sys
from pathlib import Path
from typing import Annotated

import typer

from kireme.cli import options
from kireme.cli.opening import open_output, open_segmenter, read_known


def words(
    corpus: options.Corpus,
    model: options.Model = None,
    known: options.Known = None,
    html: Annotated[
        Path | None, typer.Option(help="Also write a page to search, sort and tick the words on.")
    ] = None,
    output: options.Output = None,
    top: Annotated[int | None, typer.Option(min=1, help="List only this many.")] = None,
    min_count: Annotated[int, typer.Option(min=1, help="Leave out rarer words.")] = 1,
    min_length: Annotated[int, typer.Option(min=1, help="Leave out shorter words.")] = 1,
    user_words: options.UserWords = None,
    granularity: options.Granularity = 0.0,
    stage: options.StageOption = options.Stage.word,
    field: options.Field = None,
    encoding: options.Encoding = "utf-8",
    known_encoding: options.OwnEncoding = None,
    words_encoding: options.OwnEncoding = None,
    threads: options.Threads = None,
    device: options.Device = None,
    overwrite: options.Overwrite = False,
) -> None:
    """List a corpus's words by count and confidence, as TSV."""
    from kireme.formats.corpus import read_corpus
    from kireme.formats.spreadsheets import as_cell
    from kireme.reports.terms_page import render_terms
    from kireme.storage.atomic import refuse_existing, write_bytes
    from kireme.terms.finding import find_terms

    if html:
        refuse_existing(html, overwrite=overwrite)
    with open_output(output, overwrite) as stream:
        segmenter = open_segmenter(
            model,
            user_words,
            words_encoding or encoding,
            threads,
            stage=stage,
            granularity=granularity,
            device=device,
        )
        terms = find_terms(
            segmenter,
            read_corpus(corpus, encoding, field),
            known=read_known(known, known_encoding or encoding),
            min_count=min_count,
            min_length=min_length,
        )[:top]
        if html:
            title = ", ".join(options.as_text(path.name) for path in corpus[:3])
            page = render_terms(terms, title + ", …" * (len(corpus) > 3))
            write_bytes(html, page.encode(errors="replace"), overwrite)
        if not terms:
            print("kireme: warning: no words are left to list", file=sys.stderr)
        text = codecs.getwriter("utf-8")(stream, "backslashreplace")
        table = csv.writer(text, delimiter="\t", lineterminator="\n")
        table.writerow(["word", "count", "confidence", "context"])
        for word, times, confidence, contexts in terms:
            example = " ".join(f"【{word}】".join(contexts[0]).split())
            table.writerow([as_cell(word), times, f"{confidence:.3f}", as_cell(example)])
