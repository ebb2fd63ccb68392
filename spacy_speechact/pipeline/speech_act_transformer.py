"""The `speech_act_transformer` component: acts, second acts and item marks from one encoder."""

import random
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example, validate_examples
from thinc.api import Model, Optimizer

from ..data.conversation import Conversation
from ..doc import ACTS_KEY, segment_doc
from ..doc.conversation_store import get_stored_conversation
from ..doc.link_store import set_marks
from ..doc.to_conversation import extract_sentences
from ..linker.decoding import Thresholds, decode_marks
from ..linker.inputs import read_labelled_doc
from ..model.conversation_transformer import MarkProbabilities
from ..model.gold_marks import GoldMarks, build_gold_marks
from ..model.torch_wrapper import get_module
from ..nn.runtime import limit_threads_after_fork
from .answer_linker import score_items
from .base import Predictions
from .checkpoint import Checkpoint
from .item_probabilities import collect_item_probabilities
from .scorers import SCORE_WEIGHTS
from .speech_act import SpeechActTagger
from .targets import ITEMS_KEY, make_targets, segment_example

# Many exports have no reply links.
_PARENT_DROPOUT = 0.25


class MarkPredictions(Predictions):
    marks: list[MarkProbabilities]


class TransformerTagger(SpeechActTagger):
    predicts_items = True
    thresholds = Thresholds()
    checkpoint: Checkpoint | None = None

    def predict(self, docs: Iterable[Doc]) -> MarkPredictions:
        self._require_labels()
        limit_threads_after_fork()
        segmented = [segment_doc(doc, split_tokens=True) for doc in docs]
        marks = self.model.predict(list(map(extract_sentences, segmented)))
        acts = np.concatenate([result.acts for result in marks])
        second_acts = np.concatenate([result.second_acts for result in marks])
        predictions = MarkPredictions(segmented, acts, None, second_acts)
        predictions.marks = marks
        return predictions

    def set_annotations(self, docs: Iterable[Doc], scores: Any) -> None:
        super().set_annotations(docs, scores)
        for segments, result in zip(scores.conversations, scores.marks, strict=True):
            labelled = read_labelled_doc(segments.doc)
            # Sentences in another language are in `segments`, and not in the table.
            offsets = [segments.token_starts[start] for start in segments.starts]
            rows = np.searchsorted(offsets, labelled.table.starts, side="right") - 1
            items = collect_item_probabilities(labelled, result.select_rows(rows), self.tagset)
            set_marks(segments.doc, decode_marks(labelled, items, self.thresholds))

    def score(self, examples: Iterable[Example], **options: Any) -> dict[str, Any]:
        examples = list(examples)
        return super().score(examples, **options) | score_items(examples)

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        self._require_labels()
        examples = list(examples)
        validate_examples(examples, "TransformerTagger.update")
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        if self.checkpoint:
            self.checkpoint.record_batch(examples)
        if not (self.checkpoint and self.checkpoint.is_replaying):
            inputs = zip(*map(self._prepare_example, examples), strict=True)
            losses[self.name] += self.model.begin_update(tuple(inputs))[0]
        if sgd:
            self.finish_update(sgd)
        return losses

    def _prepare_example(self, example: Example) -> tuple[Conversation, GoldMarks]:
        segments = segment_example(example)
        conversation, tagset = extract_sentences(segments), self.tagset
        gold = None
        if example.reference.user_data.get(ITEMS_KEY):
            gold = get_stored_conversation(example.reference).conversation
        marks = build_gold_marks(
            make_targets(example, segments, tagset), gold, conversation, tagset
        )
        # Seeded by the text and not by the step, so that a resumed run draws the same.
        if random.Random(segments.orths.tobytes()).random() < _PARENT_DROPOUT:
            for message in conversation.messages:
                message.reply_to = None
        return conversation, marks

    def finish_update(self, sgd: Optimizer) -> None:
        super().finish_update(sgd)
        if self.checkpoint:
            self.checkpoint.finish_step(sgd)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: Sequence[str | Sequence[str | None]] | None = None,
        start_from: str | Path | None = None,
        checkpoint: str | Path | None = None,
        checkpoint_frequency: int = 100,
    ) -> None:
        """checkpoint: a file that training writes every so many steps, and resumes from."""
        super().initialize(get_examples, nlp=nlp, labels=labels, start_from=start_from)
        self.model.attrs["language"] = self.vocab.lang
        if checkpoint:
            transformer: Any = self.model.layers[0]
            modules = transformer.transformer, get_module(self.model.layers[1])
            self.checkpoint = Checkpoint(Path(checkpoint), checkpoint_frequency, modules)


@Language.factory(
    "speech_act_transformer",
    assigns=["doc.spans"],
    default_config={
        "model": {
            "@architectures": "spacy_speechact.ConversationTransformer.v1",
            "name": "answerdotai/ModernBERT-base",
        },
        "spans_key": ACTS_KEY,
        "skip_foreign": True,
        "tracked_threshold": Thresholds.tracked,
        "open_threshold": Thresholds.open,
        "link_threshold": Thresholds.link,
        "scorer": {"@scorers": "spacy_speechact.scorer.v1"},
    },
    default_score_weights=SCORE_WEIGHTS,
)
def make_speech_act_transformer(
    nlp: Language,
    name: str,
    model: Model,
    spans_key: str,
    skip_foreign: bool,
    tracked_threshold: float,
    open_threshold: float,
    link_threshold: float,
    scorer: Callable | None,
) -> TransformerTagger:
    tagger = TransformerTagger(nlp.vocab, model, name, scorer=scorer, spans_key=spans_key)
    tagger.thresholds = Thresholds(tracked_threshold, open_threshold, link_threshold)
    tagger.skip_foreign = skip_foreign
    tagger.bind_pipeline(nlp)
    return tagger
