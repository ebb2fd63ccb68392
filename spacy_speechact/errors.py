"""Expected errors. The command prints them without a traceback."""


class SpeechActError(ValueError):
    """An error that the user can correct."""


class InputError(SpeechActError):
    """Invalid input, with its `source` file and `location` if known."""

    def __init__(self, reason: str, source: str | None = None, location: str | None = None) -> None:
        super().__init__(reason, source, location)
        self.reason = reason
        self.source = source
        self.location = location

    def __str__(self) -> str:
        prefix = ", ".join(part for part in (self.source, self.location) if part)
        return f"{prefix}: {self.reason}" if prefix else self.reason


class ModelError(SpeechActError):
    """A pipeline that does not support the requested operation."""
