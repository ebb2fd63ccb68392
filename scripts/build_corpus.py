"""Write the corpora that the bundled and transformer models learn from.

    python scripts/build_corpus.py DATA labels corpus/bundled

The output has the dev and test pools, and a file for each source in items/ (with item marks) and
acts/ (acts only).
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import typer

from spacy_speechact import Conversation, read
from spacy_speechact.io.output_files import write_jsonl
from spacy_speechact.training.label_files import find_pool, join_labels

_LONG_SENTENCE_WORDS = 10


def iter_long_sentences(conversation: Conversation) -> Iterator[str]:
    for message in conversation.messages:
        for sentence in message.sentences:
            words = re.findall(r"\w+", message.text[sentence.start : sentence.end].lower())
            if sentence.act and len(words) >= _LONG_SENTENCE_WORDS:
                yield " ".join(words)


@cache
def collect_held_out_sentences(data: Path) -> frozenset[str]:
    patterns = (
        f"{corpus}/*/{split}.jsonl*" for corpus in ("items", "threads") for split in ("dev", "test")
    )
    conversations = read(*(path for pattern in patterns for path in data.glob(pattern)))
    return frozenset(text for c in conversations for text in iter_long_sentences(c))


def write_training_file(data: Path, conversations: Iterable[Conversation], path: Path) -> None:
    """Omit conversations that share a long sentence with dev or test, as forwarded mail can."""
    held_out = collect_held_out_sentences(data)
    write_jsonl((c for c in conversations if held_out.isdisjoint(iter_long_sentences(c))), path)


def build_corpus(data: Path, labels: Path, output: Path) -> None:
    for split in "dev", "test":
        for pool in "seen", "unseen":
            paths = find_pool(data, split, seen=pool == "seen")
            write_jsonl(read(*paths), output / f"{split}-{pool}.jsonl")
    for path in find_pool(data, "train", seen=True):
        write_training_file(data, read(path), output / "items" / f"{path.parent.name}.jsonl")
    for path in labels.glob("written/*.jsonl"):
        write_training_file(data, read(path), output / "acts" / path.name)
    lines = defaultdict(list)
    for path in sorted(labels.glob("*.jsonl")):
        for line in path.read_text(encoding="utf-8").splitlines():
            lines[json.loads(line)["source"]].append(line)
    for path in find_pool(data, "train", seen=True, corpus="threads"):
        source, conversations = path.parent.name, list(read(path))
        if source in lines:
            conversations += join_labels(lines[source], data / "unlabelled" / f"{source}.jsonl.xz")
        write_training_file(data, conversations, output / "acts" / f"{source}.jsonl")


if __name__ == "__main__":
    typer.run(build_corpus)
