"""The corpus reader: labelled conversations -> Examples."""

import glob
import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from weakref import WeakKeyDictionary

from spacy.language import Language
from spacy.training import Example
from spacy.util import registry

from ..data.conversation import Conversation
from ..doc import make_doc
from ..doc.conversation_store import get_stored_conversation, set_stored_conversation
from ..doc.gold import set_provided_acts
from ..errors import InputError
from ..pipeline.speech_act_kernel import parse_examples
from ..pipeline.targets import DOMAIN_KEY, ITEMS_KEY, TEACHER_KEY
from ..readers import read
from .reshaping import flatten_labels, isolate_sentences, pair_with_opening_post, split_conversation
from .soft_labels import TEACHER_SCORES
from .typing_noise import add_typing_noise

Reader = Callable[[Language], Iterable[Example]]


# `spacy train` goes through a corpus four times before its first step, with two readers.
_example_cache: WeakKeyDictionary[Language, dict[str, list[Example]]] = WeakKeyDictionary()


def make_example(nlp: Language, conversation: Conversation, domain: int = 0) -> Example:
    """Pair a Doc that has the messages and provided boundaries with one that has the labels too."""
    predicted = make_doc(nlp, conversation)
    stored = get_stored_conversation(predicted)
    reference = predicted.copy()
    set_stored_conversation(reference, stored._replace(conversation=conversation))
    set_provided_acts(reference)
    reference.user_data[DOMAIN_KEY] = domain
    reference.user_data[TEACHER_KEY] = {
        start + sentence.start: sentence.extra[TEACHER_SCORES]
        for message, start in zip(conversation.messages, stored.starts, strict=True)
        for sentence in message.sentences
        if TEACHER_SCORES in sentence.extra
    }
    return Example(predicted, reference)


@registry.readers("spacy_speechact.Corpus.v1")
def create_corpus(
    path: str | Path | list[str] | None,
    domain: int = 0,
    labelled: float = 1.0,
    flat: bool = False,
    max_sentences: int = 0,
    pairs: bool = False,
    repeat: int = 1,
    careless: float = 0.0,
    alone: float = 0.0,
    seed: int = 0,
    keep: bool = False,
    casual: float = 0.0,
    items: bool = False,
) -> Reader:
    """See docs/training.md for the settings."""
    noise_rates = {"casual": casual, "careless": careless, "alone": alone}

    def reshape_conversations(conversations: Iterable[Conversation]) -> Iterator[Conversation]:
        for conversation in conversations:
            conversation = flatten_labels(conversation) if flat else conversation
            for chain in pair_with_opening_post(conversation) if pairs else [conversation]:
                yield from split_conversation(chain, max_sentences) if max_sentences else [chain]

    def read_examples(nlp: Language) -> Iterator[Example]:
        if not repeat:
            return
        rng = random.Random(seed)
        for conversation in reshape_conversations(
            _keep_labels(read(*expand_paths(path)), labelled, seed)
        ):
            unchanged = None
            for _ in range(repeat):
                for variant in _generate_variants(conversation, rng, **noise_rates):
                    example = unchanged if variant is conversation else None
                    if example is None:
                        example = make_example(nlp, variant, domain)
                        example.reference.user_data[ITEMS_KEY] = items
                        unchanged = example if variant is conversation else unchanged
                    yield example

    def read_cached(nlp: Language) -> list[Example]:
        key = repr(
            (path, domain, labelled, flat, max_sentences, pairs, repeat, noise_rates, seed, items)
        )
        cache = _example_cache.setdefault(nlp, {})
        if key not in cache:
            cache[key] = list(read_examples(nlp))
        return cache[key]

    return read_cached if keep else read_examples


@registry.readers("spacy_speechact.JoinedCorpus.v1")
def join_corpora(*corpora: Reader) -> Reader:
    return lambda nlp: (example for corpus in corpora for example in corpus(nlp))


@registry.readers("spacy_speechact.ParsedCorpus.v1")
def create_parsed_corpus(corpus: Reader) -> Reader:
    """Parse each example once. `annotating_components` would at each step, and not at the start."""
    return lambda nlp: parse_examples(nlp, corpus(nlp))


def expand_paths(path: str | Path | list[str] | None) -> list[str]:
    """Return the files that paths or glob patterns name; no shell expands a config's values."""
    if not path:
        raise InputError(
            f"`path` must name a corpus, got {path!r}: set --paths.train and --paths.dev"
        )
    names = [str(path)] if isinstance(path, str | Path) else path
    return [
        match
        for name in names
        for match in ([name] if Path(name).exists() else sorted(glob.glob(name)) or [name])  # noqa: PTH207
    ]


def _generate_variants(
    conversation: Conversation, rng: random.Random, *, casual: float, careless: float, alone: float
) -> Iterator[Conversation]:
    """Yield the conversation, perhaps with typing noise or as single sentences."""
    conversation = add_typing_noise(conversation, rng, casual=casual, careless=careless)
    if rng.random() >= alone:
        yield conversation
        return
    yield from isolate_sentences(conversation)
    # Conversations also come without their authors.
    anonymous = [replace(message, author=None) for message in conversation.messages]
    yield replace(conversation, messages=anonymous)


def _keep_labels(
    conversations: Iterable[Conversation], fraction: float, seed: int
) -> Iterable[Conversation]:
    """Keep the labels of a fraction of the conversations. A larger one includes a smaller one."""
    if fraction >= 1:
        return conversations
    listed = list(conversations)
    order = random.Random(seed).sample(range(len(listed)), len(listed))
    selected = set(order[: round(fraction * len(listed))])
    return [c if index in selected else c.copy_unlabelled() for index, c in enumerate(listed)]
