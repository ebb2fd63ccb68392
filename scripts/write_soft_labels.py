"""Add a teacher's probabilities for unlabelled conversations to the output of build_corpus.py.

    python scripts/write_soft_labels.py TEACHER DATA corpus/bundled

They go to soft/ if the teacher predicts item marks, and otherwise to soft-acts/. A source that
already has a file there is skipped, so an interrupted run resumes.
"""

import random
from collections.abc import Iterator
from itertools import batched
from pathlib import Path

import spacy
import typer
from build_corpus import write_training_file
from spacy.language import Language

from spacy_speechact import Conversation, make_doc, read
from spacy_speechact.doc import segment_doc
from spacy_speechact.doc.to_conversation import extract_sentences
from spacy_speechact.model.conversation_windows import MAX_SENTENCES
from spacy_speechact.pipeline.base import get_tagger
from spacy_speechact.training.label_files import EXCLUDED_SOURCES
from spacy_speechact.training.reshaping import split_conversation
from spacy_speechact.training.soft_labels import add_soft_labels

# Words of each source, by the first part of its name.
_WORD_LIMITS = {"meeting": 200_000, "support": 100_000, "usenet": 400_000}
_DEFAULT_WORD_LIMIT = 700_000


def select_conversations(path: Path) -> list[Conversation]:
    """Return a seeded sample, in the file's order."""
    conversations = list(read(path))
    remaining = _WORD_LIMITS.get(path.name.partition("-")[0], _DEFAULT_WORD_LIMIT)
    indices = []
    for index in random.Random(0).sample(range(len(conversations)), len(conversations)):
        if remaining > 0:
            indices.append(index)
            remaining -= sum(len(m.text.split()) for m in conversations[index].messages)
    return [conversations[index] for index in sorted(indices)]


def label_source(teacher: Language, path: Path) -> Iterator[Conversation]:
    docs = (make_doc(teacher, conversation) for conversation in select_conversations(path))
    segmented = (extract_sentences(segment_doc(doc)) for doc in docs)
    parts = (
        part
        for conversation in segmented
        for part in split_conversation(conversation, MAX_SENTENCES)
    )
    for chunk in batched(parts, 300, strict=False):
        yield from add_soft_labels(teacher, chunk)


def write_soft_labels(teacher: Path, data: Path, corpus: Path) -> None:
    spacy.prefer_gpu()
    nlp = spacy.load(teacher)
    directory = corpus / ("soft" if get_tagger(nlp).predicts_items else "soft-acts")
    for path in sorted((data / "unlabelled").glob("*.jsonl.xz")):
        output = directory / path.stem
        if output.stem not in EXCLUDED_SOURCES and not output.exists():
            write_training_file(data, label_source(nlp, path), output)


if __name__ == "__main__":
    typer.run(write_soft_labels)
