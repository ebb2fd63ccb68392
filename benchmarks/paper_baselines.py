"""The paper's SVM and feed-forward baselines: python benchmarks/paper_baselines.py [CORPUS...].

They read one sentence at a time, as its word vectors side by side or as the vector of a frozen
sentence encoder, which stands in for skip-thought. Their runs join the grid's in its results file.
"""

import argparse
from copy import deepcopy
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import spacy
import torch
from sklearn.linear_model import SGDClassifier
from sklearn.neural_network import MLPClassifier
lazy from transformers import AutoModel, AutoTokenizer

from spacy_speechact.experiments.grid import BASELINES, FOLDS, Grid, Run
from spacy_speechact.experiments.results import ResultStore, make_score_record, round_percent
from spacy_speechact.metrics import Confusion
from spacy_speechact.readers import read
from spacy_speechact.text.normalise import normalise_word

SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
# A sentence's first and last words, so that its final punctuation has a fixed index.
HEAD_WORDS, TAIL_WORDS = 12, 4
TRIALS: dict[str, list[dict[str, float]]] = {
    "svm": [{"alpha": alpha} for alpha in (1e-3, 1e-2, 1e-1, 1.0)],
    "ffn": [
        {"learning_rate_init": rate, "alpha": alpha}
        for rate, alpha in product((0.001, 0.01), (1e-4, 1e-2))
    ],
}
# The paper's 30 epochs, or as many as show the learner this many sentences.
EPOCHS, SENTENCES_SEEN, PATIENCE = 30, 200_000, 8


class Features:
    """A file's labelled sentences as `(sentences, width)`, with their acts."""

    def __init__(self, vectors: Path) -> None:
        self.nlp = spacy.load(vectors)
        self.read_features = cache(self._read_features)

    def _read_features(self, path: Path, vectors: str) -> tuple[np.ndarray, list[str]]:
        labelled = [
            (message.text[sentence.start : sentence.end], sentence.act)
            for conversation in read(path)
            for message in conversation.messages
            for sentence in message.sentences
            if sentence.act
        ]
        texts = [text for text, _ in labelled]
        rows = (
            encode_sentences(texts)
            if vectors == "sentence-encoder"
            else self.concatenate_vectors(texts)
        )
        return rows, [act for _, act in labelled]

    def concatenate_vectors(self, texts: list[str]) -> np.ndarray:
        vectors = self.nlp.vocab.vectors
        # Padding and unknown words take row -1, which is zeros.
        table = np.vstack([vectors.data, np.zeros_like(vectors.data[:1])])
        rows = np.full((len(texts), HEAD_WORDS + TAIL_WORDS), -1)
        for row, doc in zip(rows, self.nlp.tokenizer.pipe(texts), strict=True):
            vector_rows = vectors.find(keys=[normalise_word(t.text) for t in doc if not t.is_space])
            head, tail = vector_rows[:HEAD_WORDS], vector_rows[-TAIL_WORDS:]
            row[: len(head)], row[len(row) - len(tail) :] = head, tail
        return table[rows].reshape(len(texts), -1)


@cache
def load_encoder() -> tuple[Any, Any]:
    return AutoTokenizer.from_pretrained(SENTENCE_ENCODER), AutoModel.from_pretrained(
        SENTENCE_ENCODER
    )


@torch.inference_mode()
def encode_sentences(texts: list[str]) -> np.ndarray:
    """Return the mean of each text's word pieces. Texts of like length share a batch."""
    tokenizer, model = load_encoder()
    rows = np.empty((len(texts), model.config.hidden_size), dtype=np.float32)
    order = np.argsort([len(text) for text in texts])
    for batch in np.array_split(order, len(texts) // 32 + 1):
        subwords = tokenizer(
            [texts[i] for i in batch],
            padding=True,
            truncation=True,
            max_length=64,
            return_tensors="pt",
        )
        mask = subwords["attention_mask"][..., None]
        rows[batch] = (model(**subwords).last_hidden_state * mask).sum(1) / mask.sum(1)
    return rows


class Baselines:
    def __init__(self, grid: Grid, results: ResultStore, corpora: Path, vectors: Path) -> None:
        self.grid, self.results, self.corpora = grid, results, corpora
        self.features = Features(vectors)

    def complete_run(self, run: Run) -> None:
        """Record a run. A word-vector model of the source also gives the Transfer rows."""
        if run in self.results:
            return
        settings = self.tune_settings(run) if run.trial is None else TRIALS[run.model][run.trial]
        learner, epoch = self.fit_learner(run, settings)
        transfers = [
            replace(run, corpus=target, recipe="transfer", labelled=0, fold=fold)
            for target, fold in product(self.grid.targets, FOLDS)
            if run.corpus == self.grid.source and run.vectors == "conversational"
        ]
        for scored_run in [*transfers, run]:
            dev = round_percent(self.score_learner(learner, scored_run, "dev").compute_macro_f1())
            test = (
                make_score_record(self.score_learner(learner, scored_run, "test"))
                if run.trial is None
                else {}
            )
            if scored_run not in self.results:
                self.results.add_run(
                    scored_run, {"settings": settings, "step": epoch, "dev": dev} | test
                )

    def tune_settings(self, run: Run) -> dict[str, float]:
        """Choose as the grid does: four trials on the small targets' first fold, by dev."""
        totals = []
        for trial in range(len(TRIALS[run.model])):
            runs = [replace(run.cell, corpus=name, trial=trial) for name in self.grid.small_targets]
            for scored_run in runs:
                self.complete_run(scored_run)
            totals.append(sum(self.results[scored_run]["dev"] for scored_run in runs))
        return TRIALS[run.model][int(np.argmax(totals))]

    def fit_learner(self, run: Run, settings: dict[str, float]) -> tuple[Any, int]:
        """Return the learner as it was after the epoch that is best on dev."""
        rows, acts = self.read_split(run, "train")
        # An integer seed would repeat the same order in every epoch.
        options = settings | {"random_state": np.random.RandomState(run.seed)}
        learner = SGDClassifier(**options) if run.model == "svm" else MLPClassifier(**options)
        best, best_score, best_epoch = learner, -1.0, 0
        for epoch in range(min(EPOCHS, SENTENCES_SEEN // len(acts) + 1)):
            learner.partial_fit(rows, acts, classes=sorted(set(acts)))
            if (
                score_learner := self.score_learner(learner, run, "dev").compute_macro_f1() or 0.0
            ) > best_score:
                best, best_score, best_epoch = deepcopy(learner), score_learner, epoch
            if epoch - best_epoch >= PATIENCE:
                break
        return best, best_epoch

    def score_learner(self, learner: Any, run: Run, split: str) -> Confusion:
        rows, acts = self.read_split(run, split)
        return Confusion(zip(acts, learner.predict(rows).tolist(), strict=True))

    def read_split(self, run: Run, split: str) -> tuple[np.ndarray, list[str]]:
        return self.features.read_features(
            self.grid.find_split(self.corpora, run, split), run.vectors
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="*", help="by default the targets and the source")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--no-encoder", action="store_true", help="skip the sentence encoder")
    parser.add_argument("--grid", type=Path, default="configs/paper/grid.yml")
    parser.add_argument("--results", type=Path, default="benchmarks/results/paper.jsonl")
    parser.add_argument("--vectors", type=Path, default="training/vectors")
    arguments = parser.parse_args()
    grid = Grid.load(arguments.grid)
    baselines = Baselines(grid, ResultStore(arguments.results), Path("corpus"), arguments.vectors)
    rows = [r for r in BASELINES if not (arguments.no_encoder and r.vectors == "sentence-encoder")]
    corpora = arguments.corpus or [*grid.targets, grid.source]
    for seed, corpus, row in product(range(arguments.seeds), corpora, rows):
        for fold in grid.list_folds(corpus):
            baselines.complete_run(replace(row, corpus=corpus, fold=fold, seed=seed))


if __name__ == "__main__":
    main()
