"""The command line. Commands refer to heavy modules lazily, so that `--help` starts quickly."""

from .main import main

__all__ = ["main"]
