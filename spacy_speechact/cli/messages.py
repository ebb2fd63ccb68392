"""Messages and warnings on standard error, without control characters."""

import logging
import sys
import threading

from tqdm import tqdm

from ..io.escaping import replace_controls


def print_message(message: str) -> None:
    tqdm.write(replace_controls(message), file=sys.stderr)


class _WarningHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print_message(f"warning: {record.getMessage().rstrip()}")


def configure_logging() -> None:
    """Send the package's log and Python's warnings through `print_message`."""
    # tqdm's default lock is a semaphore, which starts multiprocessing's resource tracker.
    tqdm.set_lock(threading.RLock())
    logging.captureWarnings(True)
    for name in ("spacy_speechact", "py.warnings"):
        logging.getLogger(name).addHandler(_WarningHandler())
