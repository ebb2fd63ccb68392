"""The person whom a request asks to act: rules propose candidates, and a small MLP picks one."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

import numpy as np
import safetensors.numpy
from spacy.lang.en.stop_words import STOP_WORDS

from ..data.conversation import Conversation, Name
from ..data.links import MessageIds
from .addressees import GREETING, MENTION, TITLE, Participants, is_automatic

ASSIGNEE_WEIGHTS = "assignees.safetensors"

_MAX_CHARACTERS = 400
_SEARCH_MESSAGES = 6
_NAME = rf"((?:{TITLE} )?[A-Z][\w'’-]{{1,30}}(?: [A-Z][\w'’-]{{1,30}})?)"
_ASKING = r"(?i:please|pls|plz|kindly|(?:can|could|would|will) (?:you|u))\b"
_SENTENCE_VOCATIVE = re.compile(
    rf"(?:^|\s){_NAME}(?: ?[,:]| ?[-–—]+)\s*{_ASKING}|^{_ASKING}[^,]* [a-z]+, {_NAME}\W*$"
)
_FINAL_VOCATIVE = re.compile(rf", {_NAME}\W*$")
_OPENING_VOCATIVE = re.compile(
    rf"\s*(?:{GREETING},? {_NAME}|{_NAME}(?: ?[,:!]| ?[-–—]+\s|[ \t]*\r?\n))"
)
_GREETED_NAME = re.compile(rf"\s*{GREETING},? {_NAME}")
_GROUP_GREETING = re.compile(
    rf"\s*(?:{GREETING},? )?(?i:all|every ?one|everybody|folks|guys|team|list|@here|@channel)\b"
)
_PERSONAL_NAME = re.compile(r"(?!.*(?i:list|help|team|group|users|support))[A-Z][a-z]+,? [A-Z]\w+")
_WORD = re.compile(r"\w+")
_DIGIT = re.compile(r"\d")
_WORD_GROUPS = tuple(
    frozenset(words.split())
    for words in (
        "anyone anybody someone somebody everyone everybody folks people guys others",
        "any help advice ideas suggestions pointers thoughts appreciated welcome",
        "you u",
        "your yours",
        "please pls plz kindly",
        "can could would will",
        "i me my",
        "we us our",
        "need needs want like",
        "know",
        "all each",
        "if",
    )
)
# Capitalised words that open a sentence as a name does.
_NOT_NAMES = (STOP_WORDS - {"will", "may"}) | frozenset(
    """
    yes yeah yep ok okay sure thanks thank thx sorry hi hello hey dear great good cool nice
    right hmm ah oh btw fyi ps note edit update question actually finally alternatively
    unfortunately secondly lastly additionally ideally team folks guys friends list sir
    madam morning afternoon evening today tomorrow urgent reminder important attention
    subject re fw fwd agreed done perfect awesome alright help cheers wait plus user
    congratulations ha haha wow mr mrs sirs colleagues
    """.split()  # noqa: SIM905
)
# The rules that propose a candidate. Each is a feature of it.
_SOURCE_NAMES = """
    nobody sentence_vocative final_vocative sentence_mention later_mention earlier_mention
    paragraph_vocative message_vocative addressee parent previous second_previous root
    replier next second_next only_other signs_with_name participant pseudonym
    initial_vocative greeted_name first_word other_word
""".split()  # noqa: SIM905
_SOURCES = {name: index for index, name in enumerate(_SOURCE_NAMES)}
# If the text addresses somebody by name, only a candidate with one of these sources may be chosen.
_VOCATIVE_SOURCES = {
    "sentence_vocative": ("signs_with_name",),
    "greeted_name": (
        *("first_word", "final_vocative", "sentence_mention", "earlier_mention"),
        *("initial_vocative", "paragraph_vocative"),
        *("signs_with_name", "parent", "pseudonym"),
    ),
}


class AssigneeFinder:
    """Finds assignees in one conversation, from its text, authors and reply links alone."""

    def __init__(self, conversation: Conversation) -> None:
        self._messages = conversation.messages
        self._participants = Participants(self._messages)
        ids = MessageIds(self._messages)
        self._parents: dict[int, int] = {}
        self._first_replies: dict[int, int] = {}
        for index, message in enumerate(self._messages):
            parent = ids.find_index(message.reply_to, index)
            if parent is not None and parent < index:
                self._parents[index] = parent
                if message.author != self._messages[parent].author and not is_automatic(message):
                    self._first_replies.setdefault(parent, index)

    def find_assignee(self, message_index: int, start: int, end: int) -> str | None:
        """Return who is asked by the request at `start:end` of a message's text, if anybody.

        A participant is named as in `Message.author`, and anybody else as in the text.
        """
        candidates, features = self.describe_candidates(message_index, start, end)
        weights = _load_weights()
        hidden = np.maximum(features @ weights["hidden_weight"] + weights["hidden_bias"], 0)
        scores = hidden @ weights["output_weight"]
        # Pseudonyms in the training data hide whether a name in the text is a participant's.
        for source, allowed_sources in _VOCATIVE_SOURCES.items():
            if features[:, _SOURCES[source]].any():
                columns = [_SOURCES[name] for name in (source, *allowed_sources)]
                scores[~features[:, columns].any(1)] = -np.inf
                break
        assignee = candidates[scores.argmax()]
        # The training data has no recipients, so they are left to a rule.
        message = self._messages[message_index]
        match message.extra.get("to"):
            case [str(recipient)] if (
                assignee not in self._participants.ids
                and recipient != message.author
                and _PERSONAL_NAME.match(recipient)
                and (assignee is None or str(assignee) in _WORD.findall(recipient))
                and _WORD_GROUPS[0].isdisjoint(_WORD.findall(message.text[start:end].lower()))
            ):
                return recipient
        return None if assignee is None else str(assignee)

    def describe_candidates(
        self, message_index: int, start: int, end: int
    ) -> tuple[list[Name | None], np.ndarray]:
        """Return the candidates, with None first, and `(candidates, features)`."""
        message, participants = self._messages[message_index], self._participants
        sentence = message.text[start : min(end, start + _MAX_CHARACTERS)]
        sources: defaultdict[Name | None, list[str]] = defaultdict(list, {None: ["nobody"]})
        names = []
        for source, name in _find_names(message.text, start, end):
            if (author := participants.find_author(name)) is not None:
                sources[author].append(source)
            elif not any(word in _NOT_NAMES for word in name.lower().split()):
                sources[name].append(source)
                names.append(name)
        words = _WORD.findall(sentence.lower())
        for index, word in enumerate(words):
            if word not in _NOT_NAMES and (author := participants.find_author(word)) is not None:
                sources[author].append("other_word" if index else "first_word")
        if (addressee := participants.find_addressee(message)) is not None:
            sources[addressee].append("addressee")
        for source, index in self._find_nearby_messages(message_index):
            other = self._messages[index]
            if other.author in participants.ids:
                sources[other.author].append(source)
                if names and _is_signed(other.text, names[0]):
                    sources[other.author].append("signs_with_name")
        if message.author is not None:
            sources.pop(message.author, None)

        flags = np.zeros((len(sources), len(_SOURCES)), dtype=np.float32)
        for row, (candidate, candidate_sources) in zip(flags, sources.items(), strict=True):
            if candidate in participants.ids:
                candidate_sources += ["participant"]
                candidate_sources += ["only_other"] * (len(participants.ids) == 2)
                candidate_sources += ["pseudonym"] * bool(_DIGIT.search(str(candidate)))
            for source in candidate_sources:
                row[_SOURCES[source]] = 1
        context = [
            *flags.max(0).tolist(),
            *(not group.isdisjoint(words) for group in _WORD_GROUPS),
            _GROUP_GREETING.match(message.text) is not None,
            sentence.endswith("?"),
            len(words) < 5,
            message_index == 0,
            len(message.text) > 500,
            len(participants.ids) > 4,
        ]
        return list(sources), np.hstack([flags, np.array([context] * len(flags), np.float32)])

    def _find_nearby_messages(self, message_index: int) -> Iterator[tuple[str, int]]:
        """Yield messages by other people whose authors may be asked, each with its source."""
        messages = self._messages
        parent = self._parents.get(message_index)
        if parent is not None and messages[parent].author == messages[message_index].author:
            parent = self._parents.get(parent)
        linked = {"parent": parent, "root": 0, "replier": self._first_replies.get(message_index)}
        for source, index in linked.items():
            if index is not None and not is_automatic(messages[index]):
                yield source, index
        earlier = range(message_index - 1, max(message_index - _SEARCH_MESSAGES, -1), -1)
        later = range(message_index + 1, min(message_index + _SEARCH_MESSAGES, len(messages)))
        for source, indices in (("previous", earlier), ("next", later)):
            nearest: dict[Name | None, int] = {}
            for index in indices:
                if not is_automatic(messages[index]):
                    nearest.setdefault(messages[index].author, index)
            nearest.pop(messages[message_index].author, None)
            yield from zip((source, f"second_{source}"), nearest.values(), strict=False)


def _find_names(text: str, start: int, end: int) -> Iterator[tuple[str, str]]:
    """Yield each source with the name that it finds in or near the sentence `text[start:end]`."""
    sentence = text[start : min(end, start + _MAX_CHARACTERS)]
    paragraph = text[max(start - _MAX_CHARACTERS, 0) : start].rpartition("\n\n")[2]
    matches = {
        "sentence_vocative": _SENTENCE_VOCATIVE.search(sentence),
        "final_vocative": _FINAL_VOCATIVE.search(sentence[-60:]),
        "sentence_mention": MENTION.search(sentence),
        "later_mention": MENTION.match(text[end : end + 50].lstrip(" ")),
        "earlier_mention": MENTION.search(paragraph),
        "initial_vocative": _OPENING_VOCATIVE.match(sentence),
        "greeted_name": _GREETED_NAME.match(text[:_MAX_CHARACTERS]),
        "paragraph_vocative": _OPENING_VOCATIVE.match(paragraph + sentence),
        "message_vocative": _OPENING_VOCATIVE.match(text[:_MAX_CHARACTERS]),
    }
    for source, match in matches.items():
        if match:
            yield source, match[match.lastindex or 0]


def _is_signed(text: str, name: str) -> bool:
    """Return whether a line near the start of `text`, other than the first, begins with `name`."""
    text = text[: 5 * _MAX_CHARACTERS]
    return f"\n{name}" in text or text.rstrip().endswith(name)


@cache
def _load_weights() -> dict[str, np.ndarray]:
    path = files("spacy_speechact") / "pretrained" / ASSIGNEE_WEIGHTS
    return safetensors.numpy.load(path.read_bytes())
