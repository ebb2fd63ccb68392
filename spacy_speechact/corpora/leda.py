"""LEDA (Karan et al. 2023): IETF email in segments, each with any number of tags."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from ..data.conversation import Answer, Conversation, Message
from ..readers.tabular.parser import Columns, Row, read_rows
from .builders import Splits, Utterance, make_message
from .release_files import ReleaseFiles
from .splits import split_at_random

_ANNOTATIONS = "sodestream-dialogue-annotations.csv"
_SPLIT_LIST = "thread-splits.tsv"
FILES = (_ANNOTATIONS,)
OPTIONAL_FILES = (_SPLIT_LIST,)

_THREAD_COLUMNS = ("draft_id", "thread_id")
_SEGMENT_COLUMNS = (
    "segment_id",
    "labels",
    "antecedent_segment_id",
    "content",
    "message_id",
    "address",
)
_ACTS = {
    "Question": "Question",
    "ProposeAction": "Suggestion",
    "Agreement": "Response",
    "Disagreement": "Response",
    "Social": "Polite",
    "Thanking": "Polite",
    "Apologising": "Polite",
}


def read_splits(release: ReleaseFiles) -> Splits:
    rows_by_thread = defaultdict(list)
    for _, row in _read_rows(release, _ANNOTATIONS, *_THREAD_COLUMNS, *_SEGMENT_COLUMNS):
        if row["content"]:
            rows_by_thread[_get_thread_id(row)].append(row)
    conversations = [Conversation(_build_messages(rows), id) for id, rows in rows_by_thread.items()]
    if _SPLIT_LIST in release.files:
        return _split_as_listed(release, conversations)
    return split_at_random(conversations)


def map_tags_to_act(tags: Sequence[str]) -> str | None:
    """Map a segment's tags to its act, or to None if they map to several."""
    acts = {_ACTS[tag] for tag in tags if tag in _ACTS} or {"Statement"}
    return acts.pop() if len(acts) == 1 else None


def _build_messages(rows: list[Row]) -> list[Message]:
    messages: list[Message] = []
    authors: dict[str, str] = {}
    questions: dict[str, Answer] = {}
    for _, group in groupby(rows, lambda row: row["message_id"]):
        segments = list(group)
        tags = [sorted(set(filter(None, row["labels"].split(",")))) for row in segments]
        utterances = [
            Utterance(row["content"], map_tags_to_act(segment_tags), {"tags": segment_tags})
            for row, segment_tags in zip(segments, tags, strict=True)
        ]
        id = f"m{len(messages) + 1}"
        author = authors.setdefault(segments[0]["address"], f"u{len(authors) + 1}")
        messages.append(make_message(utterances, id, author, "\n\n"))
        for index, row in enumerate(segments):
            question = questions.get(row["antecedent_segment_id"])
            if question and "Answer" in tags[index]:
                messages[-1].sentences[index].answers.append(question)
            if "Question" in tags[index]:
                questions[row["segment_id"]] = Answer(id, index)
    return messages


def _split_as_listed(release: ReleaseFiles, conversations: list[Conversation]) -> Splits:
    splits: Splits = {"train": [], "dev": [], "test": []}
    splits_by_id = {}
    for line_number, row in _read_rows(release, _SPLIT_LIST, *_THREAD_COLUMNS, "split"):
        if row["split"] not in splits:
            raise release.make_error(
                f'"split" must be train, dev or test, got {row["split"]!r}',
                _SPLIT_LIST,
                line_number,
            )
        splits_by_id[_get_thread_id(row)] = row["split"]
    for conversation in conversations:
        if conversation.id not in splits_by_id:
            raise release.make_error(f'the thread "{conversation.id}" is not listed', _SPLIT_LIST)
        splits[splits_by_id[str(conversation.id)]].append(conversation)
    return splits


def _get_thread_id(row: Row) -> str:
    return "/".join(row[column] for column in _THREAD_COLUMNS)


def _read_rows(release: ReleaseFiles, name: str, *columns: str) -> Iterator[tuple[int, Row]]:
    schema = Columns({column: [column] for column in columns}, columns)
    return read_rows(release.get_file(name), schema)
