"""Reader for the native JSON Lines format: one conversation per line."""

from collections.abc import Iterator

from ..data.conversation import Conversation
from ..io.input_files import InputFile
from ..io.json_stream import check_nesting, read_records


def read_files(files: list[InputFile]) -> Iterator[Conversation]:
    for file in files:
        for location, record in read_records(file):
            with file.capture_errors(location):
                conversation = Conversation.from_dict(record)
                _check_extras(conversation)
                yield conversation


def _check_extras(conversation: Conversation) -> None:
    extras = [conversation.extra]
    for message in conversation.messages:
        extras.append(message.extra)
        extras += [sentence.extra for sentence in message.sentences if sentence.extra]
    check_nesting([extra for extra in extras if extra])
