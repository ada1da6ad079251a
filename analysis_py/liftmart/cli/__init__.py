"""The `liftmart` command."""

from liftmart.cli.commands import app as main

__all__ = ["main"]
