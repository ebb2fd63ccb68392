import os
from pathlib import Path

import pytest
from hypothesis import settings

from spacy_speechact import Conversation
lazy from spacy_speechact.inference.loading import load_pipeline

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The directory of corpora and real samples, which is not part of the repository."""
    directory = os.environ.get("SPEECHACT_DATA")
    if not directory or not Path(directory).is_dir():
        pytest.skip("SPEECHACT_DATA does not name the data directory")
    return Path(directory)


@pytest.fixture(scope="session")
def nlp():
    """The bundled model in a blank pipeline. Shared, so tests must not change it."""
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("speech_act")
    return nlp


@pytest.fixture
def sample_messages():
    return [
        {"author": "ann", "text": "Hi all,\n\nHas anyone taken the night train? Thanks!"},
        {"author": "bo", "text": "Yes, twice. You should book early."},
        {"author": "ann", "text": "Thank you! I'll book it tonight."},
    ]


@pytest.fixture
def speechact():
    """Run the command in this process, which spares each test the import of spaCy."""
    from typer.testing import CliRunner

    from spacy_speechact.cli.app import app

    return lambda *arguments, **options: CliRunner().invoke(
        app, list(map(str, arguments)), catch_exceptions=False, **options
    )


@pytest.fixture
def make_synthetic_conversations():
    """Make conversations in a tag set of their own, whose acts a few training steps can learn."""
    import random

    templates = {
        "Order": ["Bring the {}.", "Fetch me a {} now."],
        "Complaint": ["The {} is broken.", "My {} is awful."],
        "Praise": ["What a lovely {}!", "I adore this {}!"],
    }

    def make(count, seed=0):
        rng = random.Random(seed)
        conversations = []
        for index in range(count):
            messages = []
            for author in "aba":
                act = rng.choice(sorted(templates))
                text = rng.choice(templates[act]).format(rng.choice(["lamp", "soup", "bike"]))
                sentences = [{"start": 0, "end": len(text), "act": act}]
                messages.append({"author": author, "text": text, "sentences": sentences})
            conversations.append(Conversation.from_dict({"id": f"t{index}", "messages": messages}))
        return conversations

    return make


@pytest.fixture(scope="session")
def linking_nlp():
    return load_pipeline()


@pytest.fixture(scope="session")
def build_gold():
    """Build a labelled conversation, so that a test does not depend on the tagger.

    A message is its author and then its parts: (fine act, sentence), or text that is no sentence.
    """

    def build(*posts, **fields):
        messages = []
        for index, (author, *parts) in enumerate(posts, 1):
            text, sentences = "", []
            for part in parts:
                if isinstance(part, tuple):
                    fine_act, part = part
                    end = len(text) + len(part)
                    sentences.append({"start": len(text), "end": end, "fine_act": fine_act})
                text += part + "\n\n"
            record = {"id": f"m{index}", "author": author, "text": text, "sentences": sentences}
            messages.append(record | {key: values[index - 1] for key, values in fields.items()})
        return Conversation.from_dict({"id": "t", "title": "Export", "messages": messages})

    return build


@pytest.fixture
def export_conversation(build_gold):
    """An answered question, an answered request, a commitment and an open question."""
    return build_gold(
        ("ann", ("greeting", "Hi all,"), ("question", "How do I export a table to CSV?")),
        (
            "bo",
            ("suggestion", "Use the export button above the table and choose CSV."),
            ("request", "Please send me the table."),
        ),
        (
            "ann",
            ("commitment", "I'll send you the table tonight."),
            ("question", "Is there a size limit?"),
            ("rhetorical", "Who would have thought?"),
        ),
        time=["2024-03-04T09:00:00Z", "2024-03-04T12:00:00Z", "2024-03-05T09:00:00Z"],
    )
