"""Signatures: the titles, addresses and slogans below a sign-off or a `--` line."""

import re
from itertools import takewhile

from .lines import EXCLUDED, OWN, Lines, compile_line_start, is_prose

SIGN_OFF = (
    r"(?:(?:[Ww]ith |[Aa]ll the |[Vv]ery |[Mm]any |[Bb]est |[Kk]ind(?:est)? |[Ww]arm(?:est)? "
    r"|[Yy]ours |[Tt]hanks?(?: you)?(?:,| and| &) ){0,3}"
    r"(?:[Bb]est|[Rr]egards|[Ww]ishes|[Cc]heers|[Ss]incerely|[Ff]aithfully|[Yy]ours|HTH"
    r"|[Tt]hanks(?: again| a lot| in advance)?|[Tt]hank [Yy]ou))"
)
SIGNATURE_START = compile_line_start(
    rf"(?:--|__|—+)[ \t\xa0]*+$|(?=[A-Z][^\n]{{2,30}}+$){SIGN_OFF}[,.!]?[ \t]*+$"
)
_NAME = re.compile(rf"(?!{SIGN_OFF}\b)[-/~ ]{{0,3}}[^\W\d][\w.'?-]*+(?:,? [A-Z][\w.'?-]*+){{0,3}}")
# A job title, an organisation or a telephone number.
_TITLE = re.compile(
    r"\d{3}[ ./)-]{1,2}\d{3}[ .-]?\d|\+\d\d? ?\(?\d|\w \| \w|\b(?:Tel|Phone|Fax|Mobile|Universit\w+"
    r"|Institute?|Department|Dept|Inc|Ltd|Limited|LL[CP]|plc|GmbH|Corp(?:oration)?|Manager|Director"
    r"|Engineer|Professor|President|C[EFOT]O|VP|Head of|(?:Co-?)?[Ff]ounder(?= |$)|Officer|Partner"
    r"|Consultant|Analyst|Specialist|Coordinator|Executive|Assistant|Associate|Advis[eo]r|Counsel"
    r"|Administrator|Representative|Secretary|Supervisor|Developer|Designer|Accountant)\b",
    re.MULTILINE,
)
_AFFILIATION = re.compile(rf"@|www\.|\bE-?mail\b|\d{{3}}[ ./)-]{{1,2}}\d{{3}}|{_TITLE.pattern}")
_POSTSCRIPT = re.compile(r"\W?(?:P\.? ?(?:P\.? ?)?S|N\.?B|BTW|Edit|Update)\b", re.IGNORECASE)
# What people add below their signature without "PS", and slogans lack.
_AFTERTHOUGHT = re.compile(
    r"(?i)^(?:also|oh|and|one more|by the way|sorry|here (?:is|are)|here.s|(?:can|could|would|will)"
    r" (?:you|we|some|any))\b|\b(?:forgot|attached|enclosed|please also|let me know|tomorrow"
    r"|tonight|asap|this (?:morning|afternoon)|please (?:send|confirm|review|sign|approve|reply by)"
    r"|by (?:mon|tues|wednes|thurs|fri)day)\b|\bI(?:[ '’])(?!work |(?:do not|don.t) expect)"
    r"|^(?:when|where|who|which|what time|(?:is|are|did|does|has) (?:the|it|there|that))\b.*\?"
)
_ITEM = re.compile(r"(?:[-*•]|\d\d?[.)]) \w")
_LOWER_CASE_WORD = re.compile(r"(?<!\S)[a-z]{3,}[,.!]?(?!\S)")

_MAX_LINES, _MAX_SLOGAN_LINES = 20, 30


def mark_signatures(lines: Lines) -> None:
    for index in lines.find_matches(SIGNATURE_START):
        if lines[index][0].isalpha():
            _mark_address_block(lines, lines.skip_blanks(index + 1))
            continue
        end = _find_signature_end(lines, index)
        lines.mark_range(index, end, EXCLUDED)
        if any(_TITLE.search(lines[row]) for row in range(index + 1, end)):
            _mark_slogans(lines, end)


def _find_signature_end(lines: Lines, delimiter: int) -> int:
    """Return the end of the signature under "--". People also use that to divide their text."""
    end = delimiter + 1
    if not lines.raw[delimiter].startswith("-- ") and _precedes_list(lines, delimiter):
        return end
    while (start := lines.skip_blanks(end)) - delimiter < _MAX_LINES and lines.is_own(start):
        if _is_sentence(lines[start]) or _POSTSCRIPT.match(lines[start]):
            # A slogan directly below the delimiter is a signature if it ends the text.
            stop = start + 1
            while lines.is_own(stop) and stop - start < 5:
                stop += 1
            closes = lines.get_kind(lines.skip_blanks(stop)) != OWN
            is_slogan = start == delimiter + 1 and closes and lines.raw[delimiter].startswith("-- ")
            return stop if is_slogan and "?" not in lines[stop - 1] else end
        end = lines.find_paragraph_end(start)
    return end


def _precedes_list(lines: Lines, delimiter: int) -> bool:
    """Return whether notes or items follow the dashes, where a signature would have a name."""
    start = lines.skip_blanks(delimiter + 1)
    below = [lines[i] for i in takewhile(lines.is_own, range(start, start + _MAX_LINES))]
    worded = [bool(_ITEM.match(line) or _LOWER_CASE_WORD.search(line)) for line in below]
    if 2 * sum(worded) > len(below) and worded[0] and not re.match(SIGN_OFF, below[0]):
        return True
    above = lines[delimiter - 1]
    underlines = (
        lines.is_own(delimiter - 1)
        and not lines[delimiter - 2]
        and len(above.split()) <= 4
        and above[-1] not in ".,?!"
        and not re.match(SIGN_OFF, above)
    )
    return underlines and len(below) > 1 and not any(map(_AFFILIATION.search, below))


def _mark_address_block(lines: Lines, name: int) -> None:
    """Exclude the titles, addresses and slogans below the name under a sign-off."""
    if not lines.is_own(name) or not _NAME.fullmatch(lines[name]):
        return
    end = name + 1
    while lines.get_kind(end) == OWN and not _is_speech_line(lines[end]):
        end += 1
        if end - name > _MAX_LINES:
            return
    block = "\n".join(lines.raw[name + 1 : end])
    # After a blank line, a signature restarts with a name or title. Anything else is content.
    opening = lines[lines.skip_blanks(name + 1)]
    is_attached = lines[name + 1] or _NAME.fullmatch(opening) or _AFFILIATION.search(opening)
    if is_attached and _TITLE.search(block):
        lines.mark_range(name + 1, end, EXCLUDED)
        _mark_slogans(lines, end)
    elif lines.get_kind(end) != OWN and _AFFILIATION.search(block):
        lines.mark_range(name + 1, end, EXCLUDED)


def _mark_slogans(lines: Lines, start: int) -> None:
    """Exclude what follows a full signature, up to a postscript. A long text is no signature."""
    end = index = start
    while lines.get_kind(index) in (OWN, EXCLUDED):
        line = lines[index]
        if index - start > _MAX_SLOGAN_LINES:
            return
        # A reply may follow an attribution or header block; a colon also introduces pasted text.
        if line.endswith(":") or (line.startswith("From") and not lines.is_own(index)):
            break
        if lines.is_own(index) and (_POSTSCRIPT.match(line) or _AFTERTHOUGHT.search(line)):
            break
        index += 1
        if not lines.is_own(index) or lines[index - 1].endswith((".", "?", "!")):
            end = index
    lines.mark_range(start, end, EXCLUDED)


def _is_speech_line(line: str) -> bool:
    is_clause = line.endswith(".") and line.startswith(("The ", "Our ", "Ask ", "Tell "))
    is_title = _TITLE.search(line) and not (is_prose(line) or is_clause or line[-1] in "?:")
    return bool(_POSTSCRIPT.match(line)) or (not is_title and _is_sentence(line))


def _is_sentence(line: str) -> bool:
    words = len(_LOWER_CASE_WORD.findall(line))
    return (
        is_prose(line)
        or words > 2
        or line.endswith("?")
        or (words > 0 and line.endswith((".", "!", ":")))
    )
