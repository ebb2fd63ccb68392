"""The text of an item, readable without its conversation."""

import re
from collections.abc import Sequence

lazy from spacy.lang.en.stop_words import STOP_WORDS

from ..data.conversation import Conversation
from ..data.links import SentenceIndex, get_canonical_fine_act

_WORD = re.compile(r"[^\W\d_]{2,}")
# Words of formulas such as "Any help would be appreciated", which do not name a topic.
_FORMULA_WORD = re.compile(
    r"(?:help|idea|thought|advi[cs]e|suggest|hint|tip|pointer|clue|insight|input|feedback|comment|"
    r"assist|guid|appreciat|grateful|welcome|receiv|great|thank|advance|anybody|somebody|know|"
    r"think|wrong|missing|happen|going|update|news|let|ll|ve|pls|plz|kindly|look|possible)\w{0,5}"
)
_PRONOUNS = frozenset({"it", "this", "that", "them", "these", "those", "one", "there"})
_CONTEXT_ACTS = ("statement", "suggestion", "disagree", "commitment")
_MAX_CONTEXT_DISTANCE = 6


def build_item_text(conversation: Conversation, indices: Sequence[SentenceIndex]) -> str:
    """Join an item's sentences, after the preceding statement if the first names no topic."""
    texts = [get_text(conversation, index) for index in indices]
    if _lacks_topic(texts[0]) and (context := _find_context(conversation, indices[0])):
        texts.insert(0, get_text(conversation, context))
    return " ".join(" ".join(dict.fromkeys(texts)).split())


def get_text(conversation: Conversation, index: SentenceIndex) -> str:
    message = conversation.messages[index.message]
    sentence = message.sentences[index.sentence]
    return message.text[sentence.start : sentence.end]


def _lacks_topic(text: str) -> bool:
    words = _WORD.findall(text.lower())
    topic_count = sum(not (word in STOP_WORDS or _FORMULA_WORD.fullmatch(word)) for word in words)
    return topic_count <= (not _PRONOUNS.isdisjoint(words))


def _find_context(conversation: Conversation, index: SentenceIndex) -> SentenceIndex | None:
    """Return the nearest earlier statement, in the same message or the one before it."""
    for message_index in range(index.message, max(index.message - 2, -1), -1):
        message = conversation.messages[message_index]
        is_same_message = message_index == index.message
        if not is_same_message and conversation.messages[index.message].reply_to not in (
            None,
            message.id,
        ):
            break
        stop = index.sentence if is_same_message else len(message.sentences)
        for sentence_index in reversed(range(max(stop - _MAX_CONTEXT_DISTANCE, 0), stop)):
            sentence = message.sentences[sentence_index]
            if get_canonical_fine_act(sentence.act, sentence.fine_act) in _CONTEXT_ACTS:
                return SentenceIndex(message_index, sentence_index)
    return None
