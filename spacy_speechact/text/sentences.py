"""Split informal writing into sentences."""

import re

from .lines import make_word_set, normalise_newlines, restore_offsets
from .run_ons import is_unspaced_boundary, split_run_ons
from .signatures import SIGN_OFF

_EMOJI = r"\u2600-\u27bf\U0001f300-\U0001faff\ufe0f\u200d"
_EMOTICON = rf"(?:>?[:;=]-?[()DPpO]+|<3|\^_*\^|[{_EMOJI}]++)(?!\S)"
_CLOSERS = r"[\"'”’)\]*_]*+"
# Words that are capitalised only at the start of a sentence.
_OPENER = (
    r"(?:The|This|That|These|There|They|It|We|You|He|She|If|But|However|Also|So|Please|Thanks?"
    r"|What|When|Where|Why|How|Is|Are|Does|Do|Did|Can|Could|Would|Should|Any|My|Our|Here|Let"
    r"|Then|Now|Maybe|Yes|Just|Hope|For|In|As|And|After|Not)(?![\w-])"
)

# A candidate boundary. The last group that matches is the whitespace after it, and gives its kind.
_AFTER_MARK = (
    r"(?:(?<=\n)(?P<line>\s*+)"
    rf"|(?<=[.?!…])(?<![.?!…]{{2}})[.?!…]*+{_CLOSERS}(?: ?{_EMOTICON}){{0,3}}+"
    rf"(?:(?P<stop>\s++|(?<=[a-z]{{2}}[.?!])(?={_OPENER} |I[ '’]))"
    r"|(?<=[.?!])(?P<unspaced>)(?=[A-Za-z][a-z'’]{0,14}+(?:[ ,]|[.?!]*+(?!\S))))"
    rf"|(?:(?<=[{_EMOJI}])|(?<=[:;]\))|(?<=[:;]-\)))(?P<emoticon> ++)(?={_OPENER} |Who |I[ '’]))"
)
_CANDIDATE = re.compile(rf"[.?!…\n){_EMOJI}]{_AFTER_MARK}")
# The same for ASCII text, in which a smaller character class makes the scan faster.
_ASCII_CANDIDATE = re.compile(rf"[.?!\n)]{_AFTER_MARK}")
_LOG_BEFORE_QUESTION = re.compile(
    r"((?:[\[\]\d/:., TZ+-]{0,36}+(?:INFO|DEBUG|WARN|ERROR|FATAL)|[\w.]{1,60}Error:).{1,300}?"
    r"(?:[,;]| -)) ++(?=(?:is|are|does|do|did|can|could|should|why|what|how|any\w*) )"
)
_ENDS_IN_WORDS = re.compile(r"\w \w[\w'’]*+\W++$")
_NONFINAL_ABBREVS = make_word_set(
    "mr mrs ms dr prof st mt rev gen col lt sgt capt gov sen rep messrs vs v e.g eg i.e ie cf viz "
    "approx incl esp resp w.r.t a.k.a p.s ps p.p.s n.b attn"
)
_AMBIGUOUS_ABBREVS = make_word_set(
    "etc inc ltd co corp bros jr sr al dept univ ave blvd rd min mins max sec hr hrs yr yrs lb lbs "
    "oz ft est govt misc appt prob info ph.d mon tue tues wed thu thur thurs fri"
)
_BEFORE_NUMBER = make_word_set(
    "no nos nr fig figs eq vol ch p pp ext tel ca ver ref art jan feb mar apr jun jul aug sep sept "
    "oct nov dec ph mob para"
)
_NONFINAL_WORDS = make_word_set(
    "a an the of to in on at by for from with and or but as than that if is are was were be my "
    "your our their its i we has have will would can could should not about into which"
)
_INITIALS = re.compile(r"(?:[a-z]\.)+[a-z]")
_LIST_NUMBER = re.compile(r"\(?(?:\d{1,2}(?:\.\d\d?)*|[a-hA-H]|[ivx]{1,4})")
_LIST_ITEM = re.compile(r"(?:[-*+•–·]+|\(?(?:\d{1,2}|[a-h])[.)]|\[\d{1,2}\]|#{1,6})[ \t]|[-•]\w")
_STARTS_SENTENCE = re.compile(rf"{_OPENER}|I[ '’]")
_IS_OPENER = re.compile(_OPENER)
_GREETING = re.compile(
    r"(?i:hi|hello|hey|dear|greetings|good (?:morning|afternoon|evening|day))\b[^,]{0,35},?"
    rf"|(?:{SIGN_OFF}(?: [A-Z]\w+)?|(?!{_OPENER})[A-Z]\w+(?: [A-Z]\w+)?(?=,)),?"
)

# Mail is wrapped between these widths: a shorter line, or a longer one, was ended on purpose.
_MIN_WRAP_WIDTH, _MAX_WRAP_WIDTH = 60, 100


def split_sentences(text: str, start: int = 0, end: int | None = None) -> list[tuple[int, int]]:
    """Return the sentences of `text[start:end]` as offsets into `text`, trimmed and not empty."""
    raw_text = text[start:end]
    part = normalise_newlines(raw_text)
    sentences = split_at_punctuation(part)
    if "?" in part and ("ERROR" in part or "Error" in part or "] " in part):
        sentences = [result for span in sentences for result in _split_log_question(part, *span)]
    sentences = restore_offsets(split_run_ons(part, sentences), raw_text)
    return [(start + a, start + b) for a, b in sentences] if start else sentences


def split_at_punctuation(text: str, *, use_model: bool = True) -> list[tuple[int, int]]:
    """Return the sentences that punctuation and line feeds delimit, as offsets into `text`.

    With `use_model`, the boundary model examines each stop that no space follows.
    """
    part = text.rstrip()
    first = len(part) - len(part.lstrip())
    sentences = []
    for match in (_ASCII_CANDIDATE if part.isascii() else _CANDIDATE).finditer(part, first):
        mark, following = match.span()
        kind = match.lastgroup or ""
        stop, gap = match.start(kind), match[kind]
        if kind == "stop":
            newlines = gap.count("\n")
            ends = newlines > 1 or _is_stop_boundary(part, first, mark, stop, following, newlines)
        elif kind == "line":
            stop = mark
            while part[stop - 1].isspace():
                stop -= 1
            ends = "\n" in gap or _is_line_boundary(part, first, stop, following)
        elif kind == "unspaced":
            ends = use_model and is_unspaced_boundary(part, first, mark, following)
        else:
            ends = bool(_ENDS_IN_WORDS.search(part, max(first, mark - 40), stop))
        if ends:
            sentences.append((first, stop))
            first = following
    if part:
        sentences.append((first, len(part)))
    return sentences


def _split_log_question(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """Separate a pasted log line from the question that follows it, so that each gets a label."""
    match = text[end - 1] == "?" and _LOG_BEFORE_QUESTION.match(text, start, end)
    return [match.span(1), (match.end(), end)] if match else [(start, end)]


def _is_stop_boundary(
    text: str, first: int, mark: int, stop: int, following: int, newlines: int
) -> bool:
    """Return whether the punctuation at `mark:stop` ends the sentence that starts at `first`."""
    ending, next_character = text[mark:stop], text[following]
    if newlines and _LIST_ITEM.match(text, following):
        return True
    if mark == first or next_character in ",;).?":
        return False
    if ending != ".":
        if ending.startswith(("..", "…")) and "?" not in ending and "!" not in ending:
            if next_character.isupper():
                return True
            return bool(newlines) and _is_line_boundary(text, first, stop, following)
        # 'He asked "why?" and left' and "it failed (again!) today" continue.
        return not (next_character.islower() and ending[-1] in "\"'”’)]" and ending[1] not in " :")
    words = text[max(first, mark - 16) : mark].rsplit(None, 1)
    raw_text = words[-1].lstrip("(\"'“[") if words else ""
    word = raw_text.lower()
    if word in _NONFINAL_ABBREVS:
        return False
    if word in _BEFORE_NUMBER:
        return not next_character.isdigit()
    if len(word) <= 5 and _LIST_NUMBER.fullmatch(word):
        before = text[max(first, mark - 16) : mark - len(word)].rstrip(" \t(")
        if not before or before[-1] in ":\n":
            return False
    is_initial = len(word) == 1 and raw_text.isupper()
    if is_initial or word in _AMBIGUOUS_ABBREVS or ("." in word and _INITIALS.fullmatch(word)):
        return bool(_STARTS_SENTENCE.match(text, following)) or (
            next_character.isupper() and (word == "etc" or bool(newlines))
        )
    return True


def _is_line_boundary(text: str, first: int, stop: int, following: int) -> bool:
    """Return whether the unpunctuated line end at `stop` is deliberate, and not a hard wrap."""
    if _LIST_ITEM.match(text, following):
        return True
    window = max(0, stop - 2 * _MAX_WRAP_WIDTH)
    line_start = max(window, text.rfind("\n", window, stop) + 1)
    line = text[max(first, line_start) : stop]
    last_word = line.rsplit(None, 1)[-1]
    width = stop - line_start
    # In chat, "count me in" is complete.
    if (last_word in _NONFINAL_WORDS or last_word == "I") and width >= _MIN_WRAP_WIDTH // 3:
        return bool(_IS_OPENER.match(text, following))
    if first >= line_start and _GREETING.fullmatch(line.lstrip()):
        return True
    next_word = text[following : following + _MAX_WRAP_WIDTH].split(None, 1)[0]
    is_full = width + len(next_word) >= _MIN_WRAP_WIDTH and width <= _MAX_WRAP_WIDTH
    if last_word.endswith(":"):
        return not (is_full and next_word.isalpha() and next_word.islower())
    if last_word.endswith(","):
        # A name under "Hope that helps," closes its paragraph.
        return not is_full and next_word[0].isupper() and next_word != "I"
    if next_word[0].islower():
        # Someone who began this sentence with a capital would begin the next with one.
        return not (is_full or first < line_start or text[first].isupper())
    return not is_full or next_word.endswith(":") or bool(_IS_OPENER.match(text, following))
