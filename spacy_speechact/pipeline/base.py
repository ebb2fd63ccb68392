"""What the neural and the kernel components share."""

import weakref
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model

from ..doc import ACTS_KEY, SegmentedDoc, make_doc
from ..doc.boundaries import add_boundaries
from ..doc.conversation_store import get_stored_conversation, is_from_string
from ..doc.extensions import register_extensions
from ..doc.lexeme_getters import replace_lexeme_getters
from ..doc.tokenization import bound_tokenizer_cost
from ..errors import ModelError
from ..model.tagger import get_tagset
from ..tagset import NONE, TagSet
from .annotate import annotate_docs


class Predictions(NamedTuple):
    """The arrays have a row for each sentence of all the conversations.

    marginals: `(sentences, labels)`. path: `(sentences,)`.
    second_act_probabilities: `(sentences, labels + 1)`; the last column is "no second act".
    """

    conversations: list[SegmentedDoc]
    marginals: np.ndarray
    path: np.ndarray | None
    second_act_probabilities: np.ndarray | None = None


class _PipelineReference(weakref.ref[Language]):
    """A weak reference that can be pickled with its pipeline."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _make_reference, (self(),)


def _make_reference(nlp: Language | None) -> _PipelineReference | None:
    return _PipelineReference(nlp) if nlp else None


class SentenceTagger(TrainablePipe):
    """A component whose model knows its labels, and whose `predict` returns Predictions."""

    # Whether the component sets the item marks too, in place of an answer_linker.
    predicts_items = False

    def __init__(
        self,
        vocab: Vocab,
        model: Model,
        name: str,
        scorer: Callable | None,
        spans_key: str = ACTS_KEY,
    ) -> None:
        self.vocab = vocab
        self.model = model
        self.name = name
        self.scorer = scorer
        self.spans_key = spans_key
        self.skip_foreign = True
        self.cfg: dict[str, Any] = {}
        self._pipeline: _PipelineReference | None = None

    def bind_pipeline(self, nlp: Language) -> None:
        """Prepare the pipeline that a factory makes this component for, and refer to it."""
        self._pipeline = _make_reference(nlp)
        bound_tokenizer_cost(nlp.tokenizer)
        replace_lexeme_getters(nlp.vocab)
        register_extensions(warn=True)

    def get_pipeline(self) -> Language | None:
        return self._pipeline() if self._pipeline else None

    @property
    def tagset(self) -> TagSet:
        return get_tagset(self.model)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.tagset.acts

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        super().from_bytes(bytes_data, exclude=exclude)
        self._restore_pipeline()
        return self

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        super().from_disk(Path(path), exclude=exclude)
        self._restore_pipeline()
        return self

    def _restore_pipeline(self) -> None:
        """Loading a pipeline replaces its strings and its tokenizer's rules."""
        self._intern_labels()
        if nlp := self.get_pipeline():
            bound_tokenizer_cost(nlp.tokenizer)

    def _intern_labels(self) -> None:
        # A string that is first added inside a memory zone is freed with it.
        for name in (*self.labels, NONE):
            self.vocab.strings.add(name)

    def set_annotations(self, docs: Iterable[Doc], scores: Predictions) -> None:
        annotate_docs(
            scores.conversations,
            self.tagset,
            scores.marginals,
            scores.path,
            scores.second_act_probabilities,
            second_act_threshold=self.model.attrs.get("second_act_threshold", 0.5),
            spans_key=self.spans_key,
            skip_foreign=self.skip_foreign and self.model.attrs.get("language") == "en",
        )
        if self._should_add_boundaries():
            for segmented in scores.conversations:
                add_boundaries(segmented.doc, segmented.stored, segmented.starts, segmented.ends)

    def _should_add_boundaries(self) -> bool:
        """Boundaries would constrain a parser, senter or sentencizer that runs later."""
        nlp = self.get_pipeline()
        return nlp is not None and not any(
            {"token.is_sent_start", "doc.sents"}.intersection(nlp.get_pipe_meta(name).assigns)
            for name in nlp.pipe_names
        )

    def score(self, examples: Iterable[Example], **options: Any) -> dict[str, Any]:
        """`spacy evaluate` predicts from plain text, so predict again with the messages."""
        examples = list(examples)
        if nlp := self.get_pipeline():
            plain = [
                example
                for example in examples
                if is_from_string(example.predicted) and not is_from_string(example.reference)
            ]
            conversations = (get_stored_conversation(e.reference).conversation for e in plain)
            docs = nlp.pipe(make_doc(nlp, conversation) for conversation in conversations)
            for example, doc in zip(plain, docs, strict=True):
                example.predicted = doc
        return super().score(examples, tagset=self.tagset, spans_key=self.spans_key, **options)


def find_taggers(nlp: Language) -> list[SentenceTagger]:
    """Return the enabled components that label speech acts."""
    return [pipe for _, pipe in nlp.pipeline if isinstance(pipe, SentenceTagger)]


def get_tagger(nlp: Language) -> SentenceTagger:
    """Return the last enabled component that labels speech acts."""
    if taggers := find_taggers(nlp):
        return taggers[-1]
    raise ModelError(f"the pipeline has no speech_act component, only {nlp.pipe_names}")
