"""The typer application, which registers every command."""

from typing import Annotated

import typer

from .classify import classify
from .doctor import doctor
from .evaluate import evaluate
from .explain import explain
from .export import export
from .info import info
from .open import open_window
from .recognize import recognize
from .record import record
from .train import train

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("open")(open_window)
for command in (recognize, classify, explain, train, evaluate, record, export, info, doctor):
    app.command()(command)


@app.callback(invoke_without_command=True)
def _handle_root_options(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Recognise human actions from a depth camera or recordings.

    With no command, open the window on an attached Kinect, or else on the simulator.
    """
    if version:
        from importlib import metadata  # too slow to import for `--help`

        print(metadata.version("depthact"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        open_window()
