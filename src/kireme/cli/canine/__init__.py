"""`kireme canine ...`: a module for each subcommand."""

import typer

from kireme.cli.canine import embed, evaluate, finetune, predict, pretrain

app = typer.Typer(help="The CANINE character encoder.", no_args_is_help=True)
for command in (
    embed.embed,
    pretrain.pretrain,
    finetune.finetune,
    predict.predict,
    evaluate.evaluate,
):
    app.command()(command)
