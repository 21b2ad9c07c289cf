"""The command line. Each command parses, calls the library and prints."""

import atexit
import gc
import os
import re
import sys
import warnings
from importlib import import_module

import typer

from kireme.cli import canine
from kireme.errors import KiremeError

COMMANDS = (
    *("synthesize", "pretrain", "generate", "score", "add_words", "export", "report"),
    *("learn", "segment", "words", "suggest", "evaluate"),
)
TORCH_MEMORY_ERROR = re.compile("can't allocate memory|out of memory")


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Find the words in unspaced text, and build language models on them.",
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
    )
    for name in COMMANDS:
        app.command()(getattr(import_module(f"kireme.cli.{name}"), name))
    app.add_typer(canine.app, name="canine")
    return app


def main() -> None:
    # Importing numba or torch makes a great many objects that never die. Searching them for cycles,
    # again and again and once more at exit, is up to a quarter of a short command's time.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")  # type: ignore[union-attr]
    warnings.formatwarning = lambda message, *_, **__: f"kireme: warning: {message}\n"
    try:
        try:
            build_app()(prog_name="kireme")
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes again at exit, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (KiremeError, OSError) as error:
        print("kireme:", *str(error).splitlines(), file=sys.stderr)
        sys.exit(1)
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not TORCH_MEMORY_ERROR.search(str(error)):
            raise
        print("kireme: out of memory; try less input, or a smaller model or batch", file=sys.stderr)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
