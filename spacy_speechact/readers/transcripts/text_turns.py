"""Transcripts as text, in which "Name: " or "Name 0:12" starts each turn."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import batched, groupby, pairwise

from ...data.conversation import Conversation
from ...errors import InputError
from ...io.decoding import read_lines
from ...io.input_files import InputFile
from ...text.lines import is_prose
from ..line_records import split_records
from ..speakers import is_label, is_person
from .turns import TIMESTAMP, Cue, build_transcript, parse_seconds

_NAME = r"(?P<name>[^\W\d_][^:\n\t\[\]*?!]{0,59}?(?: \[\w[\w ]{0,20}\])?)"
_TIME = rf"[(\[]?(?P<time>{TIMESTAMP})(?:\s?(?P<period>[AP]M))?(?: ?[-–] ?{TIMESTAMP})?[)\]]?"
# The first layout that starts the most lines is the file's.
_LAYOUTS = [
    re.compile(rf"[ \t]{{0,8}}(?:\*\*)?{layout}")
    for layout in (
        rf"\[?{_NAME}\]?(?:\*\*)?(?::(?= [(\[]))?[ \t]{{1,8}}(?:[-–|] )?"
        rf"{_TIME}(?:\*\*)?(?::(?:\*\*)?\s|:?\s*$)",
        rf"{_TIME}[ \t]{{1,8}}(?:[-–] )?(?:\*\*)?{_NAME}(?:\*\*)? ?:(?:\*\*)?(?:\s|$)",
        rf"@?{_TIME}[ \t]{{1,8}}(?:[-–] )?{_NAME}(?<![.,])\s*$",
        rf"(?:{_TIME}[ \t]{{1,8}})?\[?{_NAME}\]?(?:\*\*)? ?:(?:\*\*)?(?:\s|$)",
        rf"{_NAME}[ \t]{{1,8}}{_TIME}(?:[ \t]{{1,8}}(?=[^\W\d])|\s*$)",
    )
]
_TIME_LINE = re.compile(rf"[ #*]{{0,8}}{_TIME}:?[ \t*]*+$")
# Rev, Descript and Trint put times inside a turn.
_INLINE_TIME = re.compile(
    rf"(?:^[ \t]{{0,8}}[(\[]|\[(?=\d\d:\d\d:\d\d))({TIMESTAMP})[)\]]:?", re.MULTILINE
)
# The lines that Otter, Teams and Meet add.
_NOTICE = re.compile(
    r"[ #*]{0,8}(?:Transcribed by (?:https://)?\w+\.(?:ai|com)\W*$"
    r"|(?:Transcription|Meeting) ended after \d|This editable transcript was computer generated"
    r"|(?:[A-Z(][^\s:]*+ ){1,5}"
    r"(?:(?:started|stopped) transcription|(?:joined|left) the meeting)\s*$)"
)
# Labels of fields, which are speakers if they recur.
_ROLES = ("reporter", "owner", "author", "product owner")
_SPEECH = re.compile(
    r"(?i)[?!](?![\w=])"
    r"|\b(?:i|me|my|we|us|our|you|your|let['’]s|yes|yeah|ok|okay|thanks|hi|hello)\b"
)
_FUNCTION_WORD = re.compile(r"\b(?:a|the|this|that|it|is|so|and|but|at|by|until|like|one)\b")
_SENTENCE = re.compile(r"(?s)[^a-z].*[.?!…]")
_MAX_PREAMBLE_LINES = 12
_MAX_TURN_LINES = 8  # on average, in a transcript without times
_TURN_START_CHARACTERS = 120
_HALF_DAY_SECONDS = 12 * 3600


def is_transcript(text: str) -> bool:
    """Tell whether `text`, the start of a file, is turns and not prose, fields or an agenda."""
    lines = _join_header_lines(line for line in text.splitlines() if not _NOTICE.match(line))
    lines = [line for line in lines if line.strip() and not _TIME_LINE.match(line)]
    layout, speakers = _infer_layout(lines)
    headers = [
        (index, match)
        for index, line in enumerate(lines)
        if (match := layout.match(line)) and match["name"] in speakers
    ]
    if len(headers) < 2 or headers[0][0] > max(_MAX_PREAMBLE_LINES, len(headers) / 2):
        return False
    ends = [index for index, _ in headers[1:]] + [len(lines)]
    texts = [
        " ".join(lines[start:end])[match.end() :].strip()
        for (start, match), end in zip(headers, ends, strict=True)
    ]
    names = [name for name, _ in groupby(match["name"].casefold() for _, match in headers)]
    has_return = len(set(names)) < len(names)
    speech_count = sum(bool(_SPEECH.search(turn[:_TURN_START_CHARACTERS])) for turn in texts)
    # Many alternations are evidence in themselves, also in other languages.
    min_speech_count = len(texts) / 4
    if len(names) > 3 * len(set(names)):
        min_speech_count = min(min_speech_count, max(5, len(texts) / 10))
    if speech_count < min_speech_count or 4 * texts.count("") > len(texts):
        return False
    # A form has other fields among those whose labels look like names.
    field_count = sum(bool(layout.match(line)) for line in lines[headers[0][0] :])
    if field_count > 1.5 * len(headers):
        return False
    # A note that quotes a short exchange is prose.
    preamble = lines[: headers[0][0]]
    if len(headers) < 6 and any(_SPEECH.search(line) for line in preamble):
        return False
    times = [_parse_header_time(match) for _, match in headers if match["time"]]
    if len(times) == len(headers):
        is_ordered = sum(a > b for a, b in pairwise(times)) <= len(times) // 10
        has_seconds = headers[0][1]["time"].count(":") == 2
        # Chapter marks ("00:00 Intro") and citations ("John 3:16 For") have these layouts too.
        if layout is _LAYOUTS[2] and not (has_return or any("?" in turn for turn in texts)):
            return False
        if layout is _LAYOUTS[-1] and not (is_ordered and (has_seconds or times[0] < 60)):
            return False
        if is_ordered and (has_return or has_seconds or times[0] < 60):
            return True
    if len(set(names)) < 2 or len(lines) > _MAX_TURN_LINES * len(headers):
        return False
    if has_return:
        return True
    # If nobody speaks again, every line must be a turn, and look like one.
    is_exchange = any("?" in turn for turn in texts[:-1]) and all(map(_SENTENCE.fullmatch, texts))
    return len(headers) == len(lines) and (is_exchange or speech_count > 2)


def read_files(files: list[InputFile]) -> Iterator[Conversation]:
    for file in files:
        with file.capture_errors():
            yield build_transcript(file, list(_read_cues(file)))


def _join_header_lines(lines: Iterable[str]) -> list[str]:
    """If most time lines have a name above or below, join the two, keeping line numbers."""
    joined = list(lines)
    time_indices = [index for index, line in enumerate(joined) if _TIME_LINE.match(line)]
    for step in (-1, 1):
        names = {
            index: name
            for index in time_indices
            if 0 <= index + step < len(joined)
            and is_person(name := joined[index + step].strip())
            and not name.endswith(".")
        }
        if len(names) >= max(2, 0.8 * len(time_indices)):
            for index, name in names.items():
                joined[index], joined[index + step] = f"{name}  {joined[index].strip()}\n", "\n"
            break
    return joined


def _parse_header_time(header: re.Match[str]) -> float:
    """Return an offset into the recording, or a 12-hour time as seconds since midnight."""
    seconds = parse_seconds(header["time"])
    if not header["period"]:
        return seconds
    seconds *= 60 if header["time"].count(":") == 1 else 1
    return seconds % _HALF_DAY_SECONDS + _HALF_DAY_SECONDS * (header["period"] == "PM")


def _infer_layout(lines: list[str]) -> tuple[re.Pattern[str], set[str]]:
    """Return the layout of the most turns in `lines`, and the names of its speakers."""
    counts: list[Counter[str]] = [Counter() for _ in _LAYOUTS]
    for line in lines:
        if ":" in line[:100]:
            for layout, names in zip(_LAYOUTS, counts, strict=True):
                if match := layout.match(line):
                    names[match["name"]] += 1
    speakers = [_select_speakers(names) for names in counts]
    totals = [sum(names.values()) for names in speakers]
    best = totals.index(max(totals))
    # Where the other lines alternate with turns, any short name may speak only once.
    line_count = sum(bool(line.strip()) for line in lines)
    is_regular = totals[best] >= max(6, 0.4 * line_count)
    rare_names = {
        name
        for name in counts[best]
        if is_regular
        and name.islower()
        and name.count(" ") < 2
        and not is_label(name)
        and not _FUNCTION_WORD.search(name)
    }
    return _LAYOUTS[best], speakers[best].keys() | rare_names


def _select_speakers(counts: Counter[str]) -> dict[str, int]:
    """Keep the names that look like a person's, or that are short and recur."""
    speakers = {
        name: count
        for name, count in counts.items()
        if is_person(name)
        or (count > 1 and name.count(" ") < 3 and (name.lower() in _ROLES or not is_label(name)))
    }
    # Among lower-case nicknames, one may speak only once.
    if speakers and all(map(str.islower, speakers)):
        return {
            name: count
            for name, count in counts.items()
            if name in speakers or (name.islower() and " " not in name and not is_label(name))
        }
    return speakers


def _read_cues(file: InputFile) -> Iterator[Cue]:
    lines = _join_header_lines("\n" if _NOTICE.match(line) else line for line in read_lines(file))
    layout, speakers = _infer_layout(lines)
    if not speakers:
        raise InputError('no line starts a turn with "Name: " or "Name 0:12"')

    def match_header(line: str) -> re.Match[str] | None:
        match = layout.match(line)
        return match if match and match["name"] in speakers else _TIME_LINE.match(line)

    speaker, time = None, None
    for line_number, header, text in split_records(file, lines, match_header):
        if header:
            # A time on a line of its own applies to what follows, whoever speaks.
            speaker = header.groupdict().get("name", speaker)
            time = _parse_header_time(header) if header["time"] else time
        elif not (_SPEECH.search(text) or is_prose(text) or re.search(r"[a-z]\.(?!\S)", text)):
            file.count_skipped("transcript header")  # a title, a date and a list of speakers
            continue
        first, *timed = _INLINE_TIME.split(text)
        for timestamp, part in [(None, first), *batched(timed, 2, strict=True)]:
            time = parse_seconds(timestamp) if timestamp else time
            if words := part.strip():
                yield Cue(line_number, time, None, speaker, words)
