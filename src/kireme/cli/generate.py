"""`kireme generate`: sample text from a word LM."""

from typing import Annotated

import typer

from kireme.cli import options


def generate(
    model: options.Run,
    prompt: Annotated[str, typer.Argument(help="Text to continue.")] = "",
    count: Annotated[int, typer.Option("--count", "-n", min=1, help="How many texts.")] = 1,
    max_words: Annotated[int, typer.Option(min=0, help="The most words to add.")] = 100,
    temperature: Annotated[float, typer.Option(min=0, help="0 takes the likeliest word.")] = 1.0,
    top_p: Annotated[
        float, typer.Option(min=0, max=1, help="Draw from the likeliest words with this mass.")
    ] = 1.0,
    seed: Annotated[int | None, typer.Option(min=0, show_default="a new one each time")] = None,
    threads: options.Threads = None,
    device: options.Device = None,
) -> None:
    """Continue a prompt with a word LM, one text a line."""
    from kireme.loading import open_run

    word_lm = open_run(model, device).word_lm()
    options.set_threads(threads)
    prompts = [options.as_text(prompt)] * count
    for text in word_lm.generate_batch(
        prompts, max_words=max_words, temperature=temperature, top_p=top_p, seed=seed
    ):
        print(*text.splitlines())
