"""The text that an issue template contributes to an issue: comments and prompts."""

import re

_CODE_OR_COMMENT = re.compile(r"(?s)(```.*?(?:```|\Z)|`[^`\n]*+`)|<!--.*?(?:-->|(\Z))")
_HEADING = re.compile(
    r" {0,3}#{1,6} ++(?P<heading>.+)"
    r"|(?:[-*] |\d\d?\. )?(?P<mark>\*\*|__)(?P<bold>(?:(?!(?P=mark)).)++)(?P=mark)"
    r"(?P<stop>[:?]?)(?P<rest>.*)"
)
_CHECKBOX = re.compile(r" {0,3}[-*] \[[ xX]\] ++(.+)")
_PROMPT = re.compile(r"\?(?!\w)|^(?:Please|Describe|Provide|Tell us|Explain)\b")
_SECOND_PERSON = re.compile(r"^(?:Did|Have|Wh\w+ (?:\w+ ){1,4}?)\s?you\b")
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|me)\b")
# Prompts so common that they are recognised without markup.
_STOCK_PROMPT = re.compile(
    r"(?i)(?:\d\d?\. )?what (?:\w+ )?(?:did you (?:do|expect|see)|(?:is|was) the (?:expected"
    r"|current|actual) (?:behaviou?r|output|result)|steps will reproduce)\b[\w ]{0,30}\?"
)


def remove_comments(markdown: str) -> str:
    """Remove the HTML comments outside code, which can span paragraphs and be indented."""
    if "<!--" not in markdown:
        return markdown
    return _CODE_OR_COMMENT.sub(lambda match: match[0] if match.lastindex else "", markdown)


def quote_prompts(markdown: str) -> str:
    """Turn a template's prompts into quotations: the project asked them, and not the author.

    A prompt is a heading, bold text or checkbox that asks something, in a post laid out as a form.
    "Did you...?" above an answer is one in any post, and "How do I...?" in none.
    """
    lines = markdown.splitlines()
    headings: dict[int, tuple[str, str]] = {}  # line index: (heading, the rest of its line)
    fence, has_checkbox = "", False
    for index, line in enumerate(map(str.rstrip, lines)):
        if line.lstrip().startswith(fence or ("```", "~~~")):
            fence = "" if fence else line.lstrip()[:3]
        elif fence:
            continue
        elif checkbox := _CHECKBOX.match(line):
            has_checkbox |= bool(headings)
            if line.endswith("?") and _SECOND_PERSON.match(checkbox[1]):
                headings[index] = (checkbox[1], "")
        elif match := _HEADING.fullmatch(line):
            heading, rest = match["heading"] or match["bold"] + match["stop"], match["rest"] or ""
            if not rest or heading.endswith(("?", ":")):
                headings[index] = (heading.strip("*_ "), rest.strip())
        elif _STOCK_PROMPT.fullmatch(line):
            headings[index] = (line, "")
    is_form = len(headings) > 1 or has_checkbox
    last_index = max((index for index, line in enumerate(lines) if line.strip()), default=0)
    for index, (heading, rest) in headings.items():
        is_stock = bool(_SECOND_PERSON.match(heading) or _STOCK_PROMPT.fullmatch(heading))
        is_answered = bool(rest) or index < last_index
        is_prompt = is_form + is_stock + is_answered >= 2
        if is_prompt and _PROMPT.search(heading) and not _FIRST_PERSON.search(heading):
            lines[index] = f"\n> {heading}\n\n{rest}".rstrip("\n") + ("" if rest else "\n")
    return "\n".join(lines)
