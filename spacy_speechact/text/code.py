"""Code, logs and program output. An ambiguous line stays OWN: the model can label it `none`."""

import re

from .lines import EXCLUDED, OWN, Lines, compile_line_start, is_prose

_FENCES = {"```": re.compile(r"```+"), "~~~": re.compile(r"~(?<!~~)~{2,3}(?!~)")}

# Lines that only programs write, whatever words they hold.
_OUTPUT = (
    r"\[\d+,\] |\[1\] +(?:\"|-?\d|TRUE|FALSE|NA\b)|\[\[\d+\]\] *$"
    r"|\$ (?:[a-z./~]|[A-Z_]+=)|[\w.-]++@[\w.-]++:[~/][^\s$#]*+[$#] "
    r"|Traceback \(most recent|File [\"“].{1,300}[\"”], line \d|at [\w$<>]++(?:[./][\w$<>]++)++ ?\("
    r"|\[?\d[\d/:., TZ+-]{7,32}+\]? ?\[?(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b"
    r"|\[(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\]|\[ *\d+\.\d{6}\] "
    r"|[\w./\\-]++:\d+(?::\d+)?: (?:fatal error|error|warning|note):"
    r"|(?:[a-z]\w*+\.)*+[A-Z][a-z]\w*(?:Error|Exception): |Error in [\w.:]++\("
    r"|@@ -\d|diff --git |(?:\+\+\+|---) [ab]/|#include ?[<\"]|#!/"
)
# Lines shaped as statements, which are code unless words follow.
_STATEMENT = (
    r"[A-Za-z_.$][\w.$@:\[\]\"']*+(?: ?(?:<<?-|[+:]?=(?![=)>]))|\((?!s\)))"
    r"|(?:if|for|while|function|switch) ?\(|[})\]][\s})\];,]*+$|\} ?else\b|\{ *$"
    r"|(?:def|class) \w+[(:]|import [\w.]+(?: as \w+)? *$|from [\w.]+ import "
    r"|[+-] {4}[^\n=({}]*+[=({}]|(?:const|let|var|int|char|double|void|static) [\w *]++[=;(]"
)
# Two plain words start most lines of prose. Rejecting those first saves trying each alternative.
_PLAIN_WORDS = (
    r"(?!(?:at|diff|def|class|import|from|const|let|var|int|char|double|void|static|Error) )"
    r"[A-Za-z']++,? [a-z]"
)
CODE_START = compile_line_start(f"(?!{_PLAIN_WORDS})(?:{_OUTPUT}|{_STATEMENT})")
_IS_OUTPUT = re.compile(_OUTPUT)
_IS_STATEMENT = re.compile(_STATEMENT)
# The author's comment on the same line as a pasted error.
_AUTHOR_COMMENT = re.compile(
    r" I[ '’]|\b[Aa]ny(?:one|body| ideas?| clues?)\b|\b[Pp]lease help|\b[Ww]hat does \w+ mean"
)
_QUESTION = re.compile(r"[A-Za-z]{2}[ ,]++[\w'’]++ ?\?++(?!\S)")
# People use these tags too, for announcements.
_TAGGED_SENTENCE = re.compile(r"\[[A-Z]++\]:? (?:.*\b[Pp]lease |[A-Z].*[a-z][.!]$)")
# Questions that are part of an error message.
_HINT = re.compile(
    r"(?i)\b(?:(?:did|do|have|are) you (?:mean|forg|intend|miss|want|install|sure|run|us)"
    r"|perhaps|maybe|is (?:the |it )?[\w ]{0,30}(?:running|installed)|y(?:es)?/no?\b)"
)
_STRING = re.compile(r'"[^"]*"')
_STRING_OR_COMMENT = re.compile(r"\"[^\"]*\"|(?<!\w)'[^']*'|\s(?:#|//|/\*).*|\bif ?(?=\()")
_WORDS = re.compile(
    r"(?<![^\s(])(?!const |static )[A-Za-z'’]++,? [A-Za-z'’]++,? [A-Za-z]++(?![\w(])"
    r"|[)\]],? (?!(?:else|in|for|return|break|next)\b)[a-z]{2,}+(?:[ ,.!:]|$)(?![<=\w]*+[-(=])"
    r"|[\w)] ?\?+$|[a-z)][.!]$|\d [a-z]{3,}$"
)
_SYMBOL = re.compile(r"[=(){}\[\];<$_]")
_COMMENT = re.compile(r"#|//|/\*")
_HUNK_LINE = ("+", "-", " ", "\t", "@@", "\\")

# A sentence that was wrapped has lines at least this long.
_MIN_WRAPPED_LENGTH = 55


def is_code(line: str) -> bool:
    if _IS_OUTPUT.match(line):
        ending = _STRING.sub("", line[-300:])
        is_question = "?" in ending and _QUESTION.search(ending) and not _HINT.search(ending)
        return not (is_question or _AUTHOR_COMMENT.search(line))
    return bool(_IS_STATEMENT.match(line)) and not _has_words(line)


def mark_fences(lines: Lines) -> None:
    """Exclude fenced blocks. An unclosed fence excludes nothing."""
    for fence, pattern in _FENCES.items():
        if fence not in lines.text:
            continue
        start, width = 0, 0
        for index, line in enumerate(map(str.strip, lines.raw)):
            fences = pattern.findall(line) if lines.kinds[index] == OWN else []
            if not fences or (not width and line[0] in ">|"):
                continue
            starts_line, ends = line.startswith(fences[0]), line.endswith(fences[-1])
            if width:
                if (starts_line or ends) and len(fences[-1]) >= width:
                    lines.mark_range(start, index + ends, EXCLUDED)
                    width = 0
            elif len(fences) > 1:
                if starts_line and ends and len(fences) == 2:
                    lines.mark_range(index, index + 1, EXCLUDED)
            elif starts_line or ends or f": {fences[0]}" in line:
                # In chat a block may open after words, which stay.
                start, width = index + (not starts_line), len(fences[0])


def mark_code(lines: Lines) -> None:
    for index in lines.find_matches(CODE_START):
        line = lines[index]
        if is_code(line) and not (
            _is_inside_sentence(lines, index) or _is_announcement(lines, index)
        ):
            start, end = index, index + 1
            while lines.is_own(start - 1) and _is_code_continuation(lines, start - 1):
                start -= 1
            in_hunk, in_traceback = line.startswith("@@ "), line.startswith("File ")
            while lines.is_own(end) and (
                _is_code_continuation(lines, end)
                or (in_hunk and lines.raw[end].startswith(_HUNK_LINE))
                or (in_traceback and lines.raw[end].startswith("  "))
            ):
                end += 1
            lines.mark_range(start, end, EXCLUDED)


def _has_words(line: str) -> bool:
    stripped = _STRING_OR_COMMENT.sub("", line[:500])
    return bool(_WORDS.search(stripped)) or is_prose(stripped)


def _is_announcement(lines: Lines, index: int) -> bool:
    """Distinguish "[INFO] Please submit your timesheets." from a line of a log, which has more."""
    return (
        bool(_TAGGED_SENTENCE.match(lines[index]))
        and is_prose(lines[index])
        and not any(_IS_OUTPUT.match(lines[row]) for row in (index - 1, index + 1))
    )


def _is_inside_sentence(lines: Lines, index: int) -> bool:
    """Return whether line `index` continues a hard-wrapped sentence."""
    above = lines[index - 1]
    return (
        lines.is_own(index - 1)
        and not lines.raw[index][0].isspace()
        and len(above) + len(lines[index].split(None, 1)[0]) >= _MIN_WRAPPED_LENGTH
        and above[-1] not in ":.;"
        and is_prose(above)
    )


def _is_code_continuation(lines: Lines, index: int) -> bool:
    """Return whether line `index`, which is adjacent to code, is code too."""
    line = lines[index]
    if _COMMENT.match(line):
        return not (line.endswith("?") or _QUESTION.search(line) or line[1:2].isdigit())
    indented = lines.raw[index][0].isspace()
    if _has_words(line) or line.endswith(":") or not (indented or line.endswith((";", "{", ")"))):
        return False
    return bool(_SYMBOL.search(line)) and not line.endswith((":)", ";)", ":-)", ";-)"))
