"""The steps of `spacy train`, for many runs in one process.

Vectors and corpora are read once, no Doc is copied, and the best weights stay in memory.
"""

import json
from collections.abc import Callable, Iterable
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import spacy
from spacy.language import Language
from spacy.schemas import ConfigSchemaTraining
from spacy.training import Example
from spacy.training.loop import create_train_batches
from spacy.util import load_config, load_model_from_config, registry
from thinc.api import fix_random_seed

from ..doc import get_sentences
from ..metrics import Confusion, Scores
from ..pipeline.base import get_tagger
from ..training.loop import train_component
from .grid import Overrides

COMPONENT = "speech_act"


class TrainingResult(NamedTuple):
    """A pipeline with the weights of the chosen step, and their macro-F1 on dev."""

    nlp: Language
    step: int
    dev: float


class Trainer:
    def __init__(self) -> None:
        self._load_vocab = cache(lambda vectors: spacy.load(vectors).vocab)
        self._examples: dict[tuple[int, str], list[Example]] = {}

    def initialize_pipeline(self, config_path: Path, overrides: Overrides) -> Language:
        config = load_config(config_path, overrides)
        vocab = self._load_vocab(config["paths"]["vectors"])
        nlp = load_model_from_config(config, vocab=vocab, auto_fill=True)
        filled = nlp.config.interpolate()
        examples = self._read_examples(nlp, filled["corpora"]["train"])
        fix_random_seed(filled["training"]["seed"])
        pipe: Any = nlp.get_pipe(COMPONENT)
        pipe.initialize(lambda: examples, **filled["initialize"]["components"][COMPONENT])
        return nlp

    def train_pipeline(self, nlp: Language, *, select: bool = True) -> TrainingResult:
        """Keep the weights that score best on dev, or without `select` the last ones."""
        config = nlp.config.interpolate()
        examples = self._read_examples(nlp, config["corpora"]["train"])
        fix_random_seed(config["training"]["seed"])
        training = registry.resolve(config["training"], schema=ConfigSchemaTraining)
        batches = create_train_batches(nlp, lambda _: examples, training["batcher"], 0)
        # spaCy runs steps 0 to `max_steps` inclusive.
        batches = islice(batches, training["max_steps"] + 1 if training["max_steps"] else None)
        callback = training["before_update"]

        def evaluate() -> float:
            return self.score_pipeline(nlp).compute_macro_f1() or 0.0

        step, dev = train_component(
            get_tagger(nlp),
            # spaCy sorts each batch, and the order determines the dropout masks.
            (sorted(batch, key=len) for _, batch in batches),
            training["optimizer"],
            dropout=training["dropout"],
            before_update=callback and (lambda step: callback(nlp, {"step": step})),
            evaluate=evaluate if select else None,
            eval_frequency=training["eval_frequency"],
            patience=training["patience"],
        )
        return TrainingResult(nlp, step, evaluate() if dev is None else dev)

    def score_pipeline(self, nlp: Language, path: Path | None = None) -> Confusion:
        """Score the dev corpus, or another file read in the same way."""
        block = nlp.config.interpolate()["corpora"]["dev"]
        examples = self._read_examples(nlp, block if path is None else block | {"path": str(path)})
        docs = get_tagger(nlp).pipe(example.predicted for example in examples)
        scores = Scores()
        for example, doc in zip(examples, docs, strict=True):
            scores.add(get_sentences(example.reference), get_sentences(doc))
        return scores.get_act_confusion()

    def _read_examples(self, nlp: Language, block: dict[str, Any]) -> list[Example]:
        if "*" in block:
            return [
                example
                for part in block["*"].values()
                for example in self._read_examples(nlp, part)
            ]
        if block.get("labelled", 1) == 1:
            # The seed only chooses which labels to hide.
            block = block | {"seed": 0}
        key = id(nlp.vocab), json.dumps(block, sort_keys=True)
        if key not in self._examples:
            reader: Callable[[Language], Iterable[Example]]
            reader = registry.resolve({"reader": block})["reader"]
            self._examples[key] = list(reader(nlp))
        return self._examples[key]
