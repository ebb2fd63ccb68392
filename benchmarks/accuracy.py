"""Print the scores of the acts that docs/models.md gives.

python benchmarks/accuracy.py DATA [--model PATH] [--split dev]
"""

import argparse
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from spacy_speechact import Conversation, Sentence, read
from spacy_speechact.evaluation.pipeline_scores import predict_without_labels
from spacy_speechact.inference.loading import load_pipeline
from spacy_speechact.metrics import Confusion, Scores, compute_precision_recall_f1
from spacy_speechact.training.label_files import find_pool
from spacy_speechact.training.reshaping import isolate_sentences
from spacy_speechact.training.typing_noise import strip_formatting
from spacy_speechact.writers.scores import format_percent

Pairs = list[tuple[Conversation, Conversation]]

ADVICE_SET = "reddit-advice"


def load_sets(data: Path, split: str) -> dict[str, list[Conversation]]:
    paths = {
        "seen": find_pool(data, split, seen=True),
        "unseen": find_pool(data, split, seen=False),
        "technical": find_pool(data, split, seen=True, corpus="threads"),
    }
    if split == "test":
        paths["LEDA"] = [data / "human/leda/sentences.jsonl"]
        paths["NPS chat"] = [data / "human/nps-chat/posts.jsonl"]
        paths[ADVICE_SET] = [data / "human/reddit-advice/test.jsonl.xz"]
    return {name: list(read(*files)) for name, files in paths.items()}


def pair_sentences(pairs: Pairs) -> Iterable[tuple[Sentence, Sentence]]:
    """Pair the sentences of conversations that were labelled with gold boundaries."""
    for gold, predicted in pairs:
        for gold_message, message in zip(gold.messages, predicted.messages, strict=True):
            by_start = {sentence.start: sentence for sentence in message.sentences}
            for sentence in gold_message.sentences:
                yield sentence, by_start.get(sentence.start, Sentence(0, 0))


def score_advice(pairs: Iterable[tuple[Sentence, str | None]]) -> float:
    """Return the F1 of Suggestion against the yes-or-no label `advice`."""
    gold, predicted = np.array([(s.extra["advice"], act == "Suggestion") for s, act in pairs]).T
    return compute_precision_recall_f1((gold & predicted).sum(), predicted.sum(), gold.sum())["f"]


def score_second_acts(pairs: Pairs) -> float:
    """Return the micro-F1 over the sentences that have, or are given, a second act."""
    acts = [(gold.second_act, other.second_act) for gold, other in pair_sentences(pairs)]
    correct = sum(gold is not None and gold == predicted for gold, predicted in acts)
    gold_count, predicted_count = (sum(map(bool, column)) for column in zip(*acts, strict=True))
    return compute_precision_recall_f1(correct, predicted_count, gold_count)["f"]


def score_pairs(pairs: Pairs) -> tuple[dict, str]:
    """Return the summary, and the 95% interval of its macro-F1 from resampling conversations."""
    total, by_conversation = Scores(), [Scores() for _ in pairs]
    for pair, scores in zip(pairs, by_conversation, strict=True):
        total.add_conversation(*pair)
        scores.add_conversation(*pair)
    cells = list(total.acts)
    counts = np.array([[scores.acts[cell] for cell in cells] for scores in by_conversation])
    draws = np.random.default_rng(0).multinomial(len(pairs), [1 / len(pairs)] * len(pairs), 1000)
    samples = [
        Scores(Confusion({cell: count for cell, count in zip(cells, row, strict=True) if count}))
        .get_act_confusion()
        .compute_macro_f1()
        for row in (draws @ counts).tolist()
    ]
    return total.summarise(), "–".join(map(format_percent, np.quantile(samples, [0.025, 0.975])))


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print_row(*["---"] * len(names))


def print_tables(given: dict[str, Pairs], raw: dict[str, Pairs]) -> None:
    """given, raw: each set's predictions with gold boundaries, and from raw text."""
    print_header(
        "set", "sentences", "macro-F1", "95% interval", "raw text", "accuracy",
        "always Statement", "fine macro-F1", "second act F1", "calibration error",
    )  # fmt: skip
    for name, pairs in given.items():
        if name == ADVICE_SET:
            acts = [(gold, predicted.act) for gold, predicted in pair_sentences(pairs)]
            print_row(f"{name}, Suggestion F1", len(acts), format_percent(score_advice(acts)))
            continue
        scores, interval = score_pairs(pairs)
        print_row(
            name,
            f"{scores['sentences']:,}",
            format_percent(scores["macro_f1"]),
            interval,
            format_percent(score_pairs(raw[name])[0]["macro_f1"] if name in raw else None),
            format_percent(scores["accuracy"]),
            format_percent(scores["per_act"]["Statement"]["support"] / scores["sentences"]),
            format_percent(scores["fine_macro_f1"]),
            format_percent(score_second_acts(pairs) if name in ("seen", "unseen") else None),
            f"{scores['calibration_error']:.3f}",
        )
    print_header("seen", "precision", "recall", "F1", "support")
    scores = score_pairs(given["seen"])[0]
    for label, row in (scores["per_act"] | scores["per_fine_act"]).items():
        print_row(label, *(format_percent(row[key]) for key in "prf"), row["support"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    options = parser.parse_args()
    nlp, sets = load_pipeline(options.model), load_sets(options.data, options.split)
    sets["technical, lower case and unpunctuated"] = [
        replace(conversation, messages=list(map(strip_formatting, conversation.messages)))
        for conversation in sets["technical"]
    ]
    sets["seen, each sentence alone"] = [
        isolated for conversation in sets["seen"] for isolated in isolate_sentences(conversation)
    ]
    given, raw = (
        {
            name: list(predict_without_labels(nlp, gold, keep_boundaries=keep))
            for name, gold in sets.items()
        }
        for keep in (True, False)
    )
    print_tables(given, raw)


if __name__ == "__main__":
    main()
