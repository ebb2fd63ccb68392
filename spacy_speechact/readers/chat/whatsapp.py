"""WhatsApp's "Export chat", from Android and iOS."""

import logging
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import chain
from typing import NamedTuple

from ...data.conversation import Conversation, Message
from ...errors import InputError
from ...io.decoding import read_lines
from ...io.input_files import InputFile
from ..exports import Entry
from ..line_records import Record, split_records
from .channels import build_chats, split_sessions
from .markup import normalise_markup

_BIDI = "\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\ufeff"
_WITHOUT_BIDI = str.maketrans(dict.fromkeys(_BIDI))
_DATE = r"(?P<a>\d{1,4})\u200f?[./-] ?(?P<b>\d\d?)\u200f?[./-] ?(?P<c>\d{1,4})\.?"
_CLOCK = (
    r"(?P<before>[^\d\]]{0,12}?)(?P<hour>\d\d?)(?:[:.]| h )(?P<minute>\d\d)"
    r"(?:[:.](?P<second>\d\d))?(?P<after>[^\d\]:-]{0,18}?)"
)
# Vietnamese phones and WhatsApp Web write the clock first. Old iPhones end it with a colon.
_DATE_FIRST, _CLOCK_FIRST = (
    re.compile(
        rf"[{_BIDI}]*+(?P<bracket>\[)?[{_BIDI}]*+(?P<time>{time})(?(bracket)\] ?|(?:{separator}))"
    )
    for time, separator in (
        (
            rf"{_DATE}(?P<comma>[,،])?\s{_CLOCK}",
            r"\s[-–]\s|(?(comma)(?(second): (?![a-z])|(?!))|(?!))",
        ),
        (rf"(?=\d){_CLOCK},?\s{_DATE}", r"\s[-–]\s"),
    )
)
_AUTHOR = re.compile(r"([^:\n]{1,100}):(?!//)")
_LOG_LEVEL = re.compile(
    r"\b(?:INFO|DEBUG|WARN(?:ING)?|ERROR|TRACE|FATAL|CRITICAL|NOTICE)\b"
    r"|(?i:^\W*(?:info|debug|warn(?:ing)?|error)\W*$)"
)
# Periods of the day in WhatsApp's locales, without spaces and stops.
_PERIOD_WORDS = {
    "am": (
        "am vorm morgens fm ap öö πμ sa ص 上午 凌晨 清晨 早上 午前 오전 damanhã "
        "damadrugada delamañana delamadrugada inthemorning dumatin pagi pg पूर्वाह्न"
    ),
    "pm": (
        "pm nachm nachmittags mittags abends em ip ös μμ ch م 下午 中午 傍晚 晚上 午後 오후 "
        "datarde danoite delatarde delanoche intheafternoon intheevening noon dusoir petang "
        "ptg sore siang malam अपराह्न"
    ),
    "night": "nachts atnight midnight",
    "24h": "г р be klo kl à às um uhr om ч น h",
}
_PERIODS = {word: period for period, words in _PERIOD_WORDS.items() for word in words.split()}
_FIRST_BUDDHIST_YEAR = 2552  # 2009, when WhatsApp was released, on a Thai phone
_DELETED = re.compile(
    r"(?i)(?:this message was deleted|you deleted this message)(?: (?:by|as) admin.*)?\.?"
    r"|(?:diese nachricht wurde|du hast diese nachricht) gelöscht\.?"
    r"|(?:se eliminó|eliminaste) este mensaje\.?|este mensaje fue eliminado\.?"
    r"|(?:ce message a été supprimé|vous avez supprimé ce message)\.?"
    r"|(?:mensagem apagada|es[st]a mensagem foi apagada|você apagou es[st]a mensagem)\.?"
    r"|(?:questo messaggio è stato eliminato|hai eliminato questo messaggio)\.?"
    r"|(?:dit bericht is|(?:u hebt|je hebt) dit bericht) verwijderd\.?"
)
_EVENT = re.compile(
    r"(?is)null|missed (?:group )?(?:voice|video) call(?:, tap to call back)?"
    r"|waiting for this message.{0,80}"
    r"|messages and calls are end-to-end encrypted\..*|(?-i:POLL):\n.*OPTION: .*"
)
# Android's placeholders have the same form in every language.
_PLACEHOLDER = re.compile(
    r"\A<(?:[^\W\d_]+(?: [^\W\d_]+){1,4}|[^\x00-\x7f]{2,20})>$|<attached: [^<>]*>"
    r"|\A(?:[A-Z]{3}-\d{8}-WA\d+\.\w+ \([^()\n]*\)|.{1,200} \((?:file attached|Datei angehängt"
    r"|archivo adjunto|fichier joint|arquivo anexado|file allegato|bestand bijgevoegd)\))$"
    r"|\A(?:\w+: https://maps\.google\.com/\?q=[-\d.,]+|live location shared)$"
    r"|\A(?:image|video|audio|sticker|GIF|document) omitted$",
    re.MULTILINE,
)
_EDITED = re.compile(
    r"(?:\u200e<[^<>:]*|<[\w ]{0,40}(?:edit(?:ed|ó|ad[ao])|bearbeitet|modifi(?:é|cato)|bewerkt)"
    r"[\w .]{0,20})>\Z"
)
# iOS puts U+200E before its own words, in every language, and before a line that has a file.
_IOS_FILE = re.compile(
    r"(?:\A[^\n\u200e]{1,200}(?: • \u200e[^\n\u200e]*+|\.(?:pdf|docx?|xlsx?|pptx?|zip|csv) ))?"
    r"\u200e[^\n\u200e]*+$",
    re.MULTILINE,
)
# A group's name can have a colon. A question is speech, unless a notice quotes it.
_IOS_EVENT = re.compile(
    r"""(?:[^\n\u200e]{1,100}: )?\u200e(?!@)(?:[^?"“„«]*+\Z|[^?"“„«]*+["“„«].*["”“»]\Z)"""
)

_logger = logging.getLogger("spacy_speechact")


class _Dialect(NamedTuple):
    is_ios: bool
    day_first: bool
    is_ambiguous: bool = False


def is_whatsapp(text: str) -> bool:
    """Tell whether `text`, the start of a file, is an export and not a log or a pasted excerpt."""
    lines = [line for line in text.splitlines() if line.strip()]
    headers = [header for line in lines if (header := _match_header(line))]
    authors = [
        match[1] for header in headers if (match := _AUTHOR.match(header.string, header.end()))
    ]
    if not authors or 2 * len(list(filter(_LOG_LEVEL.search, authors))) >= len(authors):
        return False
    return headers[0].string == lines[0] or (len(authors) > 2 and headers[0].string in lines[:4])


def read_files(files: list[InputFile], day_first: bool | None) -> Iterator[Conversation]:
    for file in files:
        with file.capture_errors():
            yield from build_chats(split_sessions(_read_entries(file, day_first)), file)


def _read_entries(file: InputFile, day_first: bool | None) -> Iterator[Entry]:
    dialect = _infer_dialect(read_lines(file.copy_silenced()), day_first)
    # iOS names every export _chat.txt, inside an archive that has the chat's name.
    name = (file.path.parent.name if file.path.stem == "_chat" else "") or file.path.stem
    extra = {"channel": re.sub(r"^WhatsApp Chat (?:with|-) |\.zip$", "", name)}

    def match_header(line: str) -> re.Match[str] | None:
        header = _match_header(line)
        return header if header and bool(header["bracket"]) == dialect.is_ios else None

    seconds, has_warned = 0.0, False
    for record in split_records(file, read_lines(file), match_header):
        with file.capture_errors(f"line {record.line_number}"):
            message, skip_reason = _parse_message(record, dialect.is_ios)
            if header := record.header:
                time = _parse_time(header, dialect.day_first)
                seconds = time.replace(tzinfo=UTC).timestamp() if time else seconds
                is_ambiguous = time and dialect.is_ambiguous and time.day != time.month
                message.time = time.isoformat() if time and not is_ambiguous else header["time"]
                if (is_ambiguous or not time) and not has_warned:
                    has_warned = True
                    _warn_of_raw_time(file, record.line_number, header["time"], bool(time))
            yield Entry(file.name, message, None, extra, skip_reason, seconds=seconds)


def _match_header(line: str) -> re.Match[str] | None:
    return _DATE_FIRST.match(line) or _CLOCK_FIRST.match(line)


def _infer_dialect(lines: Iterable[str], day_first: bool | None) -> _Dialect:
    """Infer the date order from the first date that shows it. `day_first` applies if none does."""
    headers = filter(None, map(_match_header, lines))
    if (first := next(headers, None)) is None:
        raise InputError('no line starts with a time, as "31/01/2024, 09:30 - Name: " does')
    is_ios, last = bool(first["bracket"]), first
    for last in chain([first], (header for header in headers if bool(header["bracket"]) == is_ios)):
        a, b = int(last["a"]), int(last["b"])
        if (a > 12) != (b > 12):
            return _Dialect(is_ios, a > 12)
    if day_first is not None:
        return _Dialect(is_ios, day_first)
    if first.string[first.end("a")] == ".":
        return _Dialect(is_ios, day_first=True)  # no locale writes the month first with stops
    # Gaps are measured in the order that gives the shorter span.
    spans = [abs(int(last[field]) - int(first[field])) for field in "ab"]
    return _Dialect(is_ios, spans[0] >= spans[1], is_ambiguous=True)


def _warn_of_raw_time(file: InputFile, line_number: int, time: str, is_ambiguous: bool) -> None:
    reason = "is not a date and time that can be understood"
    if is_ambiguous:
        reason = "could have the day or the month first; choose with --day-first or --month-first"
    message = "%s, line %d: the time %r %s. Such times are kept as written."
    _logger.warning(message, file.name, line_number, time, reason)


def _parse_time(header: re.Match[str], day_first: bool) -> datetime | None:
    a, b, c, hour, minute = (int(header[name]) for name in ("a", "b", "c", "hour", "minute"))
    year, month, day = (a, b, c) if len(header["a"]) == 4 else (c, b, a) if day_first else (c, a, b)
    words = (re.sub(rf"[\s.,{_BIDI}]", "", header[name]).lower() for name in ("before", "after"))
    periods = {_PERIODS.get(word) for word in words if word} - {"24h"}
    if None in periods:
        return None
    if periods and hour <= 12:
        is_afternoon = "pm" in periods or ("night" in periods and 6 <= hour < 12)
        hour = hour % 12 + 12 * is_afternoon
    if year < 100:
        year += 2000 if year < _FIRST_BUDDHIST_YEAR % 100 else 2500
    if year >= _FIRST_BUDDHIST_YEAR:
        year -= 543
    try:
        return datetime(year, month, day, hour, minute, int(header["second"] or 0))
    except ValueError:
        return None


def _parse_message(record: Record, is_ios: bool) -> tuple[Message, str | None]:
    """Return the message without its time, and the reason to skip it if there is one."""
    if not record.header:
        return Message(record.text.strip(), record.line_number), None
    match = _AUTHOR.match(record.text)
    # The colon of 'Ann created group "Trip: Rome"' is inside quotation marks.
    if not match or len(re.findall('["“”„«»]', match[1])) % 2:
        return Message("", record.line_number), "event"
    author = " ".join(match[1].translate(_WITHOUT_BIDI).split()).removeprefix("~ ")
    marked = _EDITED.sub("", record.text[match.end() :].strip()).strip()
    text, skip_reason = marked.translate(_WITHOUT_BIDI), None
    if _DELETED.fullmatch(text):
        skip_reason = "deleted"
    elif is_ios and record.header.string.startswith("\u200e") and "\u200e" in marked:
        text = _IOS_FILE.sub("", marked, count=1).translate(_WITHOUT_BIDI)
    elif _EVENT.fullmatch(text) or (is_ios and _IOS_EVENT.match(marked)):
        skip_reason = None if _PLACEHOLDER.match(text) else "event"
    text = "" if skip_reason else normalise_markup(_PLACEHOLDER.sub("", text))
    return Message(text, record.line_number, author), skip_reason
