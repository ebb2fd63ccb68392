"""Selecting the labels of an adapted model."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from difflib import get_close_matches

from ..data.conversation import Conversation
from ..errors import InputError
from ..readers.tabular.corrections import REVIEW_KEY
from ..tagset import NO_ACT, Label, TagSet

_MIN_EXAMPLE_COUNT = 3


def count_reviews(labelled: Sequence[Conversation]) -> Counter[str]:
    """Count the rows of correction sheets that are "changed", "confirmed" and "unchecked"."""
    messages = (message for conversation in labelled for message in conversation.messages)
    return Counter(str(s.extra.get(REVIEW_KEY)) for message in messages for s in message.sentences)


def select_labels(tagset: TagSet, labelled: Sequence[Conversation]) -> TagSet:
    """Extend `tagset` if `labelled` is corrected model output; otherwise return its labels."""
    texts: dict[Label, list[str]] = defaultdict(list)
    for message in (message for conversation in labelled for message in conversation.messages):
        for sentence in message.sentences:
            if sentence.label:
                texts[sentence.label].append(message.text[sentence.start : sentence.end])
    new_labels = [label for label in texts if label != NO_ACT and not tagset.find_matching(label)]
    if not new_labels:
        return tagset
    half_count = sum(map(len, texts.values())) / 2
    fine_count = sum(len(texts.get(label, ())) for label in tagset.labels if label.fine_act)
    # The unchecked rows of a correction sheet still have the model's labels.
    is_partial = count_reviews(labelled)["unchecked"] and (fine_count or len(new_labels) == 1)
    is_corrected = fine_count > half_count or is_partial
    if sum(len(texts[label]) for label in new_labels) < half_count:
        for label in new_labels:
            name, examples = str(label.fine_act or label.act), texts[label]
            hint = _suggest_label(name, tagset)
            if len(examples) < _MIN_EXAMPLE_COUNT or (hint and is_corrected):
                hint = hint or f"correct it, or give it to {_MIN_EXAMPLE_COUNT} sentences or more"
                location = f'the sentence "{examples[0][:60]}"'
                raise InputError(f'unknown label "{name}": {hint}', location=location)
    gold = (label for label, examples in texts.items() for _ in examples)
    return TagSet.from_gold([*tagset.labels, *new_labels] if is_corrected else gold)


def _suggest_label(name: str, tagset: TagSet) -> str | None:
    """Return a hint if `name` is similar to a label of `tagset`."""
    fine_acts = [label.fine_act for label in tagset.labels if label.fine_act]
    if name.lower() in fine_acts:
        return f'"{name.lower()}" belongs in fine_act'
    matches = get_close_matches(name, [*tagset.acts, *fine_acts], n=1, cutoff=0.8)
    return f'did you mean "{matches[0]}"?' if matches else None
