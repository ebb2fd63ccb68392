"""Train the bundled answer linker on marked conversations and on the teacher's probabilities.

    python scripts/train_linker.py corpus/bundled spacy_speechact/pretrained/linker.safetensors

The corpus is the output of build_corpus.py. `--tagger`, or else the bundled tagger, supplies the
input acts. The loss is that of `spacy train`, which would need several times the memory.
"""

import random
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import spacy
import torch
import typer
from invented_replies import (
    COMPLETIONS,
    DELAYS,
    NON_ANSWERS,
    REMINDERS,
    RESOLUTIONS,
    generate_replies,
)
from more_itertools import constrained_batches
from spacy.language import Language
from spacy.strings import hash_string
from torch.nn import functional
from tqdm import tqdm

from spacy_speechact import Conversation, label_conversations, make_doc, read
from spacy_speechact.data.links import ITEM_ACTS, get_canonical_fine_act, resolve_links
from spacy_speechact.linker import augmentation
from spacy_speechact.linker.augmentation import Sample
from spacy_speechact.linker.candidates import Candidates
from spacy_speechact.linker.features import extract_features
from spacy_speechact.linker.inputs import (
    ACT_IDS,
    LabelledDoc,
    build_input,
    read_labelled_doc,
)
from spacy_speechact.linker.model import build_linker, get_network, serialize_network
from spacy_speechact.linker.network import LinkerNetwork
from spacy_speechact.linker.targets import Targets, build_targets, compute_loss, map_sentences
from spacy_speechact.model.torch_wrapper import get_module
from spacy_speechact.pipeline.base import get_tagger
from spacy_speechact.training.soft_labels import TEACHER_MARKS, TEACHER_SCORES

_LINK_NAMES = "answers", "resolves", "same_item"
_BATCH_SENTENCES = 500
_LEARN_RATE = 0.004
_WEIGHT_DECAY = 0.1
_DROPOUT = 0.15
_COMMON_WORDS = 5000
_MAX_VECTOR_WIDTH = 64
_VECTOR_SCALE = 0.35
_NEGATIVE_RATE = 0.15


class InventedReplies(NamedTuple):
    """Samples whose last message is invented, by its effect on an item."""

    non_answers: list[Sample]
    resolutions: list[Sample]
    reminders: list[Sample]
    completions: list[Sample]
    delays: list[Sample]


def build_sample(gold: Conversation, labelled: LabelledDoc, *, is_marked: bool) -> Sample:
    rows = map_sentences(gold, labelled)
    gold_acts = np.full((len(labelled.acts), 2), ACT_IDS["none"])
    is_soft = False
    for (message, index), row in rows.items():
        sentence = gold.messages[message].sentences[index]
        second_acts = sentence.extra.get(TEACHER_MARKS, {}).get("second_acts", {})
        second_act = next((act for act, p in second_acts.items() if p > 0.5), sentence.second_act)
        names = sentence.fine_act, second_act
        gold_acts[row] = [ACT_IDS[get_canonical_fine_act(None, name)] for name in names]
        is_soft |= TEACHER_MARKS in sentence.extra
    if is_soft:
        targets = build_soft_targets(gold, labelled)
    else:
        targets = build_targets(gold, labelled, is_marked=is_marked)
    return Sample(build_input(labelled), targets, gold_acts)


def build_soft_targets(gold: Conversation, labelled: LabelledDoc) -> Targets:
    """Read the teacher's probabilities, in the format that labels/README.md describes."""
    row_by_index = map_sentences(gold, labelled)
    extras = [
        (row_by_index.get((message_index, index)), sentence.extra)
        for message_index, message in enumerate(gold.messages)
        for index, sentence in enumerate(message.sentences)
    ]
    sentences, links = np.zeros((len(labelled.acts), 5), dtype=np.float32), []
    for position, (row, extra) in enumerate(extras):
        if row is None:
            continue
        scores, marks = extra[TEACHER_SCORES], extra[TEACHER_MARKS]
        second_acts = marks.get("second_acts", {})
        is_item = sum(scores.get(act, 0) + second_acts.get(act, 0) for act in ITEM_ACTS)
        tracked = min(is_item, 1) * (1 - marks.get("untracked", 1))
        sentences[row] = tracked, marks.get("open", 0), 1, 1, tracked
        for kind, name in enumerate(_LINK_NAMES):
            for distance, probability in marks.get(name, ()):
                if (earlier := extras[position - distance][0]) is not None:
                    links.append((kind, row, earlier, probability))
    return Targets(sentences, np.array(links, dtype=np.float32).reshape(-1, 4))


def build_samples(
    nlp: Language, conversations: Iterable[Conversation], *, is_marked: bool = True
) -> list[Sample]:
    """Tag the conversations, and return those in which the tagger finds an item."""
    pairs = ((make_doc(nlp, gold), gold) for gold in conversations)
    labelled = ((gold, read_labelled_doc(doc)) for doc, gold in nlp.pipe(pairs, as_tuples=True))
    return [build_sample(gold, doc, is_marked=is_marked) for gold, doc in labelled if doc.has_items]


def build_invented_replies(nlp: Language, rng: random.Random) -> InventedReplies:
    def build(templates: Sequence[str], author: str, count: int) -> list[Sample]:
        conversations = [
            [{"author": "asker", "text": "Why does this happen?"}, {"author": author, "text": text}]
            for text in generate_replies(templates, count, rng)
        ]
        return build_samples(nlp, label_conversations(nlp, conversations))

    return InventedReplies(
        build(NON_ANSWERS, "other", 3000),
        build(RESOLUTIONS, "asker", 600),
        build(REMINDERS, "asker", 600),
        build(COMPLETIONS, "asker", 400),
        build(DELAYS, "asker", 200),
    )


def replace_message(
    sample: Sample,
    index: int,
    replies: InventedReplies,
    off_topic: Sequence[Sample],
    rng: random.Random,
) -> Sample:
    """End `sample` with an invented or off-topic message at `index`."""
    if (draw := rng.random()) < 0.55:
        donors = replies.non_answers if draw < 0.47 else off_topic
        return augmentation.replace_reply(sample, index, rng.choice(donors))
    resolves = draw < 0.72
    donors = replies.resolutions if resolves else replies.reminders if draw < 0.84 else off_topic
    return augmentation.append_follow_up(
        sample, index, rng.choice(donors), 0, "question" if resolves else None
    )


def follow_up_commitment(
    sample: Sample, replies: InventedReplies, off_topic: Sequence[Sample], rng: random.Random
) -> Iterator[Sample]:
    """Yield `sample` with an invented message by an author who made a commitment, if any did."""
    is_commitment = (sample.gold_acts == ACT_IDS["commitment"]).any(1)
    if sources := sample.input.sentences[is_commitment, 0].tolist():
        source = rng.choice(sources)
        if (index := source + rng.randint(1, 3)) < len(sample.input.messages):
            donors = rng.choice([replies.completions, rng.choice([replies.delays, off_topic])])
            resolved_act = "commitment" if donors is replies.completions else None
            yield augmentation.append_follow_up(
                sample, index, rng.choice(donors), source, resolved_act
            )


def augment_samples(
    samples: Sequence[Sample], replies: InventedReplies, rng: random.Random
) -> Iterator[Sample]:
    off_topic = list(filter(augmentation.has_topical_reply, samples)) or replies.non_answers
    for sample in rng.sample(samples, len(samples)):
        message_count = len(sample.input.messages)
        if rng.random() < 0.12:
            sample = augmentation.insert_quotations(sample, rng)
        variants = list(follow_up_commitment(sample, replies, off_topic, rng))
        if message_count > 1 and rng.random() < _NEGATIVE_RATE:
            index = rng.choice([1, rng.randrange(1, min(message_count, 6))])
            # With only the negative, being the last message would give it away.
            variants.append(augmentation.truncate_sample(sample, index + 1))
            variants.append(replace_message(sample, index, replies, off_topic, rng))
        if exchange := augmentation.extract_exchange(sample, rng):
            variants.append(exchange)
            variants.append(replace_message(exchange, 1, replies, off_topic, rng))
        for variant in variants:
            yield augmentation.use_gold_acts(variant) if rng.random() < 0.2 else variant
        if rng.random() < 0.1:
            sample = augmentation.use_gold_acts(sample)
        if rng.random() < 0.1:
            sample = augmentation.remove_second_acts(sample)
        if (draw := rng.random()) < 0.15:
            parent = 0 if draw > 0.12 else -1
            sample = augmentation.remove_structure(sample, parent=parent, authors=draw < 0.04)
        yield sample


def count_sentences(sample: Sample) -> int:
    return len(sample.gold_acts)


def train_network(
    network: LinkerNetwork,
    samples: Sequence[Sample],
    replies: InventedReplies,
    epochs: int,
    rng: random.Random,
) -> None:
    # With this little data a trained word table overfits. It stays zero, for fine-tuning to use.
    network.words.requires_grad_(False).zero_()
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=_WEIGHT_DECAY, fused=True)
    for epoch in tqdm(range(epochs), "epochs", disable=None):
        variants = filter(count_sentences, augment_samples(samples, replies, rng))
        batches = list(
            constrained_batches(variants, _BATCH_SENTENCES, get_len=count_sentences, strict=False)
        )
        for step, batch_samples in enumerate(batches):
            progress = (epoch + (step + 0.5) / len(batches)) / epochs
            optimizer.param_groups[0]["lr"] = _LEARN_RATE * min(progress / 0.03, 1 - progress)
            batch = Candidates([sample.input for sample in batch_samples])
            outputs = network(extract_features(batch), _DROPOUT)
            compute_loss(outputs, batch, [sample.targets for sample in batch_samples]).backward()
            optimizer.step()
            optimizer.zero_grad()


def create_network(nlp: Language) -> LinkerNetwork:
    """Return a new network whose vectors are the principal components of the tagger's."""
    encoder = get_tagger(nlp).model.layers[0]
    lexicon = encoder.attrs["lexicon"]
    vectors = get_module(encoder).table.data[list(lexicon.words.values())]
    width = min(vectors.shape[1], _MAX_VECTOR_WIDTH)
    network = get_network(build_linker(word_width=width))
    vectors -= vectors.mean(0)
    _, strengths, axes = torch.linalg.svd(vectors[:_COMMON_WORDS], full_matrices=False)
    vectors = functional.normalize(vectors @ axes[:width].T / strengths[:width].sqrt())
    hashes = torch.tensor([hash_string(word) & 0xFFFFFFFF for word in lexicon.words])
    network.set_vectors(hashes, vectors * _VECTOR_SCALE * width**0.5)
    return network


def calibrate_network(network: LinkerNetwork, samples: Sequence[Sample]) -> None:
    """Fit the three biases of the item outputs to held-out `samples`.

    The tagger makes fewer mistakes on its own training data, which these biases correct for.
    """
    batch = Candidates([sample.input for sample in samples])
    features, targets = extract_features(batch), [sample.targets for sample in samples]
    network.requires_grad_(False)
    optimizer = torch.optim.LBFGS([network.item_output.bias.requires_grad_()], max_iter=10)

    def compute_gradient() -> torch.Tensor:
        optimizer.zero_grad()
        loss = compute_loss(network(features), batch, targets)
        loss.backward()
        return loss

    optimizer.step(compute_gradient)


def read_directory(directory: Path) -> Iterator[Conversation]:
    for path in tqdm(sorted(directory.glob("*.jsonl")), directory.name, disable=None):
        yield from read(path)


def train_linker(
    corpus: Path, output: Path, tagger: Path | None = None, epochs: int = 4, seed: int = 0
) -> None:
    """`tagger` is a weights file to use in place of the bundled tagger's."""
    torch.manual_seed(seed)
    rng = random.Random(seed)
    nlp = spacy.blank("en")
    nlp.add_pipe("speech_act")
    if tagger is not None:
        get_tagger(nlp).model.from_disk(tagger)
    linked = (gold for gold in read_directory(corpus / "acts") if any(resolve_links(gold)))
    samples = [
        *build_samples(nlp, read_directory(corpus / "items")),
        *build_samples(nlp, linked, is_marked=False),
        *build_samples(nlp, read_directory(corpus / "soft")),
    ]
    replies = build_invented_replies(nlp, rng)
    network = create_network(nlp)
    train_network(network, samples, replies, epochs, random.Random(seed))
    calibrate_network(network, build_samples(nlp, read(corpus / "dev-seen.jsonl")))
    output.write_bytes(serialize_network(network, half_precision=True))


if __name__ == "__main__":
    typer.run(train_linker)
