"""Score item marks: python benchmarks/items.py DATA_DIRECTORY [--split dev] [--model NAME].

With --predictions DIRECTORY, each corpus is read from DIRECTORY/NAME.jsonl, already labelled.
--write-inputs DIRECTORY writes the unlabelled NAME.jsonl files from which those are made.
"""

import argparse
import json
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from spacy.language import Language

from spacy_speechact import Conversation, label_conversations, make_doc, read
from spacy_speechact.corpora.registry import CORPORA
from spacy_speechact.data.links import QUESTION
from spacy_speechact.inference.loading import load_pipeline
from spacy_speechact.metrics import compute_precision_recall_f1
from spacy_speechact.metrics.items import (
    ITEM_SCORE_NAMES,
    ConversationPair,
    ItemScores,
    MatchCounts,
)
from spacy_speechact.writers.scores import format_percent

UNSEEN_SOURCES = (
    "chat-gitter-spring",
    "chat-zulip-lean",
    "forum-reddit",
    "forum-qatarliving",
    "email-bc3",
)
RESAMPLE_COUNT = 1000

type Pairs = list[tuple[Conversation, Conversation]]


def read_corpora(data: Path, split: str) -> dict[str, list[Conversation]]:
    corpora: dict[str, list[Conversation]] = {"seen": [], "unseen": []}
    for path in sorted(data.glob(f"items/*/{split}.jsonl*")):
        corpora["unseen" if path.parent.name in UNSEEN_SOURCES else "seen"] += read(path)
    for name in ("stac", "ami"):
        corpora[name] = list(read(data / "human" / name / f"{split}.jsonl.xz"))
    corpora["ami"] = [meeting for meeting in corpora["ami"] if meeting.extra["has_action_items"]]
    # Nothing is chosen by LEDA, so all of it is test data.
    if split == "test":
        corpora["leda"] = list(chain(*CORPORA["leda"].load(data / "human" / "leda").values()))
    return corpora


def strip_labels(conversations: Iterable[Conversation]) -> list[Conversation]:
    return [conversation.copy_unlabelled(keep_boundaries=False) for conversation in conversations]


def score_each(pairs: Pairs) -> list[ItemScores]:
    scores = [ItemScores() for _ in pairs]
    for conversation_scores, pair in zip(scores, pairs, strict=True):
        conversation_scores.add_conversation(*pair)
    return scores


def bootstrap(rows: np.ndarray, statistic: Callable[[np.ndarray], float]) -> np.ndarray:
    """Return the 95% interval of `statistic` of the column sums, resampling conversations."""
    samples = np.random.default_rng(0).integers(len(rows), size=(RESAMPLE_COUNT, len(rows)))
    return np.percentile([statistic(rows[sample].sum(0)) for sample in samples], [2.5, 97.5])


def print_rates(name: str, counts: Sequence[MatchCounts]) -> None:
    rows = np.array([(row.true_positives, row.predicted, row.gold) for row in counts])
    cells = []
    for key, rate in compute_precision_recall_f1(*rows.sum(0)).items():
        low, high = 100 * bootstrap(rows, lambda sums, k=key: compute_precision_recall_f1(*sums)[k])
        cells.append(f"{format_percent(rate)} ({low:.0f}–{high:.0f})")
    print(f"| {name} | {rows[:, 2].sum()} | {' | '.join(cells)} |")


def report_pool(pool: str, pairs: Pairs) -> None:
    scores = score_each(pairs)
    for name in (*ITEM_SCORE_NAMES, "links"):
        print_rates(f"{pool}: {name.replace('_', ' ')}", [row.counts[name] for row in scores])
    rows = np.array([(*row.calibration.gaps, row.calibration.count) for row in scores])
    if count := int(rows[:, -1].sum()):

        def compute_error(sums: np.ndarray) -> float:
            return np.abs(sums[:-1]).sum() / sums[-1]

        low, high = bootstrap(rows, compute_error)
        error = f"{compute_error(rows.sum(0)):.3f} ({low:.3f}–{high:.3f})"
        print(f"| {pool}: calibration error of `open_probability` | {count} | | | {error} |")


def count_leda_links(gold: Conversation, predicted: Conversation) -> MatchCounts:
    """LEDA links only the segments that it tags as Question, so other links are not scored."""
    pair, scored = ConversationPair(gold, predicted), set()
    for item in pair.predicted_items:
        segments = [
            index for member in item.sentences for index in pair.find_gold_sentences(member)
        ]
        if any("Question" in gold.messages[m].sentences[s].extra["tags"] for m, s in segments):
            scored.add(
                (predicted.messages[item.sentences[0].message].id, item.sentences[0].sentence)
            )
    for message in predicted.messages:
        for sentence in message.sentences:
            sentence.answers = [link for link in sentence.answers if link in scored]
    return score_each([(gold, predicted)])[0].counts["links"]


def count_ami_action_items(gold: Conversation, predicted: Conversation) -> MatchCounts:
    """A unit is predicted if it overlaps a sentence of a tracked request or commitment."""
    pair, counts = ConversationPair(gold, predicted), MatchCounts()
    actual = {
        index
        for item in pair.predicted_items
        if item.kind != QUESTION
        for member in item.sentences
        for index in pair.find_gold_sentences(member)
    }
    expected = {
        (message_index, index)
        for message_index, message in enumerate(gold.messages)
        for index, unit in enumerate(message.sentences)
        if unit.extra["action_item"]
    }
    counts.add_sets(actual, expected)
    return counts


def report_corpus(name: str, pairs: Pairs) -> None:
    match name:
        case "stac":
            print_rates("STAC: links", [row.counts["links"] for row in score_each(pairs)])
        case "leda":
            print_rates("LEDA: links", [count_leda_links(*pair) for pair in pairs])
        case "ami":
            print_rates("AMI: action items", [count_ami_action_items(*pair) for pair in pairs])
        case _:
            report_pool(name, pairs)


def measure_cpu_seconds(function: Callable[[], object]) -> float:
    """Return the least CPU time of five calls."""
    durations = []
    for _ in range(5):
        start = time.process_time()
        function()
        durations.append(time.process_time() - start)
    return min(durations)


def report_speed(nlp: Language, conversations: list[Conversation]) -> None:
    conversations = strip_labels(conversations)
    joined = Conversation([message for c in conversations for message in c.messages] * 10)
    linker = nlp.get_pipe("answer_linker")
    print("\n| input | labelling, µs a sentence | linking, µs a sentence |\n| --- | --- | --- |")
    for name, inputs in (("the seen pool", conversations), ("it ten times as one", [joined])):
        with nlp.select_pipes(disable=["answer_linker"]):
            docs = list(nlp.pipe(make_doc(nlp, conversation) for conversation in inputs))
            labelling = measure_cpu_seconds(lambda i=inputs: list(label_conversations(nlp, i)))
        linking = measure_cpu_seconds(lambda d=docs: list(linker.pipe(d, batch_size=1000)))
        count = sum(len(group) for doc in docs for group in doc.spans.values())
        print(f"| {name} | {1e6 * labelling / count:.0f} | {1e6 * linking / count:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--speed", action="store_true", help="time the linker too")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--model")
    source.add_argument("--predictions", type=Path, metavar="DIRECTORY")
    source.add_argument("--write-inputs", type=Path, metavar="DIRECTORY")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    corpora = read_corpora(arguments.data, arguments.split)
    if arguments.write_inputs:
        arguments.write_inputs.mkdir(parents=True, exist_ok=True)
        for name, gold in corpora.items():
            lines = (json.dumps(raw.to_dict()) + "\n" for raw in strip_labels(gold))
            (arguments.write_inputs / f"{name}.jsonl").write_text("".join(lines), "utf-8")
        return
    nlp = None if arguments.predictions else load_pipeline(arguments.model)
    print("| measure | support | precision | recall | F1 |\n" + "| --- " * 5 + "|")
    for name, gold in corpora.items():
        if nlp is not None:
            predicted = label_conversations(nlp, strip_labels(gold))
        elif (path := arguments.predictions / f"{name}.jsonl").exists():
            predicted = read(path)
        else:
            continue
        report_corpus(name, list(zip(gold, predicted, strict=True)))
    if arguments.speed and nlp is not None:
        report_speed(nlp, corpora["seen"])


if __name__ == "__main__":
    main()
