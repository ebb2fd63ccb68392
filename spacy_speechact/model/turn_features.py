"""Position and author features of each sentence, as inputs to the conversation bi-LSTM."""

import numpy as np

from .windows import Batch

POSITION_FEATURES = ("starts_message", "ends_message", "in_first_message")
SPEAKER_FEATURES = ("new_speaker", "same_speaker", "thread_starter")
TURN_FEATURES = POSITION_FEATURES + SPEAKER_FEATURES


def extract_turn_features(batch: Batch, names: list[str]) -> np.ndarray:
    """Return `(sentences, len(names))`. The speaker features are zero where authors are unknown."""
    rows = []
    for segments, start, stop, _ in batch.windows:
        messages, message_indices = segments.stored.conversation.messages, segments.message_indices
        for index in range(start, stop):
            message_index = message_indices[index]
            author = messages[message_index].author
            previous = messages[message_index - 1].author if message_index else None
            has_authors = author is not None and previous is not None
            rows.append(
                (
                    segments.starts_message(index),
                    index + 1 == len(message_indices)
                    or message_indices[index + 1] != message_index,
                    message_index == 0,
                    has_authors and author != previous,
                    has_authors and author == previous,
                    has_authors and author == messages[0].author,
                )
            )
    return np.array(rows, dtype=np.float32)[:, [TURN_FEATURES.index(name) for name in names]]
