"""Attribution lines and header blocks, and the earlier mail that follows them unmarked."""

import re
from typing import NamedTuple

from .lines import EXCLUDED, OWN, QUOTED, Lines, compile_line_start, is_prose

# The writer's mail program picks the language of these lines, even on an English list.
_WROTE = (
    r"wrote|writes|schrieb|schreef|skrev|a .{1,2}crit|escribi.|escreveu|ha scritto|kirjoitti"
    r"|napisa.|napsal|.rta|yazd.|написал|пишет|写道"
)
_FROM = r"From|FROM|Von|De|Van|Da|Fra|Från|Od|Lähettäjä|От|От кого|发件人|差出人"
_SENT = (
    r"Sent|SENT|Gesendet|Envoy.(?: le)?|Enviad[oa](?: el| em)?|Verzonden|Inviato|Sendt|Skickat"
    r"|Wysłano|Lähetetty|Отправлено|发送时间|送信日時"
)
_SUBJECT = (
    r"Subject|SUBJECT|Betreff|Objet|Sujet|Asunto|Assunto|Onderwerp|Oggetto|Emne|Ämne|Temat|Aihe"
    r"|Тема|主题|件名"
)
_OTHER_FIELD = (
    r"To|TO|C[cC]|B(?:cc|CC)|Date|DATE|Reply-[Tt]o|Importance|Attachments|Message-I[dD]|An|Datum"
    r"|[AÀ]|Para|Fecha|Data|Aan|Till?|Dato|Do|Кому|Дата|收件人|宛先"
)
_FIELD = re.compile(rf"\**(?:({_FROM})|({_SENT}|{_SUBJECT})|{_OTHER_FIELD})\**\s?[:：]")
_EARLIER_MAIL = (
    r"original (?:message|appointment|e-?mail)|reply message|urspr.{1,2}ngliche nachricht"
    r"|message d'origine|mensaje original|mensagem original|messaggio originale"
    r"|oorspronkelijk bericht|oprindelig (?:besked|meddelelse)|исходное сообщение"
)
_FORWARD = (
    r"forwarded (?:message|by)|weitergeleitete nachricht|message transf|пересылаемое сообщение"
)
# Help desks put this over the ticket in their mail, and it comes back under each reply.
_REPLY_LINE = (
    r"[^\w\n]{0,40}+(?i:(?:please )?(?:(?:type|write|enter|reply|respond)[\w ]{0,30} above"
    r"|do not (?:write|type|edit|reply) below) this line(?: to [\w ]{1,40})?)[^\w\n]*+$"
)
_BANNER = re.compile(
    rf"[-_=]{{2,}}+ ?(?:{_EARLIER_MAIL}|(?P<forward>{_FORWARD}))"
    r"|(?P<apple>begin forwarded message:)"
    rf"|{_REPLY_LINE}",
    re.IGNORECASE,
)
_FORWARD_END = re.compile(r"-+ ?end (?:of )?(?:forwarded|original) message", re.IGNORECASE)
HEADER_START = compile_line_start(
    rf"[-_=]{{2}}|Begin forw|(?=[\WDdEePpRrTtWw])"
    rf"{_REPLY_LINE}|(?=[^:：\n]{{1,24}}+[:：]){_FIELD.pattern}"
)

# The last line of an attribution ends in a colon, or else has the form "On ... wrote". Unlike
# most such lines, it does not end in a lower-case word other than its verb.
_VERB_ENDINGS = "|".join(
    f"(?<={ending}:)" for ending in [*_WROTE.replace("a .{1,2}", "").split("|"), "said", "ing"]
)
_NAME_ENDINGS = "|".join(rf"(?<=[^a-z ][a-z]{{{length}}}:)" for length in range(1, 16))
ATTRIBUTION_END = compile_line_start(
    rf".*+(?:(?<=:)(?:(?<![a-z]:)|{_NAME_ENDINGS}|{_VERB_ENDINGS})|(?<=:\s)|(?<=:\s\s))"
    r"|(?:-+ )?On .{10,200} wrote[ -]*+$"
)
_VERB = re.compile(rf"\b(?:{_WROTE}|said the following)(?![a-z])")
_ENDS_IN_VERB = re.compile(rf"\b(?:{_WROTE}|said)(?: in (?:message|article).*)?\s?:$")
_DATE = re.compile(r"(?<!\d)(?:(?:19|20)\d\d(?!\d)|\d\d?[/.]\d\d?[/.]\d\d)")
_TIME = re.compile(r"\d[:.h]\d\d")
_OPENING = re.compile(r"On .{0,20}\d|In (?:article |message )?<")
_ADDRESS = re.compile(r"\w@\w|<\s?\S{1,64} at \S{1,64}\s?>|mailto:")
_ENDS_IN_ADDRESS = re.compile(r"(?:@| at )[\w.-]+\s?[>)]+(?: \S{1,12})?\s?:$")
# Before a capital these are part of a name, as in "Sales and Support".
_LINKING_WORD = re.compile(r" (?:the|with|for|and|to|our) (?![A-Z]|the [A-Z])")
# Between a program's date and its address, any words are the sender's name.
_WHOLE_ATTRIBUTION = re.compile(r"On .{0,40}\d:\d\d.{0,120}<[^<>]{3,150}> ?wrote:")
_GREETING = re.compile(
    r"(?i:hi|hello|hey|hiya|dear|greetings|(?:good )?(?:morning|afternoon|evening)|all|team|folks"
    r"|everyone),?(?: (?!(?i:thank|done|yes|no\b|ok))[\w.'’-]+)*,"
)

_TIME_OR_DATE = re.compile(
    r"\W*+\d\d?(?:[:./-]\d| ?[ap]m\b|(?:st|nd|rd|th)? [A-Z][a-z]+\b[\d ,]*+$)"
)
_DATED_LINE = re.compile(
    rf"^\**(?:{_SENT}|Date|DATE|Dat[aou]m?|Fecha|Дата)\**\s?[:：]|\d[/.]\d\d?[/.]\d\d|\d:\d\d"
)
_SAYS_FORWARDED = re.compile(r"(?i)\b(?:fyi|fwd?|forward\w*|below)\b")
_SAYS_HEADERS = re.compile(r"(?i)\bheaders?\b.*:$")
_SAYS_INLINE = re.compile(r"\bin-?line\b|\b(?:answers|comments|replies|responses) below", re.I)
_TAGGED_REPLY = re.compile(r"\[[A-Z][A-Za-z]{1,11}\]:? *\w")

_MAX_ATTRIBUTION_LENGTH = 300


class _ReplyHeader(NamedTuple):
    """Lines that introduce an earlier message. Unmarked history requires `is_certain`."""

    start: int
    end: int
    is_certain: bool
    is_forward: bool = False
    # Lines of the author's that may come between the header and a marked quotation.
    max_gap_lines: int = 0
    # Outlook does not mark the body below its header: a marked quotation there is part of it.
    is_outlook: bool = False


def mark_history(lines: Lines) -> None:
    headers = []
    for pattern, rule in (HEADER_START, _parse_header_block), (ATTRIBUTION_END, _parse_attribution):
        for index in lines.find_matches(pattern):
            if header := rule(lines, index):
                lines.mark_range(header.start, header.end, EXCLUDED)
                headers.append(header)
    if headers:
        _mark_unmarked_mail(lines, sorted(headers))


def _mark_unmarked_mail(lines: Lines, headers: list[_ReplyHeader]) -> None:
    first_own = next((index for index in range(len(lines)) if lines.is_own(index)), len(lines))
    above = [line for index in range(first_own, headers[0].start) if (line := lines[index])]
    says_inline = any(map(_SAYS_INLINE.search, above))
    says_below = says_inline or any("below" in line for line in above)
    # With nothing above the first header, or only "Hi Ann,", the author's words are below it.
    if len(above) == 1 and _is_greeting(above[0], lines, headers[0]):
        first_own = lines.skip_blanks(headers[0].end)
    marked_end = 0
    for header in headers:
        if header.start < marked_end or not header.is_certain:
            continue
        is_top_post = header.is_outlook and header is headers[0] and not says_below
        if _precedes_quote(lines, header) and not is_top_post:
            continue
        if first_own < header.start or header.is_forward:
            marked_end = _mark_to_end(lines, header.end, keep_tagged=says_inline)


def _is_greeting(line: str, lines: Lines, header: _ReplyHeader) -> bool:
    """Distinguish "Hi Ann," from "Done, thanks,". A bare "Ann," must occur in `header`."""
    if not line.endswith(",") or len(line.split()) > 3:
        return False
    rows = (lines[index] for index in range(header.start, header.end))
    names = " ".join(row for row in rows if not ((field := _FIELD.match(row)) and field[2]))
    return bool(_GREETING.fullmatch(line)) or line[:-1].split(" ")[0] in re.findall(r"\w+", names)


def _mark_to_end(lines: Lines, start: int, *, keep_tagged: bool) -> int:
    """Mark earlier mail, apart from replies written into it as "[Sam] ...". Return its end."""
    in_reply = False
    for index in range(start, len(lines)):
        line = lines[index]
        if _FORWARD_END.match(line):
            lines.kinds[index] = EXCLUDED
            return index
        in_reply = keep_tagged and bool(line) and (in_reply or bool(_TAGGED_REPLY.match(line)))
        if not in_reply:
            lines.kinds[index] = QUOTED
        # Tags further down belong to the authors of older messages.
        keep_tagged = keep_tagged and not _FIELD.match(line)
    return len(lines)


def _precedes_quote(lines: Lines, header: _ReplyHeader) -> bool:
    index = lines.skip_blanks(header.end)
    for _ in range(header.max_gap_lines):
        if lines.get_kind(index) == OWN:
            index = lines.skip_blanks(index + 1)
    return lines.get_kind(index) == QUOTED or lines[index].startswith(">")


def _parse_header_block(lines: Lines, start: int) -> _ReplyHeader | None:
    """Read a banner such as "--- Original Message ---", fields such as "From:", or both."""
    banner = _BANNER.match(lines[start])
    if not banner and not _FIELD.match(lines[start]):
        return None
    end = index = start + 1 if banner else start
    fields, has_sender, is_mail = 0, False, False
    # A field may wrap, and HTML mail may put a blank line after each.
    while index - end <= 2 and index - start < 24 and lines.get_kind(index) == OWN:
        if field := _FIELD.match(lines[index]):
            fields += 1
            has_sender |= bool(field[1]) and not _TIME_OR_DATE.match(lines[index], field.end())
            is_mail |= bool(field[2] or _ADDRESS.search(lines[index]))
            end = index + 1
        elif is_prose(lines[index]) and not lines[index - 1]:
            break
        index += 1
    if banner:
        is_forward = bool(banner["forward"] or banner["apple"])
        return _ReplyHeader(start, end, True, is_forward, is_outlook=lines[start][5:6].isalpha())
    # "From: Leeds / To: York / Date: 3 May" is a journey.
    if not (has_sender and is_mail and fields >= 3):
        return None
    # A mail program always writes the date. Other blocks were pasted, and speech follows them.
    introduction = lines[start - 1] or lines[start - 2]
    is_dated = any(_DATED_LINE.search(lines[row]) for row in range(start - 3, end))
    is_history = is_dated or _SAYS_FORWARDED.search(introduction)
    is_certain = bool(is_history) and not _SAYS_HEADERS.search(introduction)
    return _ReplyHeader(start, end, is_certain, is_outlook=True)


def _parse_attribution(lines: Lines, last: int) -> _ReplyHeader | None:
    """Read "On 3 May 2024, Ann <ann@example.org> wrote:", which may wrap, up to its last line."""
    start, words = last, lines[last]
    if " wrote" not in words and not words.endswith("wrote:") and is_prose(words):
        return None
    while not (_DATE.search(lines[start]) or _OPENING.match(lines[start])):
        if last - start == 3 or not lines.is_own(start - 1):
            start = last
            break
        start -= 1
    if start < last:
        if lines[start][-1] in ".?!" or is_prose(lines[start]):
            start = last
        words = " ".join(lines[index] for index in range(start, last + 1))
    if _WHOLE_ATTRIBUTION.fullmatch(words):
        return _ReplyHeader(start, last + 1, True, max_gap_lines=4)
    if len(words) > _MAX_ATTRIBUTION_LENGTH or is_prose(words.replace("you wrote", "wrote")):
        return None
    dated, verb = _DATE.search(words), _VERB.search(words)
    # "In 1905 Einstein wrote:" has a year too, but no address, time or day.
    exact = _ADDRESS.search(words) or _TIME.search(words) or _OPENING.match(words)
    has_timestamp = (verb and exact) or (_TIME.search(words) and _ENDS_IN_ADDRESS.search(words))
    if dated and has_timestamp and not _LINKING_WORD.search(words):
        return _ReplyHeader(start, last + 1, True, max_gap_lines=4)
    header = _ReplyHeader(start, last + 1, False)
    if _ENDS_IN_VERB.search(words) or _ENDS_IN_ADDRESS.search(words) or (verb and exact):
        return header if _precedes_quote(lines, header) else None
    return None
