"""Plain text: a file is a conversation of one message."""

import io
from collections.abc import Iterator

from ..data.conversation import MAX_MESSAGE_CHARACTERS, Conversation, Message
from ..errors import InputError
from ..io.decoding import read_lines
from ..io.input_files import STANDARD_INPUT, InputFile


def read_files(files: list[InputFile]) -> Iterator[Conversation]:
    for file in files:
        with file.capture_errors():
            text = io.StringIO()
            for line in read_lines(file):
                if text.tell() + len(line) > MAX_MESSAGE_CHARACTERS:
                    raise InputError(
                        "plain text is read as one message, and the limit for one message is "
                        f"{MAX_MESSAGE_CHARACTERS:,} characters"
                    )
                text.write(line)
            title = None if file.name == STANDARD_INPUT else file.path.name
            yield Conversation([Message(text.getvalue().rstrip())], file.name, title)
