"""Labelling of a stream of conversations in constant memory."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext

from spacy.language import Language

from ..data.conversation import Conversation, Name
from ..doc import to_conversation
from ..doc.from_conversation import ConversationLike, coerce_conversation, tokenize_conversation
from ..doc.tokenization import warm_cache
from ..errors import InputError, ModelError
from ..pipeline.foreign_text import get_foreign_count, warn_foreign
from ..pipeline.speech_act import SpeechActTagger
from .scratch_vocab import get_scratch

OnError = Callable[[InputError], None]

_CHUNK_CHARACTERS = 300_000
_CHUNK_CONVERSATIONS = 1000


class LabellingError(InputError):
    """A conversation on which the pipeline failed."""

    def __init__(self, conversation: Name | None, reason: str) -> None:
        super().__init__(
            f"could not be labelled ({reason})", location=f"conversation {conversation}"
        )
        self.conversation = conversation
        self.args = conversation, reason


def label_conversations(
    nlp: Language,
    conversations: Iterable[ConversationLike],
    *,
    overwrite: bool = False,
    on_error: OnError | None = None,
) -> Iterator[Conversation]:
    """Yield each conversation with its sentences filled in, in order.

    Provided acts are kept unless `overwrite` is set. A conversation that the pipeline
    fails on raises InputError, or with `on_error` is reported there and yielded unchanged.
    """
    counts: Counter[str] = Counter()
    for chunk in make_chunks(map(coerce_conversation, conversations)):
        labelled, errors = label_chunk(nlp, chunk, overwrite, counts)
        for error in errors:
            if on_error is None:
                raise error
            on_error(error)
        yield from labelled
    log_counts(counts)


def log_counts(counts: Counter[str]) -> None:
    """Log one warning for the `counts` that `label_chunk` has accumulated."""
    warn_foreign(counts["foreign"])


def make_chunks(conversations: Iterable[Conversation]) -> Iterator[list[Conversation]]:
    """Group conversations by size. If reading fails, those read so far still come first."""
    chunk: list[Conversation] = []
    characters = 0
    try:
        for conversation in conversations:
            chunk.append(conversation)
            characters += sum(len(message.text) for message in conversation.messages)
            if characters >= _CHUNK_CHARACTERS or len(chunk) >= _CHUNK_CONVERSATIONS:
                yield chunk
                chunk, characters = [], 0
    except InputError:
        yield chunk
        raise
    if chunk:
        yield chunk


def label_chunk(
    nlp: Language,
    chunk: list[Conversation],
    overwrite: bool,
    counts: Counter[str] | None = None,
    *,
    exclusive: bool = False,
) -> tuple[list[Conversation], list[LabellingError]]:
    """Label conversations together, or one by one if that fails, so that the rest are kept.

    counts: updated for `log_counts`. exclusive: no other thread uses `nlp`.
    """
    result = _try_labelling(nlp, chunk, overwrite, exclusive)
    if isinstance(result, ModelError):
        raise result
    if not isinstance(result, Exception):
        if counts is not None:
            counts["foreign"] += sum(count for _, count in result)
        return [conversation for conversation, _ in result], []
    if len(chunk) == 1:
        return chunk, [LabellingError(chunk[0].id, f"{type(result).__name__}: {result}")]
    results = [label_chunk(nlp, [item], overwrite, counts, exclusive=exclusive) for item in chunk]
    conversations = [conversation for labelled, _ in results for conversation in labelled]
    return conversations, [error for _, errors in results for error in errors]


def _try_labelling(
    nlp: Language, chunk: list[Conversation], overwrite: bool, exclusive: bool
) -> list[tuple[Conversation, int]] | Exception:
    """Return each labelled conversation with its count of foreign sentences."""
    scratch = get_scratch(nlp)
    tokenizer, author_text_only = scratch or (nlp.tokenizer, False)
    # Closing a zone frees lexemes that another thread or an enclosing zone may be using.
    exclusive = exclusive or threading.enumerate() == [threading.current_thread()]
    use_zone = not scratch and exclusive and not nlp.vocab.in_memory_zone  # type: ignore[attr-defined]
    for conversation in chunk if use_zone else ():
        warm_cache(tokenizer, " ".join(message.text for message in conversation.messages))
    settings = {n: {"warn": False} for n, pipe in nlp.pipeline if isinstance(pipe, SpeechActTagger)}
    # An exception must not leave the zone, which older versions of spaCy would then never close.
    with nlp.memory_zone() if use_zone else nullcontext():
        try:
            docs = (
                tokenize_conversation(tokenizer, conversation, not overwrite, author_text_only)
                for conversation in chunk
            )
            labelled = nlp.pipe(docs, component_cfg=settings)
            return [(to_conversation(doc), get_foreign_count(doc)) for doc in labelled]
        except Exception as error:
            return error
