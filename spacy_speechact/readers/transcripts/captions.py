"""Captions and meeting transcripts in WebVTT and SRT."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

from ...data.conversation import Conversation
from ...io.decoding import read_lines
from ...io.input_files import InputFile
from ..speakers import is_label, is_person
from .turns import TIMESTAMP, Cue, build_transcript, parse_seconds

# Whisper prints the times in brackets, before the text.
_TIMING = re.compile(rf"\s*+\[?({TIMESTAMP})\s*+-->\s*+({TIMESTAMP})(?:\](.*))?")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*+)?(?:\s([^<>]*+))?>")
_TAG = re.compile(
    r"(?i)</?(?:[cibu]|ruby|rt|lang|font)(?:[.\s][^<>]*+)?>|<[\d:.]+>|</v>|\{\\[^{}]*+\}"
)
_SPEAKER_CHANGE = re.compile(r"(?:^|(?<=\s))>>+ ?|^- ?(?=[^\W\d])", re.MULTILINE)
_SOUND = re.compile(r"\[[^\[\]]{1,40}\]|\([^()]{1,40}\)|[♪♫\s]+")
_NAME_PREFIX = re.compile(r"([^:?!]{1,80}): ")
_NAMED_LINE = re.compile(r"\n(?=[A-Z][^:?!\n]{0,40}:\s)")
_BRACKETED_NAME = re.compile(r"(?:- ?)?[\[(]([^\[\]()]{1,60})[\])]:?\s*+(?=.)")
_NAME_LINE = re.compile(r"(?=.*[a-z])([^\n]{1,60})(?<![.?!])\n")
_SOUND_WORD = re.compile(r"(?i)music|laugh|applau|audible|noise|silence|sigh|cough|talk")
_CUE_START = re.compile(r"\s*+\d++(?:\s*+$|:)|.*-->")
_MAX_ROLLUP_LINES = 4


@dataclass(slots=True)
class _Block:
    """A cue as it is displayed: its lines without formatting, but with voice tags."""

    line_number: int
    start: float
    end: float
    lines: list[str]


def is_captions(text: str) -> bool:
    """Tell whether `text` has WebVTT's signature, or a timing line among its first four."""
    lines = [line for line in text[:2000].splitlines() if line.strip()][:4]
    return text.lstrip().startswith("WEBVTT") or any(map(_TIMING.match, lines))


def read_files(files: list[InputFile]) -> Iterator[Conversation]:
    for file in files:
        blocks: list[_Block] = []
        with file.capture_errors():
            _read_blocks(file, blocks)
        _tag_voices(blocks, _BRACKETED_NAME, min_share=0.3)
        _tag_voices(blocks, _NAME_LINE, min_share=0.8)
        _remove_rollup_repeats(blocks)
        cues = [cue for block in blocks for cue in _split_voices(block)]
        _extract_speaker_names(cues)
        for previous, cue in pairwise(cues):
            if not (cue.speaker or cue.is_new_speaker):
                cue.speaker = previous.speaker
        if (conversation := build_transcript(file, cues)).messages:
            yield conversation


def _read_blocks(file: InputFile, blocks: list[_Block]) -> None:
    """Append the cues of `file` to `blocks`, which keeps them if the file is truncated."""
    numbered_lines = enumerate(read_lines(file), 1)
    for has_text, group in groupby(numbered_lines, lambda pair: not pair[1].isspace()):
        if not has_text:
            continue
        paragraph = list(group)
        has_timing = any(_TIMING.match(line) for _, line in paragraph)
        if not has_timing and paragraph[0][1].lstrip().startswith(
            ("WEBVTT", "NOTE", "STYLE", "REGION")
        ):
            continue
        # A cue's text can have blank lines. A number or a time starts a damaged cue.
        is_damaged = any(_CUE_START.match(line) for _, line in paragraph[:2])
        is_text = blocks and not has_timing and not (is_damaged and blocks[-1].lines)
        block = blocks[-1] if is_text else None
        if not (has_timing or block):
            reason = "a cue needs a line such as 00:01.000 --> 00:02.000"
            file.report_error(reason, f"line {paragraph[0][0]}")
        for line_number, line in paragraph:
            if timing := _TIMING.match(line):
                # Without an empty line between cues, the previous line is this cue's number.
                if block and len(block.lines) > 1 and block.lines[-1].isdecimal():
                    block.lines.pop()
                start, end = map(parse_seconds, timing.group(1, 2))
                blocks.append(block := _Block(line_number, start, end, []))
            markup = (timing[3] or "") if timing else line
            if block and (text := " ".join(_TAG.sub("", markup).split())):
                block.lines.append(text)


def _tag_voices(blocks: list[_Block], pattern: re.Pattern[str], min_share: float) -> None:
    """Turn the names that `pattern` matches into voice tags, if `min_share` of cues have one."""
    named = [
        (block, match)
        for block in blocks
        if (match := pattern.match("\n".join(block.lines)))
        and is_person(match[1])
        and not _SOUND_WORD.search(match[1])
    ]
    # Capitalised words of speech seldom repeat, as names do, and their sentence continues.
    name_count = len({match[1] for _, match in named})
    starts_sentences = all(match.string[match.end()].isupper() for _, match in named)
    has_few_names = 2 * name_count <= len(named) or (name_count <= 4 and starts_sentences)
    if len(named) < max(2, min_share * len(blocks)) or not has_few_names:
        return
    for block, match in named:
        block.lines = f"<v {match[1]}>{match.string[match.end() :]}".split("\n")


def _remove_rollup_repeats(blocks: list[_Block]) -> None:
    """In roll-up captions, remove the text that a cue still shows of the previous one."""
    remainders = [
        _strip_overlap(previous.lines, block.lines) for previous, block in pairwise(blocks)
    ]
    # People repeat themselves too, but seldom, and not as the start of a longer cue.
    scroll_count = sum(
        bool(remainder) and remainder != block.lines
        for block, remainder in zip(blocks[1:], remainders, strict=True)
    )
    if 4 * scroll_count > len(remainders):
        for block, remainder in zip(blocks[1:], remainders, strict=True):
            block.lines = remainder


def _strip_overlap(previous_lines: list[str], lines: list[str]) -> list[str]:
    text = "\n".join(lines) + "\n"
    for line_count in range(min(len(previous_lines), _MAX_ROLLUP_LINES), 0, -1):
        overlap = "\n".join(previous_lines[-line_count:])
        if text.startswith((overlap + "\n", overlap + " ")):
            return text[len(overlap) + 1 :].splitlines()
    return lines


def _split_voices(block: _Block) -> Iterator[Cue]:
    first, *voiced = _VOICE.split("\n".join(block.lines))
    voices = [None, *(voice or "" for voice in voiced[::2])]
    for voice, markup in zip(voices, [first, *voiced[1::2]], strict=True):
        speaker = html.unescape(voice or "").strip() or None
        text = html.unescape(markup)
        for index, part in enumerate([text] if speaker else _SPEAKER_CHANGE.split(text)):
            is_new = index > 0 or voice is not None
            for turn in _NAMED_LINE.split(part):
                if (words := " ".join(turn.split())) and not _SOUND.fullmatch(words):
                    yield Cue(block.line_number, block.start, block.end, speaker, words, is_new)
                    is_new = False


def _extract_speaker_names(cues: list[Cue]) -> None:
    """Read "Name: words", which Zoom writes on every cue and others at a change of speaker."""
    named = [
        (cue, name) for cue in cues if not cue.speaker and (name := _NAME_PREFIX.match(cue.text))
    ]
    if len(named) < 0.8 * len(cues):
        counts = Counter(name[1] for _, name in named)
        is_common = 2 * len(named) >= len(cues)
        named = [
            (cue, name)
            for cue, name in named
            if is_person(name[1])
            or (counts[name[1]] > 1 and (is_common or not (" " in name[1] or is_label(name[1]))))
        ]
        # One "Paris: a city" in a lecture is no speaker.
        alternates = 1 < len({name[1] for _, name in named}) < len(named)
        is_first_named = bool(named) and any(cue is named[0][0] for cue in cues[:2])
        if any(cue.speaker for cue in cues) or not (is_first_named or alternates or is_common):
            return
    for cue, name in named:
        cue.speaker, cue.text = name[1], cue.text[name.end() :]
