"""Train `text.boundary_model`: python scripts/train_boundaries.py DATA_DIRECTORY OUTPUT_FILE.

The punctuation of unlabelled conversations gives the labels, and is then removed from the input.
"""

import argparse
import json
import lzma
import random
import re
from array import array
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, groupby, pairwise
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save_file
from torch import nn

from spacy_speechact.text import own_words
from spacy_speechact.text.boundary_model import (
    CONTEXT_WORDS,
    LAYERS,
    PADDING,
    SHAPE_COUNT,
    describe_token,
    encode_token,
)
from spacy_speechact.text.sentences import split_at_punctuation

# Millions of words from each source. All are permitted for the bundled model, and have no dev or
# test conversation.
SOURCES = {
    "chat-casino": 0.3, "chat-discord-meshcore": 1, "chat-slack-dev": 1.5, "chat-tc39-matrix": 1,
    "chat-topical": 0.7, "chat-ubuntu-irc": 1, "email-r-devel": 2, "email-r-help": 3,
    "email-r-sig": 1, "forum-slicer-discourse": 3, "forum-stackexchange": 5, "forum-vw-club": 1.2,
    "forum-wikipedia-talk": 0.3, "issues-bitcoin-gui": 0.3, "issues-rust": 0.7,
    "support-star": 0.3, "support-twitter": 0.1, "usenet-20newsgroups": 1.5,
}  # fmt: skip
VOCABULARY_SIZE, MIN_CONVERSATIONS = 10_000, 50
WIDTHS = 32, 64, 48, 1
BATCH_TOKENS, LEARNING_RATE = 4096, 0.01
# A missed boundary next to a question or a short sentence usually hides an act.
ACT_BOUNDARY_WEIGHT, SHORT_SENTENCE_WORDS = 2.0, 4
# A longer sentence with no final punctuation may itself be a run-on, so its label is unreliable.
MAX_UNPUNCTUATED_WORDS = 12

_FINAL_PUNCTUATION = re.compile(r"(?<=[^.?!…,:;\s])\s*[.?!…,:;]+$")

type Paragraph = list[str]


def read_conversations(path: Path, word_limit: float) -> Iterator[list[Paragraph]]:
    """Yield each conversation's paragraphs. In chat, an author's consecutive messages are one."""
    with lzma.open(path) as lines:
        for line in lines:
            paragraphs = []
            for _, turn in groupby(json.loads(line)["messages"], lambda message: message["author"]):
                parts = [part for message in turn for part in split_paragraphs(message["text"])]
                if path.name.startswith("chat") and 1 < len(parts) < 4:
                    parts = [[sentence for part in parts for sentence in part]]
                paragraphs += filter(is_reliable, parts)
            yield paragraphs
            word_limit -= sum(sentence.count(" ") + 1 for part in paragraphs for sentence in part)
            if word_limit < 0:
                return


def split_paragraphs(text: str) -> Iterator[Paragraph]:
    for start, end in own_words(text):
        for block in text[start:end].split("\n\n"):
            if spans := split_at_punctuation(block, use_model=False):
                yield [block[first:last] for first, last in spans]


def is_reliable(paragraph: Paragraph) -> bool:
    return all(
        sentence[-1] in ".?!:)" or sentence.count(" ") < MAX_UNPUNCTUATED_WORDS
        for sentence in paragraph
    )


def build_vocabulary(conversations: list[list[Paragraph]]) -> list[str]:
    """Return the keys that most conversations use: words, placeholders and suffixes."""
    get_keys = cache(lambda token: describe_token(token)[0])
    counts: Counter[str] = Counter()
    for paragraphs in conversations:
        tokens = {token for part in paragraphs for sentence in part for token in sentence.split()}
        counts.update({key for token in {PADDING, *tokens} for key in get_keys(token)})
    return [key for key, count in counts.most_common(VOCABULARY_SIZE) if count >= MIN_CONVERSATIONS]


def remove_punctuation(paragraph: Paragraph, rng: random.Random) -> Paragraph:
    """Return `paragraph` without final punctuation, and at random without capitals or commas."""
    sentences = [_FINAL_PUNCTUATION.sub("", sentence) for sentence in paragraph]
    if rng.random() < 0.2:
        sentences[-1] = paragraph[-1]
    if rng.random() < 0.35:
        sentences = [re.sub(r"(?<=\w),(?=\s)", "", sentence) for sentence in sentences]
    style = rng.random()
    if style < 0.7:
        return [sentence.lower() for sentence in sentences]
    if style < 0.9:
        # As a phone does, which capitalises the first word, names and "I".
        return sentences[:1] + [
            re.sub(r"^(?!I\b).", lambda match: match[0].lower(), sentence)
            for sentence in sentences[1:]
        ]
    return sentences


def encode_paragraphs(
    paragraphs: list[Paragraph], word_ids: dict[str, int], rng: random.Random
) -> tuple[torch.Tensor, torch.Tensor]:
    """Return ids `(tokens, 2)` and targets `(tokens,)`: a boundary's weight, 0, or -1 to ignore."""
    encode = cache(lambda token: array("h", encode_token(token, word_ids)).tobytes())
    ids, targets = bytearray(), array("f")
    for paragraph in paragraphs:
        sentences = [sentence.split() for sentence in remove_punctuation(paragraph, rng)]
        tokens = [token for sentence in sentences for token in sentence]
        if len(tokens) < 3:
            continue
        labels = [0.0] * (len(tokens) - 1) + [-1.0] * (CONTEXT_WORDS + 1)
        for end, pair in zip(accumulate(map(len, sentences)), pairwise(paragraph), strict=False):
            hides_act = any(
                sentence[-1] == "?" or sentence.count(" ") < SHORT_SENTENCE_WORDS
                for sentence in pair
            )
            labels[end - 1] = ACT_BOUNDARY_WEIGHT if hides_act else 1.0
        ids += b"".join(map(encode, tokens + [PADDING] * CONTEXT_WORDS))
        targets.extend(labels)
    return torch.frombuffer(ids, dtype=torch.int16).view(-1, 2), torch.tensor(np.array(targets))


class BoundaryNetwork(nn.Module):
    """The trainable form of `score_boundaries`."""

    def __init__(self, row_count: int) -> None:
        super().__init__()
        self.embeddings = nn.Embedding(row_count, WIDTHS[0])
        nn.init.normal_(self.embeddings.weight, std=0.1)
        self.layers = nn.ModuleList(
            nn.Linear(width * inputs, outputs)
            for (width, _), (inputs, outputs) in zip(LAYERS, pairwise(WIDTHS), strict=True)
        )

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        """Map ids `(tokens, 2)` to logits `(tokens - 2 * CONTEXT_WORDS + 1,)`."""
        states = self.embeddings(ids[:, 0]) + self.embeddings(ids[:, 1])
        for depth, ((width, dilation), layer) in enumerate(zip(LAYERS, self.layers, strict=True)):
            states = states.relu() if depth else states
            length = len(states) - (width - 1) * dilation
            states = layer(torch.cat([states[k * dilation :][:length] for k in range(width)], 1))
        return states[:, 0]


def train_network(
    network: BoundaryNetwork, ids: torch.Tensor, targets: torch.Tensor, epoch_count: int
) -> None:
    starts = torch.arange(0, len(ids) - BATCH_TOKENS - 2 * CONTEXT_WORDS, BATCH_TOKENS)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, LEARNING_RATE, total_steps=epoch_count * len(starts), pct_start=0.05
    )
    for epoch in range(epoch_count):
        total_loss = 0.0
        for start in starts[torch.randperm(len(starts))].tolist():
            logits = network(ids[start : start + BATCH_TOKENS + 2 * CONTEXT_WORDS - 1].long())
            gold = targets[start + CONTEXT_WORDS - 1 :][:BATCH_TOKENS]
            weights = torch.where(gold == 0, 1, gold.clamp(min=0))
            loss = nn.functional.binary_cross_entropy_with_logits(
                logits, (gold > 0).float(), weights
            )
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
            total_loss += loss.item()
        print(f"epoch {epoch + 1}: loss {total_loss / len(starts):.4f}", flush=True)


def save_network(network: BoundaryNetwork, vocabulary: list[str], output_file: Path) -> None:
    arrays = {
        "vocabulary": np.frombuffer(" ".join(vocabulary).encode(), np.uint8),
        "embeddings": network.embeddings.weight.detach().half().numpy(),
    }
    for depth, layer in enumerate(network.layers):
        arrays[f"weights.{depth}"] = layer.weight.detach().T.contiguous().numpy()
        arrays[f"bias.{depth}"] = layer.bias.detach().numpy()
    save_file(arrays, output_file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("output_file", type=Path)
    parser.add_argument("--epochs", type=int, default=2)
    arguments = parser.parse_args()
    rng = random.Random(0)
    torch.manual_seed(0)
    conversations = [
        conversation
        for source, millions in SOURCES.items()
        for conversation in read_conversations(
            arguments.data_directory / f"unlabelled/{source}.jsonl.xz", millions * 1e6
        )
    ]
    vocabulary = build_vocabulary(conversations)
    word_ids = {word: index for index, word in enumerate(vocabulary, SHAPE_COUNT)}
    paragraphs = [paragraph for conversation in conversations for paragraph in conversation]
    rng.shuffle(paragraphs)
    ids, targets = encode_paragraphs(paragraphs, word_ids, rng)
    print(f"{len(ids):,} tokens, {len(vocabulary):,} vocabulary entries", flush=True)
    network = BoundaryNetwork(SHAPE_COUNT + len(vocabulary))
    train_network(network, ids, targets, arguments.epochs)
    save_network(network, vocabulary, arguments.output_file)


if __name__ == "__main__":
    main()
