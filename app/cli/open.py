"""The `depthact open` command."""

from pathlib import Path
from typing import TYPE_CHECKING

import typer

from ...core.errors import DepthactError
from .config_options import add_config_options
from .console import print_error

if TYPE_CHECKING:
    from ..installation.config import Config


@add_config_options("present")
def open_window(config: "Config", config_path: Path | None) -> None:
    """Open the window."""
    try:
        from ..gui.launch import run_window
    except ImportError as error:
        raise DepthactError(
            f"The window cannot be loaded ({error}). Run `depthact doctor` to see what to install."
        ) from error

    raise typer.Exit(run_window(config, config_path, on_error=print_error))
