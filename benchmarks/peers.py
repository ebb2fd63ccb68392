"""Train and score what users would otherwise use: classifiers of single sentences.

    python benchmarks/peers.py DATA corpus/bundled sentence-transformers/all-MiniLM-L6-v2
    python benchmarks/peers.py DATA corpus/bundled textcat

Each learns the five acts from all the labels that the bundled model learns from, the teacher's
included, and is scored with gold boundaries.
"""

import argparse
import random
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import spacy
import torch
import transformers
from accuracy import ADVICE_SET, load_sets, print_header, print_row, score_advice
from spacy.training import Example
from spacy.util import fix_random_seed, minibatch

from spacy_speechact import ACTS, FINE_ACTS, Conversation, Sentence, read
from spacy_speechact.metrics import Confusion
from spacy_speechact.training.soft_labels import TEACHER_SCORES
from spacy_speechact.writers.scores import format_percent

TrainingData = list[tuple[str, list[float]]]
Classifier = Callable[[list[str]], list[str]]

NAMES = list(ACTS)
BATCH_SIZE = 256
# Sentences of similar length are batched together, within pools of this many.
POOL_SIZE = 16 * BATCH_SIZE


def iter_sentences(conversations: Iterable[Conversation]) -> Iterator[tuple[str, Sentence]]:
    for conversation in conversations:
        for message in conversation.messages:
            for sentence in message.sentences:
                yield message.text[sentence.start : sentence.end], sentence


def load_training_data(corpus: Path) -> TrainingData:
    data = []
    for text, sentence in iter_sentences(read(*sorted(corpus.glob("*/*.jsonl")))):
        if sentence.act:
            scores = dict.fromkeys(NAMES, 0.0)
            for name, value in sentence.extra.get(TEACHER_SCORES, {sentence.fine_act: 1}).items():
                if act := FINE_ACTS[name].act:
                    scores[act] += value
            data.append((text, [value / sum(scores.values()) for value in scores.values()]))
    return data


def train_textcat(data: TrainingData, options: argparse.Namespace) -> Classifier:
    nlp = spacy.blank("en")
    nlp.add_pipe("textcat")

    def make_example(text: str, scores: list[float]) -> Example:
        best = NAMES[scores.index(max(scores))]
        return Example.from_dict(nlp.make_doc(text), {"cats": {act: act == best for act in NAMES}})

    optimizer = nlp.initialize(lambda: [make_example(*pair) for pair in data[:100]])
    for _ in range(options.epochs):
        for batch in minibatch(random.sample(data, len(data)), BATCH_SIZE):
            nlp.update([make_example(*pair) for pair in batch], drop=0.1, sgd=optimizer)
    return lambda texts: [max(doc.cats, key=doc.cats.get) for doc in nlp.pipe(texts)]


def train_transformer(data: TrainingData, options: argparse.Namespace) -> Classifier:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    tokenizer = transformers.AutoTokenizer.from_pretrained(options.peer)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        options.peer, num_labels=len(NAMES)
    ).to(device)

    def compute_logits(texts: list[str]) -> torch.Tensor:
        inputs = tokenizer(texts, padding=True, truncation=True, max_length=64)
        tensors = {name: torch.tensor(value, device=device) for name, value in inputs.items()}
        with torch.autocast("cuda", torch.bfloat16, enabled=device == "cuda"):
            return model(**tensors).logits.float()

    batches = []
    for _ in range(options.epochs):
        pools = minibatch(random.sample(data, len(data)), POOL_SIZE)
        by_length = (sorted(pool, key=lambda pair: len(pair[0])) for pool in pools)
        epoch = [batch for pool in by_length for batch in minibatch(pool, BATCH_SIZE)]
        batches += random.sample(epoch, len(epoch))
    optimizer = torch.optim.AdamW(model.parameters(), options.rate, fused=True)
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, 100, len(batches))
    model.train()
    for batch in batches:
        texts, targets = zip(*batch, strict=True)
        logits = compute_logits(list(texts))
        torch.nn.functional.cross_entropy(logits, logits.new_tensor(targets)).backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    model.eval()

    @torch.inference_mode()
    def classify(texts: list[str]) -> list[str]:
        logits = torch.cat([compute_logits(batch) for batch in minibatch(texts, BATCH_SIZE)])
        return [NAMES[index] for index in logits.argmax(1).tolist()]

    return classify


def print_scores(classify: Classifier, sets: dict[str, list[Conversation]]) -> None:
    print_header("set", "F1")
    for name, conversations in sets.items():
        texts, gold = zip(*iter_sentences(conversations), strict=True)
        pairs = list(zip(gold, classify(list(texts)), strict=True))
        acts = Confusion((sentence.act, act) for sentence, act in pairs if sentence.act)
        score = score_advice(pairs) if name.startswith(ADVICE_SET) else acts.compute_macro_f1()
        print_row(name, format_percent(score))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("peer", help="textcat, or a Hugging Face model")
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--rate", type=float, default=2e-4, help="for a transformer")
    options = parser.parse_args()
    fix_random_seed(0)
    train = train_textcat if options.peer == "textcat" else train_transformer
    print_scores(
        train(load_training_data(options.corpus), options), load_sets(options.data, "test")
    )


if __name__ == "__main__":
    main()
