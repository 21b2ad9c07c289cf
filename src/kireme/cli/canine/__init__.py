"""`kireme canine ...`: a module for each subcommand."""

import typer

app = typer.Typer(help="The CANINE character encoder.", no_args_is_help=True)
