"""The `speech_act` component."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer

from ..doc import ACTS_KEY, segment_doc
from ..doc.batching import BATCH_TOKENS, batch_docs
from ..errors import ModelError
from ..model.tagger import get_head
from ..model.windows import make_batches, make_windows
from ..nn.conversation_tagger import Supervision
from ..nn.runtime import limit_threads_after_fork
from ..tagset import NO_ACT, Label, TagSet
from .base import Predictions, SentenceTagger
from .foreign_text import get_foreign_count, warn_foreign
from .scorers import SCORE_WEIGHTS, score_speech_acts
from .targets import (
    get_domain,
    get_gold_labels,
    make_second_act_targets,
    make_targets,
    segment_example,
)

# Training retains activations for backpropagation.
_TRAINING_TOKENS = 16_000


class SpeechActTagger(SentenceTagger):
    """Puts each sentence of a conversation in `doc.spans[spans_key]`, labelled by its act."""

    def __init__(
        self,
        vocab: Vocab,
        model: Model,
        name: str = "speech_act",
        *,
        batch_tokens: int = BATCH_TOKENS,
        scorer: Callable | None = score_speech_acts,
        spans_key: str = ACTS_KEY,
    ) -> None:
        super().__init__(vocab, model, name, scorer, spans_key)
        self.batch_tokens = batch_tokens
        # λ of adversarial training (None disables it), and its recent (loss, accuracy).
        self.adversary_weight: float | None = None
        self.domain_log: list[tuple[float, float]] = []
        self._intern_labels()

    @property
    def label_data(self) -> list[list[str | None]]:
        return [list(label) for label in self.tagset.labels]

    @property
    def lexeme_attributes(self) -> tuple[int, ...] | None:
        """The word encoder reads only the text of tokens. For any other encoder this is None."""
        return () if "lexicon" in self.model.layers[0].attrs else None

    def __call__(self, doc: Doc) -> Doc:
        doc = super().__call__(doc)
        warn_foreign(get_foreign_count(doc))
        return doc

    def pipe(
        self, stream: Iterable[Doc], *, batch_size: int = 128, warn: bool = True
    ) -> Iterator[Doc]:
        """With `warn`, log the number of sentences in another language when the stream ends."""
        foreign_count = 0
        try:
            for docs in batch_docs(stream, batch_size, self.batch_tokens):
                for doc in super().pipe(docs, batch_size=len(docs)):
                    foreign_count += get_foreign_count(doc)
                    yield doc
        finally:
            warn_foreign(foreign_count if warn else 0)

    def predict(self, docs: Iterable[Doc]) -> Predictions:
        self._require_labels()
        limit_threads_after_fork()
        conversations = [segment_doc(doc, split_tokens=True) for doc in docs]
        windows = (window for segmented in conversations for window in make_windows(segmented))
        marginals, paths, second_acts = [np.empty((0, len(self.model.attrs["labels"])))], [], []
        for batch in make_batches(windows, self.batch_tokens):
            prediction = self.model.predict(batch)
            keep_mask = np.zeros(len(prediction.marginals), dtype=bool)
            first = 0
            for window in batch.windows:
                keep_mask[first + window.keep.start : first + window.keep.stop] = True
                first += window.stop - window.start
            marginals.append(prediction.marginals[keep_mask])
            if prediction.path is not None:
                paths.append(prediction.path[keep_mask])
            if prediction.second_acts is not None:
                second_acts.append(prediction.second_acts[keep_mask])
        return Predictions(
            conversations,
            np.concatenate(marginals),
            np.concatenate(paths) if paths else None,
            np.concatenate(second_acts) if second_acts else None,
        )

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Learn from a batch. The act loss is the mean over its labelled sentences."""
        self._require_labels()
        examples = list(examples)
        validate_examples(examples, "SpeechActTagger.update")
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        conversations = [segment_example(example, self.spans_key) for example in examples]
        sentence_counts = [len(segmented) for segmented in conversations]
        if not any(sentence_counts):
            return losses
        tagset = self.tagset
        pairs = list(zip(examples, conversations, strict=True))
        targets = np.concatenate([make_targets(*pair, tagset) for pair in pairs])
        second_acts = np.concatenate([make_second_act_targets(*pair, tagset) for pair in pairs])
        is_labelled = (targets != 1).any(1)
        domains = self._get_domain_supervision(examples, sentence_counts, is_labelled)
        labelled_count = max(int(is_labelled.sum()), 1)
        windows = (
            window for segmented in conversations for window in make_windows(segmented, margin=0)
        )
        totals = np.zeros(3)
        rows = slice(0, 0)
        for batch in make_batches(windows, min(self.batch_tokens, _TRAINING_TOKENS)):
            rows = slice(rows.stop, rows.stop + int(batch.lengths.sum()))
            batch.supervision = Supervision(
                targets[rows], drop, *(array[rows] for array in domains)
            )._replace(second_acts=second_acts[rows])
            batch_losses, backprop = self.model.begin_update(batch)
            backprop([1 / labelled_count, self.adversary_weight or 0.0, 0.0])
            totals += batch_losses
        losses[self.name] += float(totals[0]) / labelled_count
        if domains:
            loss, accuracy = (totals[1:] / domains[1].sum()).tolist()
            self.domain_log.append((loss, accuracy))
        if sgd:
            self.finish_update(sgd)
        return losses

    def _get_domain_supervision(
        self, examples: list[Example], sentence_counts: list[int], is_labelled: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        """Return each sentence's domain, and weights that balance the domains.

        As in Algorithm 1 of the paper, a domain's weights sum to 1 / the labelled domains' count.
        """
        if self.adversary_weight is None:
            return ()
        domains = np.repeat([get_domain(example) for example in examples], sentence_counts)
        counts = np.bincount(domains)
        if np.count_nonzero(counts) < 2:
            raise ModelError(
                "Adversarial training needs source and target conversations in every batch. "
                "Give the target corpus `domain = 1`, use the batcher "
                "spacy_speechact.domain_batcher.v1, and keep `accumulate_gradient = 1`."
            )
        get_head(self.model).add_discriminator(len(counts))
        labelled_domain_count = max(len(np.unique(domains[is_labelled])), 1)
        return domains, (1 / (counts[domains] * labelled_domain_count)).astype(np.float32)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: Sequence[str | Sequence[str | None]] | None = None,
        start_from: str | Path | None = None,
    ) -> None:
        """Prepare for training on the examples. Weights that are already trained are kept.

        labels: acts, or [act, fine act] pairs; by default those of the examples.
        start_from: the directory of a trained pipeline of the same architecture, to fine-tune.
        """
        validate_get_examples(get_examples, "SpeechActTagger.initialize")
        if start_from is not None:
            self.model.from_disk(Path(start_from) / self.name / "model")
        conversations = [
            segmented
            for example in get_examples()
            if len(segmented := segment_example(example, self.spans_key))
        ]
        gold_labels = {label for segmented in conversations for label in get_gold_labels(segmented)}
        tagset = self.tagset
        if labels:
            parsed = (Label(item) if isinstance(item, str) else Label(*item) for item in labels)
            tagset = TagSet(tuple(parsed))
        elif not all(tagset.find_matching(label) for label in gold_labels - {NO_ACT}):
            tagset = TagSet.from_gold(gold_labels)
        if conversations and (gold_labels or labels) and tagset.acts:
            self.model.initialize(X=conversations, Y=tagset)
        self._require_labels()
        self._intern_labels()

    def _require_labels(self) -> None:
        if not self.model.attrs["labels"]:
            raise ModelError(
                f"The model of the component {self.name!r} is not trained. For the bundled "
                'English model, call nlp.add_pipe("speech_act") with no `model` in its config. '
                "To train this one, call nlp.initialize(lambda: examples) with examples whose "
                f'reference has labelled spans in spans["{self.spans_key}"], then nlp.update.'
            )


@Language.factory(
    "speech_act",
    assigns=["doc.spans"],
    default_config={
        "model": {"@architectures": "spacy_speechact.Bundled.v1"},
        "batch_tokens": BATCH_TOKENS,
        "spans_key": ACTS_KEY,
        "skip_foreign": True,
        "scorer": {"@scorers": "spacy_speechact.scorer.v1"},
    },
    default_score_weights=SCORE_WEIGHTS,
)
def make_speech_act(
    nlp: Language,
    name: str,
    model: Model,
    batch_tokens: int,
    spans_key: str,
    skip_foreign: bool,
    scorer: Callable | None,
) -> SpeechActTagger:
    if model.attrs["language"] not in (None, nlp.lang):
        raise ModelError(
            f"The bundled speech_act model is for English, and this pipeline's language is "
            f"{nlp.lang!r}. Use an English pipeline, or train a model on your own labelled "
            "conversations: spacy train configs/default.cfg (see docs/training.md)."
        )
    tagger = SpeechActTagger(
        nlp.vocab, model, name, batch_tokens=batch_tokens, scorer=scorer, spans_key=spans_key
    )
    tagger.skip_foreign = skip_foreign
    tagger.bind_pipeline(nlp)
    return tagger
