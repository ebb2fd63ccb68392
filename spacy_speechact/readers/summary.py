"""The warnings that summarise one read."""

import logging
from collections import Counter

from ..data.conversation import Conversation
from ..io.input_files import ReadContext
from .assembly import count_invalid_links

_logger = logging.getLogger("spacy_speechact")


class ReadSummary:
    """Counts what the conversations show, and logs it with what `context` has recorded."""

    def __init__(self, context: ReadContext) -> None:
        self._context = context
        self._link_counts: Counter[str] = Counter()
        self._bulk_count = self._incomplete_count = 0

    def add_conversation(self, conversation: Conversation) -> None:
        count_invalid_links(conversation.messages, self._link_counts)
        self._bulk_count += sum(item.extra.get("bulk") is True for item in conversation.messages)
        self._incomplete_count += conversation.extra.get("incomplete") is True

    def log_warnings(self) -> None:
        context, sentences = self._context, []
        if context.skipped_counts:
            sentences.append(f"Messages left out ({_format_counts(context.skipped_counts)}).")
        if self._bulk_count:
            sentences.append(f"Bulk mail, which makes no items: {self._bulk_count:,}.")
        if sentences:
            _logger.warning("%s", " ".join(sentences))
        if self._incomplete_count:
            count = (
                f"Conversations with replies missing from the export: {self._incomplete_count:,}."
            )
            effect = "Their unanswered items are unknown, not open."
            _logger.warning("%s", " ".join([count, effect, *sorted(context.export_hints)]))
        if self._link_counts:
            counts = _format_counts(self._link_counts)
            _logger.warning("Some messages have faulty links, and were kept (%s).", counts)
        guesses = [
            f"{name} as {encoding}"
            for name, encoding in context.detected_encodings.items()
            if not encoding.lower().startswith(("utf", "ascii"))
        ]
        if guesses:
            _logger.warning(
                "Text that is not Unicode was decoded by a guess (%s). If it is wrong, set "
                "--encoding.",
                "; ".join(guesses[:3]) + ("; ..." if guesses[3:] else ""),
            )


def _format_counts(counts: Counter[str]) -> str:
    return "; ".join(f"{reason}: {count:,}" for reason, count in counts.items())
