"""iLISTEN by five-fold cross-validation on its training dialogues, after the `ilisten` workflow.

python benchmarks/ilisten.py svm training/ilisten-kernel/model-best [--grid | --test]
python benchmarks/ilisten.py hybrid [--no-kernel] [--test]
"""

from collections.abc import Iterator, Sequence
from itertools import compress, islice, product
from pathlib import Path
from typing import Any, get_args

import numpy as np
import spacy
import typer
from spacy.language import Language
from spacy.training import Example
from spacy.training.loop import create_train_batches
from spacy.util import fix_random_seed, load_config, load_model_from_config, registry

from spacy_speechact import make_doc, read
from spacy_speechact.doc import SegmentedDoc, segment_doc
from spacy_speechact.kernels.kernel_sum import KernelSum, ReferenceSet, Sample
from spacy_speechact.kernels.markov_svm import fit_markov_svm
from spacy_speechact.kernels.sentence_kernels import SentenceRef, TreeKernel
from spacy_speechact.kernels.trees import TreeForm
from spacy_speechact.metrics import Confusion
from spacy_speechact.pipeline.speech_act_kernel import SVMConfig, build_label_mask, parse_examples
from spacy_speechact.training.corpus import create_corpus
from spacy_speechact.training.loop import train_component

TRAIN, TEST = Path("corpus/ilisten/train.jsonl"), Path("corpus/ilisten/test.jsonl")
FOLDS = SEEDS = 5

app = typer.Typer(help=__doc__, add_completion=False, pretty_exceptions_enable=False)


class CrossValidation:
    """A kernel's values, computed once for each fold with statistics of its training part only."""

    def __init__(
        self,
        nlp: Language,
        kernel: KernelSum,
        samples: Sequence[Sample],
        gold: list[np.ndarray],
        held_out: list[range],
    ) -> None:
        self.kernel, self.gold, self.held_out = kernel, gold, held_out
        self.dialogues = np.repeat(np.arange(len(gold)), list(map(len, gold)))
        self.factors = []
        for fold in held_out:
            training = list(compress(samples, ~np.isin(self.dialogues, fold)))
            self.factors.append(ReferenceSet(kernel, training, nlp.vocab).compare_factors(samples))

    def print_scores(self, name: str, settings: SVMConfig, parts: set[str] | None = None) -> None:
        """Print the pooled scores, keeping only the terms that are made of `parts`."""
        terms = [
            (factors, weight)
            for factors, weight in self.kernel.terms
            if parts is None or {factor.part for factor in factors} <= parts
        ]
        confusion, losses = Confusion(), []
        for fold, values in zip(self.held_out, self.factors, strict=True):
            products = [np.prod([values[factor] for factor in factors], 0) for factors, _ in terms]
            gram = np.average(products, axis=0, weights=[weight for _, weight in terms])
            svm = fit_markov_svm(
                gram[~np.isin(self.dialogues, fold)],
                [gold for index, gold in enumerate(self.gold) if index not in fold],
                history=settings.history,
                transition_weight=settings.transition_weight,
                cost=settings.cost,
                balanced=settings.balanced,
            )
            for index in fold:
                emissions = gram[self.dialogues == index] @ svm.weights
                path, marginals = svm.decode(emissions, settings.temperature)
                gold_labels = self.gold[index].argmax(1)
                confusion.update(zip(map(str, gold_labels), map(str, path), strict=True))
                losses += list(-np.log(marginals[self.gold[index]]))
        micro, macro = 100 * np.array([confusion.compute_accuracy(), confusion.compute_macro_f1()])
        print(f"{name:48} {micro:5.1f} {macro:5.1f} {np.mean(losses):6.3f}", flush=True)


@app.command()
def svm(model: Path, grid: bool = False, test: bool = False) -> None:
    """Show what the tree kernel and the history add, and with --grid the other settings."""
    if grid and test:
        raise typer.BadParameter("settings are chosen without the test set", param_hint="--grid")
    nlp = spacy.load(model)
    pipe: Any = nlp.get_pipe("speech_act_kernel")
    kernel, settings = pipe.model.attrs["kernel"], pipe.settings

    def parse_dialogues(path: Path) -> list[SegmentedDoc]:
        docs = (make_doc(nlp, dialogue, keep_acts=True) for dialogue in read(path))
        return list(map(segment_doc, nlp.pipe(docs, disable=[pipe.name])))

    def list_sentences(dialogues: list[SegmentedDoc]) -> list[SentenceRef]:
        return [
            (segmented, row) for segmented in dialogues for row in pipe.select_sentences(segmented)
        ]

    training, test_dialogues = parse_dialogues(TRAIN), parse_dialogues(TEST) if test else []
    gold = [
        build_label_mask(
            [segmented.provided[row].label for row in pipe.select_sentences(segmented)], pipe.tagset
        )
        for segmented in training + test_dialogues
    ]
    held_out = [range(fold, len(training), FOLDS) for fold in range(FOLDS)]
    held_out = [range(len(training), len(gold))] if test else held_out
    # The model holds every training turn's features, so no encoder has to read those again.
    samples = pipe.model.attrs["samples"] + kernel.extract_features(list_sentences(test_dialogues))
    folds = CrossValidation(nlp, kernel, samples, gold, held_out)
    print(f"{'':48} micro macro log-loss")
    choices = {"all": None, "no tree": set(kernel.parts) - {"tree"}, "tree alone": {"tree"}}
    for (name, parts), history in product(choices.items(), (0, 1, 2)):
        folds.print_scores(f"{name}, m = {history}", settings._replace(history=history), parts)
    if not grid:
        return
    for cost, balanced, weight in product((1.0, 3.0, 10.0), (False, True), (0.03, 0.1, 0.3)):
        candidate = settings._replace(cost=cost, balanced=balanced, transition_weight=weight)
        folds.print_scores(
            f"cost {cost}, balanced {balanced}, transition weight {weight}", candidate
        )
    for temperature in (1.0, 0.6, 0.4, 0.3, 0.2):
        folds.print_scores(f"temperature {temperature}", settings._replace(temperature=temperature))
    for form, smoothed in product(get_args(TreeForm), (False, True)):
        single_kernel = KernelSum({"tree": TreeKernel(form, smoothed)})
        name = f"{'SPTK' if smoothed else 'PTK'} alone on {form}"
        samples = single_kernel.extract_features(list_sentences(training))
        CrossValidation(nlp, single_kernel, samples, gold, held_out).print_scores(name, settings)


@app.command()
def hybrid(
    config: Path = Path("configs/ilisten/hybrid.cfg"), kernel: bool = True, test: bool = False
) -> None:
    """Train the network five times: a seed for each fold, or with --test on every dialogue."""
    settings = load_config(config)
    model = settings["components"]["speech_act"]["model"]
    model["encoder"] = model["encoder"] if kernel else model["encoder"]["beside"]
    nlp = load_model_from_config(settings, auto_fill=True)
    nlp.vocab.vectors = spacy.load(settings["paths"]["parser"]).vocab.vectors
    chunks = list(registry.resolve(nlp.config.interpolate()["corpora"])["train"](nlp))
    whole = list(parse_examples(nlp, create_corpus(TEST if test else TRAIN)(nlp)))
    scores = []
    for seed in range(SEEDS):
        held_out = whole if test else whole[seed::FOLDS]
        names = set(map(_get_dialogue_id, held_out))
        training = [chunk for chunk in chunks if _get_dialogue_id(chunk) not in names]
        scores.append(list(_train_and_score(nlp, training, held_out, seed)))
        print("seed {}: micro {:.1f}, macro {:.1f}".format(seed, *scores[-1]), flush=True)
    means, spreads = np.mean(scores, axis=0), np.std(scores, axis=0, ddof=1)
    print(f"micro {means[0]:.1f} ± {spreads[0]:.1f}, macro {means[1]:.1f} ± {spreads[1]:.1f}")


def _get_dialogue_id(example: Example) -> Any:
    segmented: SegmentedDoc = segment_doc(example.predicted)
    return segmented.stored.conversation.id


def _train_and_score(
    nlp: Language, examples: list[Example], held_out: list[Example], seed: int
) -> Iterator[float]:
    """Yield the last step's micro-F1 and macro-F1, on examples that are already parsed."""
    fix_random_seed(seed)
    config = nlp.config.interpolate()
    training = registry.resolve(config["training"])
    model = config["components"]["speech_act"]["model"]
    tagger: Any = nlp.create_pipe("speech_act", config={"model": model})
    tagger.initialize(lambda: examples)
    batches = create_train_batches(nlp, lambda _: examples, training["batcher"], 0)
    steps = (batch for _, batch in islice(batches, training["max_steps"]))
    train_component(tagger, steps, training["optimizer"], dropout=training["dropout"])
    scores = tagger.score([Example(tagger(example.x.copy()), example.y) for example in held_out])
    yield from (100 * scores["speech_act_accuracy"], 100 * scores["speech_act_macro_f"])


if __name__ == "__main__":
    app()
