"""The `speechact` command. Its modules import spaCy only once a command runs."""

from .app import main

__all__ = ["main"]
