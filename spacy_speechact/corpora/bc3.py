"""BC3 (Ulrich et al. 2008): W3C email, with three annotators' marks on each sentence.

The marks do not amount to the five acts, so a sentence has no act. It has `votes`: how many
annotators marked it as a request (`req`), a proposal (`prop`) and a commitment (`cmt`).
"""

from collections import Counter
from html import unescape
from xml.etree.ElementTree import Element

from ..data.conversation import Conversation
from .builders import Splits, Utterance, make_message
from .release_files import ReleaseFiles
from .splits import split_at_random

_CORPUS, _ANNOTATIONS = FILES = ("corpus.xml", "annotation.xml")
MARKS = ("req", "prop", "cmt")


def read_splits(release: ReleaseFiles) -> Splits:
    annotations = {
        node.findtext("listno"): node for node in release.read_xml(_ANNOTATIONS).iter("thread")
    }
    conversations = []
    for thread in release.read_xml(_CORPUS).iter("thread"):
        list_id = thread.findtext("listno")
        if list_id not in annotations:
            raise release.make_error(f'the thread "{list_id}" has no annotation', _ANNOTATIONS)
        conversations.append(_build_conversation(thread, _count_votes(annotations[list_id])))
    return split_at_random(conversations)


def _count_votes(thread: Element) -> Counter[tuple[str | None, str]]:
    votes: Counter[tuple[str | None, str]] = Counter()
    for labels in thread.iter("labels"):
        # A set, since an annotator who marks a sentence twice still has one vote.
        votes.update({(mark.get("id"), mark.tag) for mark in labels})
    return votes


def _build_conversation(thread: Element, votes: Counter[tuple[str | None, str]]) -> Conversation:
    messages = []
    authors: dict[str | None, str] = {}
    for position, email in enumerate(thread.iter("DOC"), 1):
        utterances = []
        for sentence in email.iter("Sent"):
            # The corpus escapes its text twice.
            text = unescape(sentence.text or "").strip()
            mark_counts = {mark: votes[sentence.get("id"), mark] for mark in MARKS}
            utterances.append(
                Utterance(text, None, {"votes": mark_counts, "quoted": text.startswith(">")})
            )
        author = authors.setdefault(email.findtext("From"), f"u{len(authors) + 1}")
        messages.append(make_message(utterances, f"m{position}", author, "\n"))
    title = unescape(thread.findtext("name", ""))
    return Conversation(messages, f"bc3/{thread.findtext('listno')}", title)
