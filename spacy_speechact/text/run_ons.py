"""Split the sentences that punctuation leaves joined: unpunctuated ones, and overlong ones."""

import math
import re
from bisect import bisect_right
from itertools import accumulate
from string import ascii_letters, digits

from .lines import make_word_set

# Well-punctuated text needs neither the model nor numpy.
lazy from .boundary_model import CONTEXT_WORDS, PADDING, is_known_word, score_boundaries

# The tagger reads this many tokens of a sentence.
MAX_SENTENCE_TOKENS = 64

# A sentence has up to three signs of missing punctuation: a lower-case start, no final
# punctuation, and no well-formed sentence in its passage. By their number: the minimum number of
# words that is examined, and the minimum logit of a boundary.
_SETTINGS = {2: (10, 1.5), 3: (4, 0.5)}
_NO_SETTING = math.inf, 1.5
# Of boundaries this close, the weaker one must be more likely than not.
_SUPPRESSION_WORDS = 2
_MIN_PART_WORDS = 6
_MAX_SEPARATOR_FRACTION = 0.45
# Logits added for a sign of a clause boundary, and subtracted inside code, brackets or quotes.
_CLAUSE_BONUS, _ENCLOSED_PENALTY = 4.0, 4.0

_WELL_FORMED_ENDING = re.compile(r"[.?!…][\"'”’)\]*_]*+(?: ?\W{1,8}| [:;]-?\w| :\w++:)?$")
_CONJUNCTIONS = make_word_set("and or then while which")
_SUBORDINATORS = make_word_set("but so because although though however whereas")
_SUBJECTS = make_word_set("i we you he she they it there can could would please also then if")
# At least as many matches as spaCy's English tokenizer gives tokens, on prose.
_TOKEN = re.compile(r"(?:https?://|www\.)\S+\w|['’]?\w+(?:[.@]\w+)*|(\S)\1*|\s\s+|\n")
_WORD = re.compile(r"\S+")
_ALPHANUMERIC = (ascii_letters + digits).encode()

_ENCLOSED = re.compile(r'`[^`]*+`|\([^()]*+\)|"[^"]*+"')

_UNSPACED_TOKEN = re.compile(r"(?:[A-Za-z][a-z'’]++|\d++)[.?!]++[A-Za-z][a-z'’]*+[,.?!]*+")
_OPENERS = make_word_set(
    "i im ill ive we you he she they its the this that there please pls plz thanks thank "
    "what when where why how who can could would should will does did but also"
)
_SHORT_WORDS = make_word_set("it is my do if no ok so am u")
_EXTENSIONS = make_word_set(
    "com org net edu gov info biz dev app "
    "txt csv json xml html pdf doc xls zip exe log conf cfg config ini png jpg frame table"
)
_UNSPACED_LOGIT, _UNSPACED_OPENER_LOGIT = 0.5, -2.5
_CONTEXT_LENGTH = 80


def split_run_ons(text: str, sentences: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Split further those of one passage's `sentences` that need it. Offsets are into `text`."""
    candidates = []
    has_well_formed = False
    for index, (start, end) in enumerate(sentences):
        sign_count = text[start].islower() + _is_unfinished(text, start, end)
        has_well_formed = has_well_formed or (not sign_count and text[start].isupper())
        is_overlong = end - start > 2 * MAX_SENTENCE_TOKENS and _is_overlong(text[start:end])
        if sign_count or is_overlong:
            candidates.append((index, sign_count, is_overlong))
    selected = []
    tokens: list[str] = []
    for index, sign_count, is_overlong in candidates:
        min_words, threshold = _SETTINGS.get(sign_count + (not has_well_formed), _NO_SETTING)
        start, end = sentences[index]
        if is_overlong or text.count(" ", start, end) + 1 >= min_words:
            words = text[start:end].split()
            if len(words) > 1:
                tokens += [PADDING] * CONTEXT_WORDS * bool(tokens)
                selected.append((index, len(tokens), len(words), threshold, is_overlong))
                tokens += words
    if not selected:
        return sentences
    logits = score_boundaries(tokens)
    parts = {}
    for index, offset, word_count, threshold, is_overlong in selected:
        scores = logits[offset : offset + word_count - 1]
        if is_overlong or max(scores) > threshold:
            spans = [match.span() for match in _WORD.finditer(text, *sentences[index])]
            for match in _ENCLOSED.finditer(text, *sentences[index]):
                first, last = (bisect_right(spans, (edge, len(text))) - 1 for edge in match.span())
                scores[first:last] = [score - _ENCLOSED_PENALTY for score in scores[first:last]]
            ends = [*_select_boundaries(scores, threshold), word_count]
            if is_overlong:
                ends = _limit_length(text, spans, scores, ends)
            parts[index] = [
                (spans[a][0], spans[b - 1][1]) for a, b in zip([0, *ends], ends, strict=False)
            ]
    if not parts:
        return sentences
    return [part for index, span in enumerate(sentences) for part in parts.get(index, (span,))]


def is_unspaced_boundary(text: str, first: int, mark: int, following: int) -> bool:
    """Distinguish "refund.when will" from "data.frame", at the punctuation `mark:following`.

    The sentence starts at `first`.
    """
    before = text[max(first, mark - _CONTEXT_LENGTH) : mark].split()
    after = text[following : following + _CONTEXT_LENGTH].split()
    punctuation = text[mark:following]
    if not before or not _UNSPACED_TOKEN.fullmatch(before[-1] + punctuation + after[0]):
        return False
    word = after[0].rstrip(",.?!").replace("’", "").replace("'", "").lower()
    is_opener = word in _OPENERS
    # Archives write "doesn?t" and "we?re" for a typographic apostrophe.
    is_word = len(word) > 2 and word not in _EXTENSIONS and not text[mark - 1].isspace()
    if not (is_opener or ((is_word or word in _SHORT_WORDS) and is_known_word(word))):
        return False
    if punctuation.strip("."):
        return True
    # An author who capitalises sentences would have capitalised this one.
    is_consistent = text[first].islower() or after[0][0].isupper()
    if not (is_opener or (is_consistent and is_known_word(before[-1].lower()))):
        return False
    # An ellipsis often marks a pause within a sentence.
    is_likely = (is_opener or word in _SHORT_WORDS) and (punctuation == "." or is_consistent)
    logit = score_boundaries(before + after)[len(before) - 1]
    return logit > (_UNSPACED_OPENER_LOGIT if is_likely else _UNSPACED_LOGIT)


def _is_unfinished(text: str, start: int, end: int) -> bool:
    if text[end - 1] in ".?!":
        return False
    return text[end - 3 : end].isalnum() or not _WELL_FORMED_ENDING.search(
        text, max(start, end - 24), end
    )


def _is_overlong(sentence: str) -> bool:
    """Return whether `sentence` is prose of more than MAX_SENTENCE_TOKENS tokens."""
    # A cheap upper bound first: a space adds one token, and any other separator at most two.
    separator_count = len(sentence.encode("ascii", "replace").translate(None, _ALPHANUMERIC))
    if 2 * separator_count - sentence.count(" ") + sentence.count("  ") < MAX_SENTENCE_TOKENS:
        return False
    # Pasted data is mostly separators. Splitting it would only give the tagger more to read.
    is_data = separator_count > _MAX_SEPARATOR_FRACTION * len(sentence)
    return not is_data and len(_TOKEN.findall(sentence)) > MAX_SENTENCE_TOKENS


def _select_boundaries(scores: list[float], threshold: float) -> list[int]:
    """Return the number of words before each boundary whose score exceeds `threshold`."""
    return [
        index + 1
        for index, score in enumerate(scores)
        if score > threshold
        and (
            score > 0.5
            or score
            == max(scores[max(0, index - _SUPPRESSION_WORDS) : index + _SUPPRESSION_WORDS + 1])
        )
    ]


def _limit_length(
    text: str, spans: list[tuple[int, int]], scores: list[float], ends: list[int]
) -> list[int]:
    """Add to `ends` the best clause boundaries, until no part exceeds MAX_SENTENCE_TOKENS."""
    words = [text[start:end] for start, end in spans]
    starts = [start for start, _ in spans]
    chunks = (text[a:b] for a, b in zip(starts, [*starts[1:], spans[-1][1]], strict=True))
    token_counts = [0, *accumulate(len(_TOKEN.findall(chunk)) for chunk in chunks)]

    def score_split(count: int) -> float:
        word, next_word = [*map(str.lower, words[count : count + 2]), ""][:2]
        has_comma = words[count - 1][-1] in ",;:"
        starts_clause = word in _SUBORDINATORS or (
            word in _CONJUNCTIONS and (has_comma or next_word in _SUBJECTS)
        )
        return scores[count - 1] + _CLAUSE_BONUS * (has_comma + starts_clause)

    limited = [0]
    for end in ends:
        while (
            end - limited[-1] > 1
            and token_counts[end] - token_counts[limited[-1]] > MAX_SENTENCE_TOKENS
        ):
            start = limited[-1]
            last = bisect_right(token_counts, token_counts[start] + MAX_SENTENCE_TOKENS) - 1
            last = max(start + 1, min(last, end - _MIN_PART_WORDS))
            limited.append(
                max(range(min(start + _MIN_PART_WORDS, last), last + 1), key=score_split)
            )
        limited.append(end)
    return limited[1:]
