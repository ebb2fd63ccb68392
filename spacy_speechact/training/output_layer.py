"""Reading the input of a tagger's output layer, and changing that layer's labels and weights."""

from itertools import batched

import numpy as np
import torch
from spacy.language import Language

from ..data.conversation import Conversation, Message, Sentence
from ..model.tagger import get_head
from ..model.windows import Window, make_batches, make_windows
from ..pipeline.speech_act import SpeechActTagger
from ..pipeline.targets import segment_example
from ..tagset import Label, TagSet
from .corpus import make_example
from .folds import Folds
from .output_fitting import CachedSentences, OutputUpdate

_CHUNK_CONVERSATIONS = 64
_BATCH_TOKENS = 8000
_MIN_PROBABILITY = 1e-9


def cache_sentences(nlp: Language, tagger: SpeechActTagger, folds: Folds) -> CachedSentences:
    """Run `tagger` once over every sentence of `folds`, labelled or not."""
    states: list[torch.Tensor] = []
    marginals, gold, fold_indices = [], [], []
    indexed = ((index, conversation) for index, fold in enumerate(folds) for conversation in fold)
    emit = get_head(tagger.model).emit
    with emit.register_forward_pre_hook(lambda _, inputs: states.append(inputs[0].float().cpu())):
        for chunk in batched(indexed, _CHUNK_CONVERSATIONS, strict=False):
            windows: list[Window] = []
            for fold_index, conversation in chunk:
                segmented = segment_example(make_example(nlp, conversation))
                windows += make_windows(segmented, margin=0)
                gold += [(s and s.label) or Label(None) for s in segmented.provided]
                fold_indices += [fold_index] * len(segmented)
            batches = make_batches(windows, _BATCH_TOKENS)
            marginals += [tagger.model.predict(batch).marginals for batch in batches]
    tagset, indices = tagger.tagset, np.arange(len(tagger.tagset.labels))
    masks = {label: np.isin(indices, tagset.find_matching(label)) for label in set(gold)}
    masks[Label(None)] = np.zeros(len(indices), dtype=bool)
    return CachedSentences(
        torch.cat(states),
        torch.as_tensor(np.log(np.concatenate(marginals) + _MIN_PROBABILITY)).float(),
        torch.as_tensor(np.stack([masks[label] for label in gold])),
        torch.as_tensor(fold_indices),
        gold,
    )


def replace_labels(nlp: Language, tagger: SpeechActTagger, tagset: TagSet) -> None:
    """Give `tagger` the labels of `tagset`. A new one starts from its act's weights, or zero."""
    old_emit, old_tagset = get_head(tagger.model).emit, tagger.tagset
    # The encoder adds the words of these examples to its vocabulary, so they hold none.
    placeholder = make_example(nlp, Conversation([Message(".", sentences=[Sentence(0, 1)])]))
    tagger.initialize(lambda: [placeholder], nlp=nlp, labels=tagset.labels)
    emit = get_head(tagger.model).emit
    for row, label in enumerate(tagset.labels):
        old_rows = old_tagset.find_matching(label)
        emit.weight.data[row] = old_emit.weight.data[old_rows].mean(0) if old_rows else 0.0
        emit.bias.data[row] = old_emit.bias.data[old_rows].mean() if old_rows else 0.0


def apply_update(tagger: SpeechActTagger, update: OutputUpdate) -> None:
    head = get_head(tagger.model)
    for parameter in (*head.emit.parameters(), *head.output.parameters()):
        parameter.data *= update.scale
    head.emit.weight.data += update.weight.T.to(head.emit.weight.device)
    head.emit.bias.data += update.bias.to(head.emit.bias.device)
