"""The `speech_act_kernel` component: a Markovian SVM over kernels between sentences."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example, validate_get_examples
from spacy.vocab import Vocab
from thinc.api import Model

from ..doc import SegmentedDoc, segment_doc
from ..errors import ModelError
from ..kernels.kernel_sum import KernelSum
from ..kernels.markov_svm import MarkovSVM, find_histories, fit_markov_svm
from ..model.kernel_projection import build_projection, store_sentences
from ..tagset import Label, TagSet
from .base import Predictions, SentenceTagger
from .scorers import SCORE_WEIGHTS
from .targets import segment_example

# The Gram matrix of this many takes 800 MB, and both it and the time to label grow with more.
MAX_TRAINING_SENTENCES = 10_000
_BATCH_DOCS = 64


class SVMConfig(NamedTuple):
    """See docs/kernels.md."""

    history: int
    transition_weight: float
    cost: float
    balanced: bool
    temperature: float
    context_authors: Sequence[str]


class KernelTagger(SentenceTagger):
    """Labels sentences as `speech_act` does. It is fitted in `initialize`, not `update`."""

    def __init__(
        self, vocab: Vocab, model: Model, name: str, settings: SVMConfig, scorer: Callable | None
    ) -> None:
        super().__init__(vocab, model, name, scorer)
        self.settings = settings

    @property
    def is_trainable(self) -> bool:
        return False

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = _BATCH_DOCS) -> Iterator[Doc]:
        return super().pipe(stream, batch_size=min(batch_size, _BATCH_DOCS))

    def predict(self, docs: Iterable[Doc]) -> Predictions:
        if not self.labels:
            raise ModelError(
                f"The component {self.name!r} is not trained, and none comes with the package. "
                "Train it on labelled conversations with configs/kernel.cfg (see docs/kernels.md)."
            )
        chains = [
            (segmented, self.select_sentences(segmented)) for segmented in map(segment_doc, docs)
        ]
        emissions = self.model.predict(
            [(segmented, row) for segmented, rows in chains for row in rows]
        )
        svm = MarkovSVM(self.model.attrs["weights"], self.model.attrs["transitions"])
        offsets = np.cumsum([len(rows) for _, rows in chains], dtype=int)
        decoded = [
            svm.decode(block, self.settings.temperature)
            for block in np.split(emissions, offsets[:-1])
        ]
        path, marginals = map(np.concatenate, zip(*decoded, strict=True))
        return Predictions([_select_segments(*chain) for chain in chains], marginals, path)

    def select_sentences(self, segmented: SegmentedDoc) -> list[int]:
        """Return the indices of the sentences to label. The others are only context."""
        context = {author.casefold() for author in self.settings.context_authors}
        messages = segmented.stored.conversation.messages
        authors = (messages[index].author for index in segmented.message_indices)
        return [
            row
            for row, author in enumerate(authors)
            if author is None or str(author).casefold() not in context
        ]

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        """Fit the SVM, after the components before this one have parsed the examples."""
        validate_get_examples(get_examples, "KernelTagger.initialize")
        examples = list(self._limit_sentence_count(get_examples()))
        parsed = parse_examples(nlp, examples) if nlp else examples
        self.fit([segment_example(example) for example in parsed])

    def fit(self, conversations: list[SegmentedDoc]) -> None:
        """Learn from parsed conversations whose sentences carry their gold labels."""
        chains = [(segmented, self.select_sentences(segmented)) for segmented in conversations]
        gold = [[_get_gold_label(segmented, row) for row in rows] for segmented, rows in chains]
        tagset = TagSet.from_gold(label for labels in gold for label in labels if label)
        if len(tagset.labels) < 2:
            raise ModelError(
                f"The component {self.name!r} learns in nlp.initialize(lambda: examples), and "
                "the examples must have sentences of at least two acts."
            )
        label_mask = [build_label_mask(labels, tagset) for labels in gold]
        find_histories(label_mask[0], self.settings.history)  # Too long a history fails at once.
        self.model.initialize(X=conversations)
        sentences = [
            (segmented, row)
            for segmented, rows in chains
            for row in rows
            if _get_gold_label(segmented, row)
        ]
        svm = fit_markov_svm(
            store_sentences(self.model, sentences),
            label_mask,
            history=self.settings.history,
            transition_weight=self.settings.transition_weight,
            cost=self.settings.cost,
            balanced=self.settings.balanced,
        )
        self.model.attrs.update(svm._asdict(), labels=[list(label) for label in tagset.labels])

    def update(
        self, examples: Iterable[Example], *, losses: dict[str, float] | None = None, **_: Any
    ) -> dict[str, float]:
        return {} if losses is None else losses

    def _limit_sentence_count(self, examples: Iterable[Example]) -> Iterator[Example]:
        count = 0
        for example in examples:
            segmented = segment_example(example)
            count += sum(
                _get_gold_label(segmented, row) is not None
                for row in self.select_sentences(segmented)
            )
            if count > MAX_TRAINING_SENTENCES:
                raise ModelError(
                    f"The kernel model trains on at most {MAX_TRAINING_SENTENCES:,} labelled "
                    "sentences, since its cost grows with their square. With this many, train "
                    "the neural model: spacy train configs/default.cfg (see docs/training.md)."
                )
            yield example


def parse_examples(nlp: Language, examples: Iterable[Example]) -> Iterator[Example]:
    """Run the components before the tagger, frozen or not, on the Docs that lack a parse."""
    earlier = list(takewhile(lambda pair: not isinstance(pair[1], SentenceTagger), nlp.components))
    for example in examples:
        doc = segment_example(example).doc
        if not doc.has_annotation("DEP"):
            doc = doc.copy()
            for _, component in earlier:
                doc = component(doc)
        yield Example(doc, example.reference)


def build_label_mask(gold: Sequence[Label | None], tagset: TagSet) -> np.ndarray:
    """Return `(sentences, labels)`, true for the labels that agree with the gold one."""
    label_mask = np.zeros((len(gold), len(tagset.labels)), dtype=bool)
    for row, label in enumerate(gold):
        if label:
            label_mask[row, tagset.find_matching(label)] = True
    return label_mask


def _get_gold_label(segmented: SegmentedDoc, row: int) -> Label | None:
    provided = segmented.provided[row]
    return provided.label if provided else None


def _select_segments(segmented: SegmentedDoc, rows: list[int]) -> SegmentedDoc:
    names = ("starts", "ends", "message_indices", "provided")
    columns: Any = {name: [getattr(segmented, name)[row] for row in rows] for name in names}
    return replace(segmented, **columns)


@Language.factory(
    "speech_act_kernel",
    assigns=["doc.spans"],
    default_config={
        "kernel": {"@misc": "spacy_speechact.KernelSum.v1"},
        "history": 1,
        "transition_weight": 0.1,
        "cost": 3.0,
        "balanced": False,
        "temperature": 1.0,
        "context_authors": [],
        "scorer": {"@scorers": "spacy_speechact.scorer.v1"},
    },
    default_score_weights=SCORE_WEIGHTS,
)
def make_speech_act_kernel(
    nlp: Language,
    name: str,
    kernel: KernelSum,
    history: int,
    transition_weight: float,
    cost: float,
    balanced: bool,
    temperature: float,
    context_authors: list[str],
    scorer: Callable | None,
) -> KernelTagger:
    if min(history, transition_weight) < 0 or min(cost, temperature) <= 0:
        raise ModelError(
            "`history` and `transition_weight` must be 0 or more, and `cost` and `temperature` "
            f"above 0, got {history=}, {transition_weight=}, {cost=}, {temperature=}."
        )
    model = build_projection(kernel)
    model.attrs.update(labels=[], transitions=None)
    settings = SVMConfig(history, transition_weight, cost, balanced, temperature, context_authors)
    tagger = KernelTagger(nlp.vocab, model, name, settings, scorer)
    tagger.bind_pipeline(nlp)
    return tagger
