"""Calibrate a trained pipeline on dev, and write the weights that ship in the package.

python scripts/export_weights.py PIPELINE corpus/bundled OUTPUT
"""

from collections.abc import Iterable, Sequence
from itertools import batched
from pathlib import Path

import spacy
import torch
import typer
from spacy.language import Language

from spacy_speechact import Conversation, make_doc, read
from spacy_speechact.doc import segment_doc
from spacy_speechact.evaluation.pipeline_scores import score_acts
from spacy_speechact.io.output_files import create_file_atomically
from spacy_speechact.model.tagger import get_head
from spacy_speechact.model.torch_wrapper import get_module
from spacy_speechact.model.windows import WINDOW_SENTENCES
from spacy_speechact.pipeline.base import get_tagger

_TEMPERATURES = (0.8, 0.9, 1.0, 1.1, 1.2, 1.3, 1.4, 1.5)
# The best F1 on dev: second acts are rare, so it lies below one half.
_SECOND_ACT_THRESHOLD = 0.25
_SECOND_ACT_PENALTY = 0.1


def export_weights(nlp: Language, path: Path) -> None:
    """Round the weights to half precision, in which they are then stored, and write them."""
    model = get_tagger(nlp).model
    for layer in model.layers:
        for parameter in get_module(layer).parameters():
            parameter.data = parameter.data.half().float()
    model.attrs.update(language=nlp.lang, second_act_threshold=_SECOND_ACT_THRESHOLD)
    with create_file_atomically(path) as temporary:
        temporary.write_bytes(model.to_bytes())


def refit_second_acts(nlp: Language, conversations: Iterable[Conversation]) -> None:
    """Fit the second-act layer to convergence on fixed states. Second acts are too rare for SGD."""
    tagger = get_tagger(nlp)
    layer = get_head(tagger.model).emit_second
    columns = {label.fine_act: column for column, label in enumerate(tagger.tagset.labels)}
    columns[None] = len(columns)
    states, targets = [], []
    docs = (make_doc(nlp, conversation, keep_acts=True) for conversation in conversations)
    # Overlapping windows would give some sentences two states.
    short_docs = (doc for doc in docs if len(segment_doc(doc)) <= WINDOW_SENTENCES)
    with layer.register_forward_pre_hook(lambda _, inputs: states.append(inputs[0])):
        for chunk in batched(short_docs, 200, strict=False):
            provided = (s for c in tagger.predict(chunk).conversations for s in c.provided)
            targets += [columns[s.second_act] if s and s.label else -100 for s in provided]
    inputs, gold = torch.cat(states), torch.tensor(targets)
    optimizer = torch.optim.LBFGS(layer.parameters(), max_iter=200, line_search_fn="strong_wolfe")

    def compute_loss() -> torch.Tensor:
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(layer(inputs), gold, reduction="sum")
        loss = (loss + _SECOND_ACT_PENALTY * layer.weight.square().sum()) / 1000
        loss.backward()
        return loss

    optimizer.step(compute_loss)


def calibrate_tagger(nlp: Language, dev: Sequence[Conversation]) -> float:
    """Divide the scores by the temperature with the least calibration error, and return it."""
    head = get_head(get_tagger(nlp).model)
    trained = [(p, p.data) for p in (*head.emit.parameters(), *head.output.parameters())]

    def apply_temperature(temperature: float) -> float:
        for parameter, values in trained:
            parameter.data = values / temperature
        return score_acts(nlp, dev)["calibration_error"]

    best = min(_TEMPERATURES, key=apply_temperature)
    apply_temperature(best)
    return best


def main(pipeline: Path, corpus: Path, output: Path) -> None:
    nlp = spacy.load(pipeline)
    refit_second_acts(nlp, read(corpus / "items"))
    dev = list(read(*sorted(corpus.glob("dev-*.jsonl"))))
    typer.echo(f"temperature {calibrate_tagger(nlp, dev)}", err=True)
    export_weights(nlp, output)


if __name__ == "__main__":
    typer.run(main)
