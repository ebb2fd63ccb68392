"""The transformer's sentence-level probabilities, in the form that the linker's decoder takes."""

from collections import defaultdict

from ..data.links import ITEM_ACTS, get_canonical_fine_act
from ..linker.inputs import LabelledDoc
from ..linker.probabilities import ItemProbabilities, ScoredLink
from ..model.conversation_transformer import MarkProbabilities
from ..nn.item_heads import ANSWERS, SAME_ITEM
from ..tagset import TagSet


def collect_item_probabilities(
    labelled: LabelledDoc, result: MarkProbabilities, tagset: TagSet
) -> list[ItemProbabilities]:
    """`result` has a row for each row of `labelled.table`."""
    columns = [
        column
        for column, label in enumerate(tagset.labels)
        if get_canonical_fine_act(*label) in ITEM_ACTS
    ]
    is_item = 1 - (1 - result.acts[:, columns].sum(1)) * (1 - result.second_acts[:, columns].sum(1))
    items = {}
    for row, acts in enumerate(labelled.acts):
        if any(act in ITEM_ACTS for act in acts):
            # An act that was provided is certain, whatever the model predicts.
            message = labelled.stored.conversation.messages[labelled.message_indices[row]]
            is_provided = any(sentence.label for sentence in message.sentences)
            tracked = (1 if is_provided else is_item[row]) * (1 - result.untracked[row])
            items[row] = ItemProbabilities(row, float(1 - tracked), float(result.open[row]))
    by_message: dict[tuple[int, int, int], list[ScoredLink]] = defaultdict(list)
    for (kind, later, earlier), probability in result.links.items():
        if kind == SAME_ITEM and later in items:
            items[later].same_item.append((probability * (1 - items[later].untracked), earlier))
        elif kind != SAME_ITEM and earlier in items:
            by_message[kind, labelled.message_indices[later], earlier].append((probability, later))
    for (kind, _, earlier), links in by_message.items():
        item, total = items[earlier], min(sum(probability for probability, _ in links), 1.0)
        (item.answers if kind == ANSWERS else item.resolutions).append((total, max(links)[1]))
    for item in items.values():
        # The open output saw one window, and a link may come from a later one.
        closing = max(
            (probability for probability, _ in item.answers + item.resolutions), default=0
        )
        item.open = min(item.open, 1 - closing) if closing > 0.5 else item.open
    return list(items.values())
