"""Real WhatsApp and Discord exports."""

import json

import pytest

from spacy_speechact.readers import read

# The expected counts include these events and duplicates.
SKIPPED_COUNTS = {"DM_2A_2M": 1, "GC_3A_5M": 3, "SV_5A_5M": 1, "2A_5M": 0, "4A_11M": 3}
DEFAULT_SKIPPED_COUNT = 2


@pytest.mark.parametrize("format", ["whatsapp", "discord"])
def test_read_gives_the_expected_message_counts(data, format):
    counts = json.loads((data / "formats/expected-counts.json").read_text())
    samples = {name: count for name, count in counts.items() if name.startswith(f"{format}/")}
    assert samples
    for name, expected in samples.items():
        (conversation,) = read(path := data / "formats" / name)
        skipped_count = SKIPPED_COUNTS.get(path.stem, DEFAULT_SKIPPED_COUNT)
        assert len(conversation.messages) + skipped_count == expected["messages"], name
