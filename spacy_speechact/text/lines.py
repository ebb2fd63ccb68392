"""A message's lines, each classified as OWN, QUOTED or EXCLUDED."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import accumulate, compress, groupby

OWN, QUOTED, EXCLUDED = range(3)

_LETTERS_BY_FREQUENCY = "etaoinsrhlcumywgdpfbvkxjqz"
_LINE_START = r"\n[ \t\xa0]*+(?=.)"
# Function words that occur in most sentences, but not in names, dates, addresses or job titles.
_SPEECH_WORD = re.compile(
    r"(?<![^\s(])(?:I(?=[ '’])|[Ww]e|[Yy]ou|[Ii]t|[Tt]his|[Tt]hat|[Pp]lease|is|are|was|were|be"
    r"|have|has|had|not|but|if|will|would|can|could|should|my|your|me|what|when|which|there|they)"
    r"(?![^\s,.!?:'’])"
)


def make_word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def is_prose(line: str) -> bool:
    return _SPEECH_WORD.search(line) is not None


def normalise_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def restore_offsets(spans: list[tuple[int, int]], text: str) -> list[tuple[int, int]]:
    """Turn offsets into `normalise_newlines(text)` into offsets into `text`."""
    if "\r" not in text:
        return spans
    crlfs = [match.start() - count for count, match in enumerate(re.finditer("\r\n", text))]
    return [
        (start + bisect_left(crlfs, start), end + bisect_left(crlfs, end)) for start, end in spans
    ]


def compile_line_start(pattern: str) -> re.Pattern[str]:
    """Compile a pattern for the start of a line, after its indent, for `Lines.find_matches`.

    A leading line feed lets the engine skip from line to line, which `^` does not.
    """
    return re.compile(f"{_LINE_START}(?:{pattern})", re.MULTILINE)


def compile_keywords(keywords: Iterable[str]) -> re.Pattern[str]:
    """Compile a search for any of the lower-case `keywords`, in which a space is any whitespace.

    Each alternative starts at its keyword's rarest letter, so the engine skips most characters.
    """
    branches: dict[str, list[str]] = {}
    for keyword in sorted(keywords):
        letter = max(keyword, key=_LETTERS_BY_FREQUENCY.find)
        rest = keyword.partition(letter)[2]
        branches.setdefault(letter, []).append(f"{rest}(?<={keyword})".replace(" ", r"\s"))
    return re.compile("|".join(f"{key}(?:{'|'.join(rests)})" for key, rests in branches.items()))


def join_line_starts(*patterns: re.Pattern[str]) -> re.Pattern[str]:
    """Return the union of `patterns` from `compile_line_start`. It consumes only the indent."""
    union = "|".join(item.pattern.removeprefix(_LINE_START) for item in patterns)
    return compile_line_start(f"(?={union})")


class Lines:
    """`raw[i]` is a line as written, `self[i]` the same trimmed and `kinds[i]` its kind.

    `text` is the message with normalised line ends, after one more line feed. `starts` has the
    offset in it of the line feed before each line at which a rule could start.
    """

    __slots__ = ("_original", "_starts", "_trimmed", "kinds", "raw", "text")

    def __init__(self, original: str, text: str, starts: list[int]) -> None:
        self.raw = text[1:].split("\n")
        self._trimmed = list(map(str.strip, self.raw))
        self.kinds = [OWN] * len(self.raw)
        self._original, self.text = original, text
        self._starts: list[tuple[int, int]] = []
        index = position = 0
        for start in starts:
            index += text.count("\n", position, start)
            position = start
            self._starts.append((index, start))

    def __len__(self) -> int:
        return len(self.raw)

    def __getitem__(self, index: int) -> str:
        """Return the trimmed line. Beyond either end of the message, lines are blank."""
        return self._trimmed[index] if 0 <= index < len(self.raw) else ""

    def get_kind(self, index: int) -> int | None:
        return self.kinds[index] if 0 <= index < len(self.raw) else None

    def is_own(self, index: int) -> bool:
        """Return whether line `index` is OWN and not blank."""
        return (
            0 <= index < len(self.raw) and self.kinds[index] == OWN and self._trimmed[index] != ""
        )

    def mark_range(self, start: int, end: int, kind: int) -> None:
        self.kinds[start:end] = [kind] * (end - start)

    def find_matches(self, pattern: re.Pattern[str]) -> Iterator[int]:
        """Yield each line among `starts` that `pattern` matches, if that line is still OWN."""
        self._starts = [pair for pair in self._starts if self.kinds[pair[0]] == OWN]
        for index, start in self._starts:
            if self.kinds[index] == OWN and pattern.match(self.text, start):
                yield index

    def skip_blanks(self, index: int) -> int:
        """Return the first line from `index` on that is not blank, or the number of lines."""
        while index < len(self.raw) and not self._trimmed[index]:
            index += 1
        return index

    def find_paragraph_end(self, index: int) -> int:
        """Return the first line from `index` on that is blank or not the author's."""
        while self.is_own(index):
            index += 1
        return index

    def iter_paragraphs(self) -> Iterator[tuple[int, int]]:
        """Yield the start and end of each run of OWN lines that has no blank line."""
        start = 0
        for index, (line, kind) in enumerate(zip([*self.raw, ""], [*self.kinds, OWN], strict=True)):
            if kind != OWN or not line or line.isspace():
                if start < index:
                    yield start, index
                start = index + 1

    def get_spans(self, kind: int) -> list[tuple[int, int]]:
        """Return the trimmed offsets of each run of one kind. Blank lines do not end a run."""
        spans = []
        # `ends[i] + i` is the offset of the line feed after line i.
        ends = list(accumulate(map(len, self.raw)))
        nonblank_indices = compress(range(len(ends)), self._trimmed)
        for run_kind, run in groupby(nonblank_indices, self.kinds.__getitem__):
            if run_kind == kind:
                indices = list(run)
                first, last = indices[0], indices[-1]
                start = ends[first] + first - len(self.raw[first].lstrip())
                end = ends[last] + last - len(self.raw[last]) + len(self.raw[last].rstrip())
                spans.append((start, end))
        return restore_offsets(spans, self._original)
