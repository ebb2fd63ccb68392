"""The `answer_linker` component."""

from collections.abc import Callable, Iterable, Iterator
from itertools import compress
from pathlib import Path
from typing import Any

import safetensors.numpy
from safetensors import SafetensorError
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.util import registry
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer

from ..data.conversation import Conversation
from ..doc import to_conversation
from ..doc.act_store import has_acts
from ..doc.batching import batch_docs
from ..doc.link_store import set_marks
from ..errors import ModelError
from ..linker import model as _architectures  # noqa: F401  (registers them)
from ..linker.candidates import Candidates
from ..linker.decoding import Thresholds, decode_marks
from ..linker.features import extract_features
from ..linker.inputs import TOKEN_ATTRIBUTES, LabelledDoc, build_input, read_labelled_doc
from ..linker.probabilities import ItemProbabilities, read_probabilities
from ..linker.targets import build_targets, compute_loss
from ..metrics.items import ItemScores, has_item_marks
from ..nn.runtime import limit_threads_after_fork
from .targets import ITEMS_KEY

_SCORE_NAMES = {
    "item_link_f": "links",
    "open_question_f": "open_questions",
    "action_item_f": "action_items",
    "waiting_people_f": "waiting_people",
}
_VERSION_1_FILE = "weights.safetensors"

type Predictions = list[tuple[LabelledDoc, list[ItemProbabilities]]]


class AnswerLinker(TrainablePipe):
    """Sets the item marks of labelled sentences, and each item's probability of being open."""

    # Read from the tokens of sentences alone, so that labelling can skip the others.
    lexeme_attributes = TOKEN_ATTRIBUTES

    def __init__(
        self,
        vocab: Vocab,
        model: Model,
        name: str,
        thresholds: Thresholds,
        scorer: Callable | None,
    ) -> None:
        self.vocab = vocab
        self.model = model
        self.name = name
        self.thresholds = thresholds
        self.scorer = scorer
        self.cfg: dict[str, Any] = {}

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in batch_docs(stream, batch_size):
            yield from super().pipe(docs, batch_size=len(docs))

    def predict(self, docs: Iterable[Doc]) -> Predictions:
        self._check_language()
        limit_threads_after_fork()
        labelled_docs = list(map(self._read_doc, docs))
        has_items = [labelled.has_items for labelled in labelled_docs]
        probabilities: Iterator[list[ItemProbabilities]] = iter(())
        if any(has_items):
            batch = Candidates(list(map(build_input, compress(labelled_docs, has_items))))
            outputs = self.model.predict((extract_features(batch), 0.0))
            probabilities = iter(read_probabilities(outputs, batch))
        return [
            (labelled, next(probabilities) if is_selected else [])
            for labelled, is_selected in zip(labelled_docs, has_items, strict=True)
        ]

    def set_annotations(self, docs: Iterable[Doc], scores: Predictions) -> None:
        for labelled, items in scores:
            set_marks(labelled.doc, decode_marks(labelled, items, self.thresholds))

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Learn from a batch. The input acts are the predicted Doc's, or else the reference's."""
        examples = list(examples)
        validate_examples(examples, "AnswerLinker.update")
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        inputs, targets = [], []
        for example in examples:
            gold = to_conversation(example.reference)
            is_marked = _is_marked(example, gold)
            # A conversation with acts alone is no evidence that nothing in it is answered.
            if is_marked or any(s.has_marks for m in gold.messages for s in m.sentences):
                doc = example.predicted if has_acts(example.predicted) else example.reference
                if (labelled := self._read_doc(doc)).has_items:
                    inputs.append(build_input(labelled))
                    targets.append(build_targets(gold, labelled, is_marked=is_marked))
        if inputs:
            batch = Candidates(inputs)
            outputs, backprop = self.model.begin_update((extract_features(batch), drop))
            loss = compute_loss(outputs, batch, targets)
            backprop(loss)
            losses[self.name] += loss.item()
            if sgd:
                self.finish_update(sgd)
        return losses

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        """Keep the model's weights, so that training continues from them."""
        validate_get_examples(get_examples, "AnswerLinker.initialize")

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> AnswerLinker:
        path = Path(path)
        if (path / _VERSION_1_FILE).exists() and not (path / "model").exists():
            return self._migrate_version_1((path / _VERSION_1_FILE).read_bytes())
        return super().from_disk(path, exclude=exclude)

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> AnswerLinker:
        # Version 1 is a safetensors file: an 8-byte length and then a JSON header.
        if bytes_data[4:9] == b"\0\0\0\0{":
            return self._migrate_version_1(bytes_data)
        return super().from_bytes(bytes_data, exclude=exclude)

    def _migrate_version_1(self, data: bytes) -> AnswerLinker:
        """Keep the bundled weights in place of those of version 1, which fit no current model.

        Version 1 ran in a pipeline of any language, so its replacement does too.
        """
        try:
            safetensors.numpy.load(data)["version"]
        except (SafetensorError, KeyError) as error:
            raise ModelError(f"The weights of {self.name} are damaged: {error}") from None
        self.model.attrs["language"] = None
        return self

    def _check_language(self) -> None:
        if self.model.attrs["language"] not in (None, self.vocab.lang):
            raise ModelError(
                f"The bundled answer_linker model is for English, and this pipeline's language is "
                f"{self.vocab.lang!r}. Use an English pipeline, or train "
                "spacy_speechact.Linker.v1 on your own conversations (see docs/linker.md)."
            )

    def _read_doc(self, doc: Doc) -> LabelledDoc:
        if not has_acts(doc):
            raise ModelError(
                f"{self.name} needs speech acts: put it after speech_act in the pipeline."
            )
        return read_labelled_doc(doc)


def score_items(examples: Iterable[Example], **_: Any) -> dict[str, float | None]:
    """Return F1 scores. A score is None if the references lack the marks that it needs."""
    examples = list(examples)
    gold = [to_conversation(example.reference) for example in examples]
    scores = ItemScores()
    for conversation, example in zip(gold, examples, strict=True):
        scores.add_conversation(conversation, to_conversation(example.predicted))
    summary = scores.summarise_links() if scores.counts["links"].gold else {}
    if any(map(_is_marked, examples, gold, strict=True)):
        summary |= scores.summarise_items()
    return {
        key: summary[name]["f"] if name in summary else None for key, name in _SCORE_NAMES.items()
    }


def _is_marked(example: Example, gold: Conversation) -> bool:
    """Return whether a mark that `gold` lacks, other than `answers`, is known to be absent."""
    return bool(example.reference.user_data.get(ITEMS_KEY)) or has_item_marks(gold)


@registry.scorers("spacy_speechact.item_scorer.v1")
def make_item_scorer() -> Callable[..., dict[str, Any]]:
    return score_items


@Language.factory(
    "answer_linker",
    assigns=["doc.spans"],
    requires=["doc.spans"],
    default_config={
        "model": {"@architectures": "spacy_speechact.BundledLinker.v1"},
        "tracked_threshold": Thresholds.tracked,
        "open_threshold": Thresholds.open,
        "link_threshold": Thresholds.link,
        "scorer": {"@scorers": "spacy_speechact.item_scorer.v1"},
    },
    default_score_weights=dict.fromkeys(_SCORE_NAMES, 0.25),
)
def make_answer_linker(
    nlp: Language,
    name: str,
    model: Model,
    tracked_threshold: float,
    open_threshold: float,
    link_threshold: float,
    scorer: Callable | None,
) -> AnswerLinker:
    thresholds = Thresholds(tracked_threshold, open_threshold, link_threshold)
    return AnswerLinker(nlp.vocab, model, name, thresholds, scorer)
