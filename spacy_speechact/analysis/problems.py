"""People who wait without an open item: a fix failed, or a problem report has no reply."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..data.conversation import Conversation, Name
from ..data.links import COMMITMENT, SentenceIndex
from ..linker.addressees import is_automatic
from ..tagset import NONE
from .item_text import get_text
from .tracking import TrackedItem, find_parents, get_fine_acts

_NOT = r"(?:n['’]?t|\bnot|\bcannot|\bnever|\bno longer)"
_PROBLEM = re.compile(
    r"(?i)\b(?:crash(?:es|ed|ing)?|fail(?:s|ed|ing)|(?<!in )errors?|segfaults?|segmentation fault|"
    r"broken|hangs|freez(?:es|ing)|stuck|times? out|timed out|regress(?:ion|ed)|leaking|"
    r"(?:is|are|was|the) (?:wrong|incorrect)|unable to|damaged|faulty|overcharged|locked out|"
    r"(?:is|are|went) (?:down|missing)|stopped working|(?:charged|billed) twice|"
    r"(?:can['’]?t|cannot) (?:get|find|log|use|see|play|reach|pay|\w+load|reset|change|cancel)|"
    r"(?:ha(?:ve|ving|s)|got|facing|found|into|seeing|there['’]s) (?:\w+ ){0,3}"
    r"(?:problems?|issues?|trouble|bug))\b"
    rf"|{_NOT} (?:\w+ ){{0,2}}(?:work|load|start|open|show|appear|arriv|receiv|connect|compil|"
    r"build|install|respond|log ?in|sign in|access|print|sav|run|boot|sync|display|updat)"
    r"(?:e|s|es|ed|ing)?\b"
)
# In an issue tracker, weaker evidence is enough, and it may be in program output.
_ISSUE_PROBLEM = re.compile(
    rf"(?i){_PROBLEM.pattern.removeprefix('(?i)')}|\b(?:bug|to reproduce|expected behaviou?r|"
    r"panic\w*|exception|traceback|incorrect\w*|wrong|missing|doesn['’]t|does not)\b"
)
_ANNOUNCEMENT = re.compile(
    r"(?i)\b(?:announc\w+|(?:is|are) (?:now )?(?:available|released|out now)|release notes|"
    r"changelog|fixes|this (?:PR|patch|commit)|fyi|not a bug|"
    r"no (?:errors?|problems?|failures?))\b"
)
_FAILURE = re.compile(
    r"(?i)\bstill (?:\w+ ){0,2}(?:same (?:error|issue|problem|result)|stuck|fail\w*|errors?|broken|"
    r"crash\w*|happen\w*|getting|gets?|no|not|nothing|(?:ca|does|is|wo)n['’]?t|cannot|problem|"
    r"issue)\b|\b(?:no (?:luck|success|joy)|to no avail|persists)\b"
    rf"|\b(?:that|this|it) \w* ?{_NOT} (?:seem to )?(?:work|help|solv|fix|resolv)(?:e|ed|ing)?\b"
)
# These indicate failure only in a sentence that the tagger labelled `disagree`.
_WEAK_FAILURE = re.compile(
    r"(?i)\b(?:still|tried|same (?:error|issue|problem|result)|but (?:it|when|I get)|after \w+ing|"
    rf"no (?:change|effect|difference))\b|{_NOT} (?:seem to )?(?:work|help|solv|fix|chang)"
)
_HYPOTHETICAL = re.compile(
    r"(?i)\b(?:if|would\w*|perhaps|maybe|unless|assumed|why|can['’]?t help|you)\b"
)
_SUCCESS = re.compile(
    r"(?i)\b(?:never ?mind|nvm|solved|resolved|fixe[ds]|figured (?:it|this) out|found (?:it|the)|"
    r"works|worked|working (?:now|again)|did the trick|sorted|successfully|ignore (?:this|my))\b"
)
_CONTENT_ACTS = frozenset({"statement", "suggestion", "disagree", NONE})
_SUPPORT_KINDS = ("issue", "ticket")
_DISCUSSION_KINDS = ("pull_request", "transcript")
# Outside a tracker, a post reports a problem only if one of its first statements does.
_LEADING_STATEMENT_COUNT = 4
# A report of failure is among the asker's next messages after the answer.
_MAX_FOLLOW_UP_COUNT = 2


class Problem(NamedTuple):
    """A sentence that reports a problem. After a failed answer, its author and what was asked."""

    sentence: SentenceIndex
    answer_author: Name | None = None
    question_text: str = ""


def find_unanswered_report(conversation: Conversation) -> Problem | None:
    """Return the problem that the opening post reports, if nobody replied and it still stands."""
    messages = conversation.messages
    kind = conversation.extra.get("kind")
    if not messages or is_automatic(messages[0]) or kind in _DISCUSSION_KINDS:
        return None
    if messages[0].reply_to is not None:  # The opening post is not in the export.
        return None
    for message_index, message in enumerate(messages[1:], 1):
        if not is_automatic(message) and (
            message.author is None
            or message.author != messages[0].author
            or _reports_success(conversation, message_index)
        ):
            return None
    statements = [
        (index, get_text(conversation, index))
        for index, acts in _iterate_sentences(conversation, 0)
        if acts & {"statement", "disagree", "rhetorical"}
    ]
    title = conversation.title or ""
    if kind in _SUPPORT_KINDS:
        candidates = statements
        is_problem = kind == "ticket" or _ISSUE_PROBLEM.search(f"{title}\n{messages[0].text}")
    else:
        candidates = statements[:_LEADING_STATEMENT_COUNT]
        is_problem = _PROBLEM.search(title)
        is_taken_on = any(COMMITMENT in acts for _, acts in _iterate_sentences(conversation, 0))
        if is_taken_on or any(map(_ANNOUNCEMENT.search, [title, *dict(candidates).values()])):
            return None
    for index, text in candidates:
        if _PROBLEM.search(text):
            return Problem(index)
    if statements and (is_problem or _has_bug_label(conversation)):
        return Problem(statements[0][0])
    return None


def find_failed_answers(conversation: Conversation, items: Sequence[TrackedItem]) -> list[Problem]:
    """Return each asker's report that an answer failed, unless an answer or success follows it."""
    messages = conversation.messages
    if not messages or conversation.extra.get("kind") in _DISCUSSION_KINDS:
        return []
    askers_by_answer: defaultdict[int, dict[Name | None, str]] = defaultdict(dict)
    resolving_messages = {index.message for item in items for index in item.resolutions}
    for item in items:
        for index in item.answers:
            asker = messages[item.sentences[0].message].author
            askers_by_answer[index.message][asker] = item.text

    answer_authors: dict[Name | None, Name | None] = {}
    question_texts: dict[Name | None, str] = {}
    follow_up_counts: Counter[Name | None] = Counter()
    failures: dict[Name | None, Problem] = {}
    for message_index, parent in enumerate(find_parents(conversation)):
        author = messages[message_index].author
        if not message_index or author is None or is_automatic(messages[message_index]):
            continue
        acts = set().union(*(acts for _, acts in _iterate_sentences(conversation, message_index)))
        askers = askers_by_answer[message_index]
        if "suggestion" in acts:  # Advice answers an opening post, even one that asks nothing.
            askers.setdefault(messages[0].author, "")
        replied_to = (parent or messages[message_index - 1]).author
        if acts & _CONTENT_ACTS and replied_to in failures:
            askers.setdefault(replied_to, "")
        for asker in askers.keys() - {author}:
            question_texts[asker] = askers[asker] or question_texts.get(asker, "")
            answer_authors[asker], follow_up_counts[asker] = author, 0
            failures.pop(asker, None)

        follow_up_counts[author] += 1
        if author not in answer_authors:
            continue
        failure = _find_failure(conversation, message_index)
        if message_index in resolving_messages:
            failures.pop(author, None)
        elif failure and follow_up_counts[author] <= _MAX_FOLLOW_UP_COUNT:
            problem = Problem(failure, answer_authors[author], question_texts[author])
            failures.setdefault(author, problem)
        elif not failure and _reports_success(conversation, message_index):
            failures.pop(author, None)
    return list(failures.values())


def _iterate_sentences(
    conversation: Conversation, message_index: int
) -> Iterator[tuple[SentenceIndex, set[str]]]:
    for index, sentence in enumerate(conversation.messages[message_index].sentences):
        yield SentenceIndex(message_index, index), get_fine_acts(sentence)


def _find_failure(conversation: Conversation, message_index: int) -> SentenceIndex | None:
    """Return a message's first sentence that reports failure, unless success follows it."""
    failure = None
    for index, acts in _iterate_sentences(conversation, message_index):
        text = get_text(conversation, index)
        if "disagree" in acts:
            is_failure = bool(_FAILURE.search(text) or _WEAK_FAILURE.search(text))
        else:
            is_statement = not acts.isdisjoint({"statement", "thanks"})
            is_failure = bool(is_statement and _FAILURE.search(text)) and not _HYPOTHETICAL.search(
                text
            )
        if is_failure:
            failure = failure or index
        elif _is_success(text, acts):
            failure = None
    return failure


def _reports_success(conversation: Conversation, message_index: int) -> bool:
    return any(
        _is_success(get_text(conversation, index), acts)
        for index, acts in _iterate_sentences(conversation, message_index)
    )


def _is_success(text: str, acts: set[str]) -> bool:
    is_claim = acts & {"statement", "agree", "thanks", "apology", "request"}
    return bool(is_claim and _SUCCESS.search(text) and not re.search(_NOT, text))


def _has_bug_label(conversation: Conversation) -> bool:
    labels = conversation.extra.get("labels")
    return isinstance(labels, list) and any("bug" in str(label).lower() for label in labels)
