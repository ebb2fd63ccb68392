"""Train the bundled network on the output of build_corpus.py and write_soft_labels.py.

python scripts/distil.py configs/bundled.cfg START corpus/bundled training/bundled

START is the model file of a trained tagger.
"""

import json
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import batched
from pathlib import Path
from statistics import fmean
from typing import Any

import spacy
import torch
import typer
from spacy.language import Language
from spacy.util import fix_random_seed, load_config, load_model_from_config
from thinc.api import Model

from spacy_speechact import FINE_ACTS, read
from spacy_speechact.doc import segment_doc
from spacy_speechact.evaluation.pipeline_scores import score_acts
from spacy_speechact.model.tagger import build_tagger
from spacy_speechact.model.torch_wrapper import get_module
from spacy_speechact.model.word_encoder import add_words, build_word_encoder
from spacy_speechact.nn.sentence_encoder import UNKNOWN_ROW
from spacy_speechact.tagset import Label, TagSet
from spacy_speechact.training.distillation import (
    DistillationConfig,
    EncodedCorpus,
    distil_tagger,
    encode_corpus,
)

type Weights = dict[str, torch.Tensor]


def encode_file(path: Path) -> EncodedCorpus:
    return encode_corpus(spacy.blank("en"), read(path), has_second_acts=path.parent.name == "items")


def encode_files(paths: list[Path], jobs: int) -> dict[Path, EncodedCorpus]:
    paths = [path for path in paths if path.stat().st_size]
    with ProcessPoolExecutor(jobs) as executor:
        return dict(zip(paths, executor.map(encode_file, paths), strict=True))


def compute_weights(corpora: dict[Path, EncodedCorpus], shares: dict[str, float]) -> list[float]:
    """Give each kind of writing its share, divided among its sources by the root of their size."""
    sizes: Counter[str] = Counter()
    for path, corpus in corpora.items():
        sizes[path.stem] += len(corpus.targets)
    kinds = {source: source.partition("-")[0] for source in sizes}
    totals = {kind: sum(sizes[s] ** 0.5 for s in sizes if kinds[s] == kind) for kind in shares}
    return [
        shares[kind] / totals[kind] * len(corpus.targets) / sizes[path.stem] ** 0.5
        for path, corpus in corpora.items()
        for kind in [kinds[path.stem]]
    ]


def select_words(corpora: dict[Path, EncodedCorpus], attrs: dict[str, Any]) -> list[str]:
    """A source's files overlap, so a word's count there is that of the file that uses it most."""
    by_source: dict[str, Counter[str]] = {}
    for path, corpus in corpora.items():
        by_source[path.stem] = by_source.get(path.stem, Counter()) | corpus.word_counts
    counts = sum(by_source.values(), Counter())
    words = [w for w, count in counts.items() if count >= attrs["min_threads"] and w.strip()]
    return sorted(words, key=lambda word: (-counts[word], word))[: attrs["max_words"]]


def prune_sentence_lstm(encoder: Weights, head: Weights, width: int) -> None:
    """Keep the `width` units of each direction that the conversation bi-LSTM weighs most."""
    context_names = [f"context.directions.{direction}.weight_ih_l0" for direction in (0, 1)]
    norms = torch.cat([head[name] for name in context_names]).norm(dim=0)
    old_width = encoder["layers.0.directions.0.weight_hh_l0"].shape[1]
    columns = []
    for direction, direction_norms in enumerate(norms.split(old_width)[:2]):
        units = direction_norms.topk(width).indices.sort().values
        gate_rows = (old_width * torch.arange(4)[:, None] + units).flatten()
        for name in [name for name in encoder if f".directions.{direction}." in name]:
            rows = encoder[name][gate_rows]
            encoder[name] = rows[:, units] if "weight_hh" in name else rows
        columns.append(direction * old_width + units)
    columns.append(torch.arange(2 * old_width, len(norms)))
    for name in context_names:
        head[name] = head[name][:, torch.cat(columns)]


def copy_weights(path: Path, model: Model) -> None:
    """Start from a saved tagger, whose vocabulary may differ and whose LSTM may be wider."""
    source = build_tagger(build_word_encoder()).from_disk(path)
    encoder, head = (get_module(layer).state_dict() for layer in source.layers)
    prune_sentence_lstm(encoder, head, model.layers[0].attrs["network"]["hidden_width"])
    source_lexicon, lexicon = (tagger.layers[0].attrs["lexicon"] for tagger in (source, model))
    word_rows = [source_lexicon.words.get(word, UNKNOWN_ROW) for word in lexicon.words]
    encoder["table"] = encoder["table"][[*range(1 + lexicon.affix_rows), *word_rows]]
    for layer, weights in zip(model.layers, (encoder, head), strict=True):
        get_module(layer).load_state_dict(weights, strict=False)


def train_student(config: Any, corpora: dict[Path, EncodedCorpus], start: Path) -> Language:
    settings = dict(config["distillation"])
    shares = settings.pop("shares")
    use_soft_labels = settings.pop("soft_labels")
    training = DistillationConfig(**settings)
    fix_random_seed(training.seed)
    nlp = load_model_from_config(config, auto_fill=True)
    model = nlp.get_pipe("speech_act").model
    tagset = TagSet(tuple(Label(fine_act.act, name) for name, fine_act in FINE_ACTS.items()))
    model.initialize(X=[segment_doc(nlp.make_doc("Hello."))], Y=tagset)
    encoder = model.layers[0]
    words = select_words(corpora, encoder.attrs)
    add_words(encoder, words, torch.zeros(len(words), encoder.attrs["network"]["width"]))
    copy_weights(start, model)
    if not use_soft_labels:
        corpora = {path: c for path, c in corpora.items() if "soft" not in path.parent.name}
    losses = distil_tagger(model, [*corpora.values()], compute_weights(corpora, shares), training)
    for index, recent in enumerate(batched(losses, 1000, strict=False)):
        typer.echo(f"step {1000 * index + len(recent)}: loss {fmean(recent):.4f}")
    return nlp


def main(
    config: Path,
    start: Path,
    corpus: Path,
    output: Path,
    override: list[str] | None = None,
    jobs: int = 2,
) -> None:
    """`--override` takes NAME=JSON, for a value of the config."""
    corpora = encode_files(sorted(corpus.glob("*/*.jsonl")), jobs)
    overrides = {name: json.loads(value) for name, value in (o.split("=") for o in override or ())}
    spacy.prefer_gpu()
    nlp = train_student(load_config(config, overrides), corpora, start)
    for path in sorted(corpus.glob("dev-*.jsonl")):
        typer.echo(f"{path.stem}: macro-F1 {score_acts(nlp, read(path))['macro_f1']:.4f}")
    output.parent.mkdir(parents=True, exist_ok=True)
    nlp.to_disk(output)


if __name__ == "__main__":
    typer.run(main)
