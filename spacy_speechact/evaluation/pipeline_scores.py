"""A pipeline's scores on labelled conversations."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import tee
from typing import Any

from spacy.language import Language

from ..data.conversation import Conversation
from ..data.links import remove_links, resolve_links
from ..inference.labelling import label_conversations
from ..inference.loading import has_linker
from ..metrics import Scores
from ..metrics.items import ItemScores, has_item_marks
from ..pipeline.base import get_tagger


def predict_without_labels(
    nlp: Language, gold: Iterable[Conversation], *, keep_boundaries: bool
) -> Iterator[tuple[Conversation, Conversation]]:
    """Pair each gold conversation with the pipeline's prediction for its unlabelled copy."""
    tagset = get_tagger(nlp).tagset
    gold, inputs = tee(conversation.respell_acts(tagset) for conversation in gold)
    copy_unlabelled = partial(Conversation.copy_unlabelled, keep_boundaries=keep_boundaries)
    return zip(gold, label_conversations(nlp, map(copy_unlabelled, inputs)), strict=True)


def predict_links(
    nlp: Language, gold: Iterable[Conversation]
) -> Iterator[tuple[Conversation, Conversation]]:
    """Pair each gold conversation with the links that the pipeline finds, given its acts."""
    gold, inputs = tee(gold)
    return zip(gold, label_conversations(nlp, map(remove_links, inputs)), strict=True)


def score_acts(nlp: Language, gold: Iterable[Conversation]) -> dict[str, Any]:
    """Return the scores of the acts, with gold boundaries."""
    scores = Scores()
    for pair in predict_without_labels(nlp, gold, keep_boundaries=True):
        scores.add_conversation(*pair)
    return scores.summarise()


def evaluate_pipeline(nlp: Language, gold: Iterable[Conversation]) -> dict[str, Any]:
    """Return the scores with gold boundaries, and under "end_to_end" those from raw text.

    With a linker, each has "answers" if the gold has links; the first is scored given the gold
    acts. If the gold has the other item marks too, "end_to_end" has "items".
    """
    gold = list(gold)
    has_links = has_linker(nlp) and any(map(any, map(resolve_links, gold)))
    is_marked = has_linker(nlp) and any(map(has_item_marks, gold))
    act_scores, item_scores = Scores(), ItemScores()
    for pair in predict_without_labels(nlp, gold, keep_boundaries=False):
        act_scores.add_conversation(*pair)
        if has_links or is_marked:
            item_scores.add_conversation(*pair)
    end_to_end = act_scores.summarise()
    scores = score_acts(nlp, gold) | {"end_to_end": end_to_end}
    if has_links:
        gold_act_scores = ItemScores()
        for pair in predict_links(nlp, gold):
            gold_act_scores.add_conversation(*pair)
        scores["answers"] = gold_act_scores.summarise_links()
        end_to_end["answers"] = item_scores.summarise_links()
    if is_marked:
        end_to_end["items"] = item_scores.summarise_items()
    return scores
