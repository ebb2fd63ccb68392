"""The CSV files of Mohiuddin, Nguyen and Joty: `conversation.comment.sentence,text,label`."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import PurePosixPath

from ..data.conversation import Conversation
from .builders import Splits, Utterance, make_message
from .release_files import ReleaseFiles
from .splits import split_at_random

FILES = ("*.csv", "*.tsv")

_ACT_ALIASES = {
    "Statement": ("St", "S"),
    "Question": ("Ques", "Q", "QY", "QW", "QR", "QO", "QH"),
    "Suggestion": ("Sug", "SU", "AC"),
    "Response": ("Res", "A", "R", "U"),
    "Polite": ("P", "AA"),
}
_ACTS = {name.lower(): act for act, names in _ACT_ALIASES.items() for name in (act, *names)}
_ID = re.compile(r"(.+)\.(\d{1,9})\.(\d{1,9})")
_AFTER_ID = re.compile(r'\.\d+\.\d+"? *([,;\t])')
_SPLIT_NAME = re.compile(
    r"(?<![a-z])(?:(train)(?:ing)?|(dev)|(val)(?:id|idation)?|(test))(?![a-z])"
)


def read_splits(release: ReleaseFiles) -> Splits:
    """Files named for their splits keep them; files that are not are split at random."""
    splits: dict[str | None, list[Conversation]] = defaultdict(list)
    for name in release.files:
        splits[_infer_split(name)] += _read_conversations(release, name)
    if list(splits) == [None]:
        return split_at_random(splits[None])
    if None in splits:
        name = next(name for name in release.files if _infer_split(name) is None)
        raise release.make_error(
            'its name needs "train", "dev" or "test", as other files have', name
        )
    return {str(split): conversations for split, conversations in splits.items()}


def _infer_split(name: str) -> str | None:
    matches = _SPLIT_NAME.findall(name.lower())
    return "".join(matches[-1]).replace("val", "dev") if matches else None


def _read_conversations(release: ReleaseFiles, name: str) -> list[Conversation]:
    conversations: dict[str, dict[tuple[int, int], Utterance]] = defaultdict(dict)
    for line_number, id, text, label in _read_rows(release, name):
        id_match = _ID.fullmatch(id)
        act = _ACTS.get(label.lower())
        if not id_match and not act and not conversations:
            continue  # The header, or a title above it.
        if not id_match:
            reason = f'expected conversation.comment.sentence, such as 3.1.2, found "{id}"'
            raise release.make_error(reason, name, line_number)
        if label and not act:
            reason = f'the label "{label}" is not St, Ques, Res, Sug, Polite or one of the 12 tags'
            raise release.make_error(reason, name, line_number)
        position = int(id_match[2]), int(id_match[3])
        if position in conversations[id_match[1]]:
            raise release.make_error(f'"{id}" is a duplicate id', name, line_number)
        conversations[id_match[1]][position] = Utterance(text, act)
    if not conversations:
        raise release.make_error("no row is like conversation.comment.sentence,text,label", name)
    stem = PurePosixPath(name).stem
    return [
        _build_conversation(utterances, f"{stem}/{number}")
        for number, utterances in conversations.items()
    ]


def _build_conversation(utterances: dict[tuple[int, int], Utterance], id: str) -> Conversation:
    messages = [
        make_message((utterances[position] for position in positions), f"m{comment}")
        for comment, positions in groupby(sorted(utterances), lambda position: position[0])
    ]
    return Conversation(messages, id)


def _read_rows(release: ReleaseFiles, name: str) -> Iterator[tuple[int, str, str, str]]:
    """Yield line number, id, text and label.

    The table reader cannot parse these files: they may lack a header and leave text unquoted.
    """
    content = release.read_text(name)
    delimiter = match[1] if (match := _AFTER_ID.search(content)) else ","
    reader = csv.reader(io.StringIO(content, newline=""), delimiter=delimiter, strict=True)
    try:
        for row in reader:
            while len(row) > 3 and not row[-1].strip():
                row.pop()
            if any(cell.strip() for cell in row):
                id, *text, label = row + [""] * (3 - len(row))
                yield reader.line_num, id.strip(), delimiter.join(text), label.strip()
    except csv.Error as error:
        raise release.make_error(f"the CSV is malformed: {error}", name, reader.line_num) from None
