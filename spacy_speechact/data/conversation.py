"""Conversations as plain data, to and from the dictionaries of the JSON Lines format."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import pairwise
from typing import Any, NamedTuple

from ..errors import InputError
from ..tagset import ACTS, FINE_ACTS, NONE, Label, TagSet, normalise_act
from .fields import check_type, describe_type

# Ids and authors are written back unchanged, so integers stay integers.
Name = str | int

MAX_MESSAGE_CHARACTERS = 2_000_000


class Answer(NamedTuple):
    """A link to a sentence: a message's id and an index into its sentences."""

    message: Name
    sentence: int


@dataclass(slots=True)
class Sentence:
    """Offsets into a message's text. With neither `act` nor `fine_act` it is unlabelled.

    `answers` and the fields from `untracked` on are the item marks of docs/format.md.
    """

    start: int
    end: int
    act: str | None = None
    fine_act: str | None = None
    confidence: float | None = None
    answers: list[Answer] = field(default_factory=list)
    extra: dict[str, Any] = field(default_factory=dict)
    second_act: str | None = None
    untracked: bool = False
    same_item: Answer | None = None
    resolves: list[Answer] = field(default_factory=list)
    assignee: str | None = None
    due_text: str | None = None
    open_probability: float | None = None

    @property
    def label(self) -> Label | None:
        return Label(self.act, self.fine_act) if self.act or self.fine_act else None

    @property
    def has_answers(self) -> bool:
        """Whether links were provided. `"answers": []` means that a user removed them."""
        return bool(self.answers) or "answers" in self.extra

    @property
    def has_marks(self) -> bool:
        """Whether any item mark was provided, even an empty one such as `"untracked": false`."""
        return (
            self.has_answers
            or self.open_probability is not None
            or any((self.untracked, self.same_item, self.resolves, self.assignee, self.due_text))
            or self.extra.get("untracked") is False
            or self.extra.get("resolves") == []
        )

    @classmethod
    def from_dict(cls, record: Any) -> Sentence:
        fields = _copy_fields(record)
        start, end = _pop_field(fields, "start", int), _pop_field(fields, "end", int)
        if start is None or end is None:
            raise InputError('"start" and "end" are required')
        act, fine_act = parse_label(
            _pop_field(fields, "act", str), _pop_field(fields, "fine_act", str)
        )
        confidence = _pop_field(fields, "confidence", float, int)
        emptied = fields.get("answers") == []
        answers = [] if emptied else _pop_items(fields, "answers", "answer", _parse_answer)
        return cls(start, end, act, fine_act, confidence, answers, fields, **pop_marks(fields))

    def to_dict(self) -> dict[str, Any]:
        record: dict[str, Any] = {"start": self.start, "end": self.end}
        if self.act or self.fine_act:
            record["act"] = self.act
            record["fine_act"] = self.fine_act
        if self.confidence is not None:
            record["confidence"] = self.confidence
        record |= self.dump_optional_fields()
        if self.answers:
            record["answers"] = [answer._asdict() for answer in self.answers]
        return record

    def dump_optional_fields(self) -> dict[str, Any]:
        """Return `extra` and the fields that `pop_marks` parses, as JSON values.

        A value in `extra` whose key collides with one of those gets the prefix `input_`.
        """
        fields = dict(self.extra)
        for key, value in (
            ("second_act", self.second_act),
            ("untracked", self.untracked or None),
            ("same_item", self.same_item and self.same_item._asdict()),
            ("resolves", [link._asdict() for link in self.resolves] if self.resolves else None),
            ("assignee", self.assignee),
            ("due_text", self.due_text),
            ("open_probability", self.open_probability),
        ):
            if value is not None:
                if fields.get(key):
                    fields[f"input_{key}"] = fields[key]
                fields[key] = value
        return fields


@dataclass(slots=True)
class Message:
    """One author's text. `extra` holds the unknown keys."""

    text: str
    id: Name | None = None
    author: Name | None = None
    reply_to: Name | None = None
    time: str | float | None = None
    sentences: list[Sentence] = field(default_factory=list)
    extra: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if len(self.text) > MAX_MESSAGE_CHARACTERS:
            raise InputError(
                f'"text" has {len(self.text):,} characters; '
                f"the limit for one message is {MAX_MESSAGE_CHARACTERS:,}"
            )
        if self.sentences:
            self._check_offsets()

    def _check_offsets(self) -> None:
        for sentence in self.sentences:
            if not 0 <= sentence.start < sentence.end <= len(self.text):
                raise InputError(
                    f"the sentence at {sentence.start}-{sentence.end} is empty or lies "
                    f"outside the text, which has {len(self.text)} characters"
                )
        for previous, current in pairwise(self.sentences):
            if current.start < previous.end:
                raise InputError(
                    f"the sentences at {previous.start}-{previous.end} and "
                    f"{current.start}-{current.end} overlap or are out of order"
                )

    @classmethod
    def from_dict(cls, record: Any) -> Message:
        fields = _copy_fields(record)
        text = _pop_field(fields, "text", str)
        if text is None:
            raise InputError('"text" is required')
        if isinstance(fields.get("time"), date):
            fields["time"] = fields["time"].isoformat()
        return cls(
            text,
            _pop_field(fields, "id", str, int),
            _pop_field(fields, "author", str, int),
            _pop_field(fields, "reply_to", str, int),
            _pop_field(fields, "time", str, int, float),
            _pop_items(fields, "sentences", "sentence", Sentence.from_dict),
            fields,
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "author": self.author,
            "reply_to": self.reply_to,
            "time": self.time,
            "text": self.text,
            **self.extra,
            "sentences": [sentence.to_dict() for sentence in self.sentences],
        }


@dataclass(slots=True)
class Conversation:
    """Messages in chronological order."""

    messages: list[Message]
    id: Name | None = None
    title: str | None = None
    extra: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_dict(cls, record: Any) -> Conversation:
        """Validate one record of the JSON Lines format, raising InputError if it is invalid."""
        fields = _copy_fields(record)
        if fields.get("messages") is None:
            raise InputError('"messages" is required')
        messages = _pop_items(fields, "messages", "message", Message.from_dict)
        return cls(
            messages, _pop_field(fields, "id", str, int), _pop_field(fields, "title", str), fields
        )

    def to_dict(self) -> dict[str, Any]:
        messages = [message.to_dict() for message in self.messages]
        return {"id": self.id, "title": self.title, **self.extra, "messages": messages}

    def count_labelled(self) -> int:
        """Count the sentences that have an act."""
        return sum(bool(s.act) for message in self.messages for s in message.sentences)

    def respell_acts(self, tagset: TagSet) -> Conversation:
        """Return a copy whose acts are spelled as in `tagset`, for comparison with its output."""
        messages = [
            replace(m, sentences=[replace(s, act=tagset.respell_act(s.act)) for s in m.sentences])
            for m in self.messages
        ]
        return replace(self, messages=messages)

    def copy_unlabelled(self, *, keep_boundaries: bool = True) -> Conversation:
        """Return a copy without acts and marks; unless `keep_boundaries`, without sentences."""
        messages = []
        for message in self.messages:
            source = message.sentences if keep_boundaries else []
            sentences = [
                Sentence(sentence.start, sentence.end, extra=sentence.extra) for sentence in source
            ]
            messages.append(replace(message, sentences=sentences))
        return replace(self, messages=messages)


def parse_label(act: str | None, fine_act: str | None) -> Label:
    """Normalise the case of a fine act of the bundled tag set, and of the act above it.

    An act alone keeps its spelling, since it may be a user's own. TagSet matches it in any case.
    """
    act, fine_act = (act or "").strip(), (fine_act or "").strip()
    if act.lower() == NONE and fine_act.lower() in ("", NONE):
        act, fine_act = "", NONE
    if fine_act.lower() in FINE_ACTS and (not act or normalise_act(act) in ACTS):
        fine_act = fine_act.lower()
        parent = FINE_ACTS[fine_act].act
        if act and normalise_act(act) != parent:
            raise InputError(
                f'the fine act "{fine_act}" does not belong under the act "{act}": '
                "change both, or remove one"
            )
        return Label(parent, fine_act)
    if fine_act and not act:
        raise InputError(f'the fine act "{fine_act}" needs an act')
    return Label(act or None, fine_act or None)


def pop_marks(fields: dict[str, Any]) -> dict[str, Any]:
    """Move the second act and the item marks other than `answers` out of `fields`.

    Empty values and values of other types stay, as unknown keys do: files written before
    these keys were defined may use them for other data.
    """
    marks = {}
    for key in fields.keys() & _OPTIONAL_PARSERS.keys() if fields else ():
        with suppress(InputError):
            if (value := _OPTIONAL_PARSERS[key](fields[key])) is not None:
                marks[key] = value
                del fields[key]
    return marks


def _parse_string(value: Any) -> str | None:
    return value if isinstance(value, str) and value.strip() else None


def _parse_second_act(value: Any) -> str | None:
    name = _parse_string(value)
    return name.strip().lower() if name and name.strip().lower() in FINE_ACTS else name


def _parse_probability(value: Any) -> float | None:
    return value if type(value) in (int, float) and 0 <= value <= 1 else None


def _parse_links(value: Any) -> list[Answer] | None:
    return list(map(_parse_answer, check_type(value, "resolves", list, tuple) or ())) or None


def _parse_answer(record: Any) -> Answer:
    fields = _copy_fields(record)
    message, sentence = _pop_field(fields, "message", str, int), _pop_field(fields, "sentence", int)
    if message is None or sentence is None or sentence < 0:
        raise InputError(f'expected a "message" id and a "sentence" index from 0, got {record}')
    return Answer(message, sentence)


_OPTIONAL_PARSERS: dict[str, Callable[[Any], Any]] = {
    "second_act": _parse_second_act,
    "untracked": lambda value: True if value is True else None,
    "same_item": _parse_answer,
    "resolves": _parse_links,
    "assignee": _parse_string,
    "due_text": _parse_string,
    "open_probability": _parse_probability,
}


def _copy_fields(record: Any) -> dict[str, Any]:
    if not isinstance(record, dict | Mapping):
        raise InputError(f"expected an object, got {describe_type(record)}")
    return dict(record)


def _pop_field(fields: dict[str, Any], key: str, *types: type) -> Any:
    return check_type(fields.pop(key, None), key, *types)


def _pop_items[T](
    fields: dict[str, Any], key: str, noun: str, parse: Callable[[Any], T]
) -> list[T]:
    items = []
    for number, record in enumerate(_pop_field(fields, key, list, tuple) or (), 1):
        try:
            items.append(parse(record))
        except InputError as error:
            raise InputError(f"{noun} {number}: {error.reason}") from None
    return items
