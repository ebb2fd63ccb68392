"""The temporary directory. Its failures stop a run, and are never reported as faults of input."""

import errno
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..errors import SpeechActError

# Reading never fails with these, so they identify a write in a block that does both.
_WRITE_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def make_storage_error(reason: object) -> SpeechActError:
    directory = tempfile.tempdir or os.environ.get("TMPDIR", "of the system")
    return SpeechActError(
        f"cannot write to the temporary directory {directory}: {reason}; free space or set TMPDIR"
    )


@contextmanager
def translate_write_errors() -> Iterator[None]:
    """Raise SpeechActError for an OSError in the block that means a full file system."""
    try:
        yield
    except OSError as error:
        if error.errno in _WRITE_ERRNOS:
            raise make_storage_error(error.strerror) from None
        raise


def create_temporary_directory(cleanup: ExitStack) -> Path:
    """Create a directory that is removed when `cleanup` closes."""
    try:
        return Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
    except OSError as error:
        raise make_storage_error(error.strerror) from None
