"""Data augmentation: lower case, missing punctuation, chat spellings and typos."""

import random
import re
from collections.abc import Callable
from dataclasses import replace

from ..data.conversation import Conversation, Message, Sentence
from ..tagset import NO_ACT

_FINAL_PUNCTUATION = re.compile(r"(?<=[^.?!…,:;\s])\s*[.?!…,:;]+$")
_CHAT_SPELLINGS = {
    "thank you": "thanx thx ty tnx thanku",
    "thanks": "thanx thx tnx thnx thanks",
    "please": "pls plz plss",
    "you": "u u ya",
    "your": "ur",
    "you're": "ur your",
    "are": "r",
    "why": "y",
    "what": "wat wht",
    "because": "coz cuz bcoz cause",
    "people": "ppl",
    "about": "abt bout",
    "anyone": "any1",
    "someone": "some1",
    "and": "n &",
    "with": "w/ wid",
    "yes": "yeah ya yup yep",
    "okay": "ok k",
    "sorry": "sry soz",
    "good": "gud",
    "great": "gr8",
    "before": "b4",
    "though": "tho",
    "should": "shud shld",
    "would": "wud",
    "could": "cud",
    "have": "hv hav",
    "going to": "gonna",
    "want to": "wanna",
    "don't know": "dunno",
    "i'm": "im am",
    "i": "i",
    "advise": "advice",
}
_RESPELLED = re.compile(rf"\b(?:{'|'.join(_CHAT_SPELLINGS)})\b(?!['’])", re.IGNORECASE | re.ASCII)
_APOSTROPHE = re.compile(r"(?<=\w)['’](?=\w)")
_LONG_WORD = re.compile(r"\b[a-z]{4,}\b")
_COMMAS = ("", " ,", ";", "...")
_ENDINGS = {".": ("", "..", "...", "....", "!", "!!"), "?": ("", "??", "???", " ?", ".", "?!")}
_TYPO_RATE = 0.08


def add_typing_noise(
    conversation: Conversation, rng: random.Random, *, casual: float, careless: float
) -> Conversation:
    """Apply each kind of noise with its probability. Return the same object if none applies."""
    messages = conversation.messages
    if rng.random() < casual:
        messages = [add_chat_spellings(message, rng) for message in messages]
    if rng.random() < careless:
        lower, unpunctuated = rng.choice([(True, True), (True, True), (True, False), (False, True)])
        messages = [strip_formatting(m, lower=lower, unpunctuated=unpunctuated) for m in messages]
    return (
        conversation
        if messages is conversation.messages
        else replace(conversation, messages=messages)
    )


def strip_formatting(message: Message, *, lower: bool = True, unpunctuated: bool = True) -> Message:
    """Return the message in lower case, without the final punctuation of its provided sentences."""

    def transform_text(text: str, sentence: Sentence) -> str:
        text = _FINAL_PUNCTUATION.sub("", text) if unpunctuated else text
        return text.lower() if lower else text

    return _rewrite_sentences(message, transform_text)


def add_chat_spellings(message: Message, rng: random.Random) -> Message:
    """Give the message's sentences chat spellings, typos and loose punctuation."""

    def transform_text(text: str, sentence: Sentence) -> str:
        return text if sentence.label == NO_ACT else _perturb_text(text, rng.uniform(0.2, 0.8), rng)

    return _rewrite_sentences(message, transform_text)


def _perturb_text(text: str, rate: float, rng: random.Random) -> str:
    def apply_randomly(change: Callable[[str], str], probability: float = rate) -> Callable:
        return lambda match: change(match[0]) if rng.random() < probability else match[0]

    def respell_word(word: str) -> str:
        return rng.choice(_CHAT_SPELLINGS[word.lower()].split())

    def mistype_word(word: str) -> str:
        index = rng.randrange(1, len(word) - 1)
        letter, next_letter = word[index], word[index + 1]
        return (
            word[:index]
            + rng.choice([next_letter, next_letter + letter, letter + letter + next_letter])
            + word[index + 2 :]
        )

    text = _RESPELLED.sub(apply_randomly(respell_word), text)
    text = _APOSTROPHE.sub(apply_randomly(lambda _: ""), text)
    text = _LONG_WORD.sub(apply_randomly(mistype_word, rate * _TYPO_RATE), text)
    text = re.sub(r"(?<=\w),(?= )", apply_randomly(lambda _: rng.choice(_COMMAS)), text)
    return re.sub(r"(?<=\w)[.?]\Z", apply_randomly(lambda mark: rng.choice(_ENDINGS[mark])), text)


def _rewrite_sentences(message: Message, transform: Callable[[str, Sentence], str]) -> Message:
    """Replace the text of each provided sentence, and move the offsets with them."""
    fragments: list[str] = []
    sentences: list[Sentence] = []
    read_offset = write_offset = 0
    for sentence in message.sentences:
        gap = message.text[read_offset : sentence.start] or " " * bool(read_offset)
        text = transform(message.text[sentence.start : sentence.end], sentence)
        start = write_offset + len(gap)
        read_offset, write_offset = sentence.end, start + len(text)
        fragments += gap, text
        sentences.append(replace(sentence, start=start, end=write_offset))
    return replace(
        message, text="".join(fragments) + message.text[read_offset:], sentences=sentences
    )
