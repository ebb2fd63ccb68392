"""Fine-tuning all the layers of a tagger, with unlabelled or source conversations mixed in."""

import ctypes
import math
import random
import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice

from more_itertools import constrained_batches
from spacy.language import Language
from spacy.training import Example
from thinc.api import warmup_linear

from ..data.conversation import Conversation
from ..inference.labelling import make_chunks
from ..model.torch_wrapper import get_module
from ..pipeline.speech_act import SpeechActTagger
from ..tagset import TagSet
from .adversarial import compute_adversary_weight
from .corpus import make_example
from .loop import train_component
from .optimizers import create_adam
from .reshaping import split_conversation
from .soft_labels import add_soft_labels

_EPOCH_COUNT = 8
_LEARN_RATE = 0.001
_OUTPUT_RATE_FACTOR = 3.0
_DROPOUT = 0.4
_ADVERSARY_SCALE = 0.1
_SHRINKAGE = 0.3
_EXAMPLE_SENTENCES = 40
_BATCH_TOKENS = 1000
_TRIM_INTERVAL_STEPS = 5
_MIN_STEPS, _MAX_STEPS = 60, 2000


def fine_tune_tagger(
    nlp: Language,
    tagger: SpeechActTagger,
    labelled: Sequence[Conversation],
    unlabelled: Sequence[Conversation],
    source: Sequence[Conversation],
    *,
    on_step: Callable[[int, int], None],
) -> None:
    """Train `tagger` in place, then shrink its weights towards their starting values.

    Each step takes a batch from each non-empty corpus. With `source`, a domain adversary learns
    to tell it from the other two. Without it, `unlabelled` gets the tagger's own soft labels.
    """
    unlabelled = [conversation.copy_unlabelled() for conversation in unlabelled]
    if not source:
        chunks = (add_soft_labels(nlp, chunk) for chunk in make_chunks(unlabelled))
        unlabelled = list(chain.from_iterable(chunks))
    source = [_drop_unknown_labels(conversation, tagger.tagset) for conversation in source]
    target_examples, source_examples = _make_examples(nlp, labelled), _make_examples(nlp, source, 0)
    corpora = [*filter(None, (target_examples, source_examples, _make_examples(nlp, unlabelled)))]
    step_count = math.ceil(_EPOCH_COUNT * sum(map(len, target_examples)) / _BATCH_TOKENS)
    step_count = min(max(step_count, _MIN_STEPS), _MAX_STEPS // len(corpora))
    rates = warmup_linear(_LEARN_RATE, warmup_steps=step_count // 10, total_steps=step_count)
    optimizer = create_adam(rates, rate_factors={"emit|output": _OUTPUT_RATE_FACTOR})
    steps = islice(zip(*map(_cycle_batches, corpora), strict=False), step_count)
    modules = [get_module(layer) for layer in tagger.model.walk() if layer.shims]
    start = [(p, p.detach().clone()) for module in modules for p in module.parameters()]

    def prepare_step(step: int) -> None:
        on_step(step + 1, step_count)
        if step % _TRIM_INTERVAL_STEPS == 0:
            _trim_heap()
        if source_examples:
            tagger.adversary_weight = _ADVERSARY_SCALE * compute_adversary_weight(step / step_count)

    try:
        batches = (list(chain.from_iterable(step)) for step in steps)
        train_component(tagger, batches, optimizer, dropout=_DROPOUT, before_update=prepare_step)
    finally:
        tagger.adversary_weight = None
    for parameter, start_value in start:
        parameter.data.lerp_(start_value, _SHRINKAGE)


def _trim_heap() -> None:
    """Return free pages to the system. Aligned tensors fragment glibc's heap by gigabytes."""
    if sys.platform == "linux" and (malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        malloc_trim(0)


def _drop_unknown_labels(conversation: Conversation, tagset: TagSet) -> Conversation:
    """Remove the labels of a source conversation in another tag set. The adversary needs none."""
    labels = {s.label for message in conversation.messages for s in message.sentences if s.act}
    is_known = all(label and tagset.find_matching(label) for label in labels)
    return conversation if is_known else conversation.copy_unlabelled()


def _make_examples(
    nlp: Language, conversations: Sequence[Conversation], domain: int = 1
) -> list[Example]:
    chunks = (
        chunk for whole in conversations for chunk in split_conversation(whole, _EXAMPLE_SENTENCES)
    )
    examples = (make_example(nlp, chunk, domain) for chunk in chunks)
    return [example for example in examples if example.text.strip()]


def _cycle_batches(examples: list[Example]) -> Iterator[Sequence[Example]]:
    while True:
        shuffled = random.sample(examples, len(examples))
        yield from constrained_batches(shuffled, _BATCH_TOKENS, strict=False)
