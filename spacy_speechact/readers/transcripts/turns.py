"""Timed fragments of speech as a conversation. A speaker's consecutive cues are one message."""

import re
from dataclasses import dataclass
from typing import Any

from ...data.conversation import Conversation, Message
from ...io.input_files import InputFile
from ..speakers import SpeakerNames

TIMESTAMP = r"(?:\d{1,4}:)?\d{1,3}:\d\d?(?:[.,]\d{1,3})?"

# A sentence continues across an interruption if its speaker paused no longer than this. The
# second limit applies if the next cue starts in lower case.
_PAUSE_SECONDS, _MID_SENTENCE_PAUSE_SECONDS = 0.5, 5.0
# Captions without speakers would otherwise be one message, however long.
_LONG_TURN_CUES = 200
_ELLIPSES = ("…", "...")
# Speech recognisers mark a pause with a stop or an ellipsis, even after these words.
_NONFINAL_WORD = (
    r"\b(?:a|an|the|of|to|for|from|with|and|or|than|if|my|your|our|their|whether|because|into)"
)
_PAUSE_AFTER_WORD = re.compile(
    rf"(?:{_NONFINAL_WORD}|\b(?:that|in|on|at|about|is|are|we|you|can|could|will|would|should))"
    r"(…|\.\.\.)$"
)
_STOP_AFTER_WORD = re.compile(r"\b(?:an?|the|and|or|than|my|your|our|their|whether)(\.)$")
_FINAL_MARK = re.compile(r"(?<=\w{3})(\.)$|(…|\.\.\.)$")


@dataclass(slots=True)
class Cue:
    line_number: int
    start: float | None
    end: float | None
    speaker: str | None
    text: str
    # An unnamed speaker who is not the previous one: ">>" or "-" in captions, or an empty voice.
    is_new_speaker: bool = False


def parse_seconds(timestamp: str) -> float:
    """Return the seconds of a `TIMESTAMP`. Old Teams files write 5.007 as "0:0:5.7"."""
    clock, _, milliseconds = timestamp.replace(",", ".").partition(".")
    parts = clock.split(":")
    seconds = sum(int(part) * 60**power for power, part in enumerate(reversed(parts)))
    is_unpadded = len(parts) == 3 and len(parts[0]) == 1 and min(map(len, parts[1:])) == 1
    return seconds + int(milliseconds.ljust(0 if is_unpadded else 3, "0") or 0) / 1000


def build_transcript(file: InputFile, cues: list[Cue]) -> Conversation:
    names = SpeakerNames()
    for cue in cues:
        cue.speaker = cue.speaker and names.resolve_name(cue.speaker)
    messages = []
    for number, turn in enumerate(_group_turns(cues), 1):
        with file.capture_errors(f"line {turn[0].line_number}"):
            messages.append(_build_message(number, turn))
    return Conversation(messages, file.name, file.path.name, {"kind": "transcript"})


def _group_turns(cues: list[Cue]) -> list[list[Cue]]:
    turns: list[list[Cue]] = []
    for cue in cues:
        turn = next((turn for turn in turns[:-3:-1] if turn[0].speaker == cue.speaker), None)
        is_same_speaker = turn and (cue.speaker or not cue.is_new_speaker)
        if turn and is_same_speaker and _is_continuation(turn, cue, turn is not turns[-1]):
            turn.append(cue)
        else:
            turns.append([cue])
    return turns


def _is_continuation(turn: list[Cue], cue: Cue, is_interrupted: bool) -> bool:
    last = turn[-1]
    ends_sentence = _strip_pause(last.text, cue.text).endswith((".", "?", "!", "—", "…"))
    if len(turn) >= _LONG_TURN_CUES * (1 if ends_sentence else 2):
        return False
    if not is_interrupted:
        return True
    if ends_sentence or cue.start is None or last.end is None:
        return False
    is_mid_sentence = cue.text[0].islower() and not turn[0].text[0].islower()
    max_pause = _MID_SENTENCE_PAUSE_SECONDS if is_mid_sentence else _PAUSE_SECONDS
    return cue.start - last.end <= max_pause


def _strip_pause(text: str, next_text: str) -> str:
    """Return `text` without its final stop or ellipsis if `next_text` continues its sentence."""
    tail = text[-20:]
    match = _PAUSE_AFTER_WORD.search(tail) or _STOP_AFTER_WORD.search(tail)
    # Lower case shows a continuation only in a transcript that capitalises its sentences.
    starts_lower = next_text.split(maxsplit=1)[0].islower() and not text.islower()
    if next_text.startswith(_ELLIPSES) or (starts_lower and next_text[0].isalpha()):
        match = match or _FINAL_MARK.search(tail)
    return text[: len(text) - len(match[match.lastindex or 0])].rstrip() if match else text


def _build_message(number: int, turn: list[Cue]) -> Message:
    fragments: list[str] = []
    cue_times, offset, is_continued = [], 0, False
    for index, cue in enumerate(turn, 1):
        text = _strip_pause(cue.text, turn[index].text) if index < len(turn) else cue.text
        was_continued, is_continued = is_continued, text != cue.text
        fragments.append(text.lstrip("…. ") if was_continued else text)
        if cue.start is not None:
            cue_times.append([offset, _format_seconds(cue.start)])
        offset += len(fragments[-1]) + 1
    extra: dict[str, Any] = {}
    if (end := turn[-1].end) is not None:
        extra = {"end_time": _format_seconds(end), "cues": len(turn)}
    if cue_times:
        extra["cue_times"] = cue_times
    time = None if turn[0].start is None else _format_seconds(turn[0].start)
    return Message(" ".join(fragments), number, turn[0].speaker, time=time, extra=extra)


def _format_seconds(seconds: float) -> str:
    minutes, seconds = divmod(seconds, 60)
    return f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
