"""The code and quotation markup that chat programs share."""

import re


def normalise_markup(text: str) -> str:
    """Put each code fence on a line of its own, and expand ">>>", which quotes all that follows."""
    parts = text.replace("\r\n", "\n").split("```")
    if len(parts) % 2 == 0:
        return "```".join(parts).strip()
    if len(parts) > 1:
        stripped = (part.strip("\n" if index % 2 else None) for index, part in enumerate(parts))
        return "\n```\n".join(stripped).strip()
    before, *quoted = re.split(r"(?m)^>>> ?", parts[0], maxsplit=1)
    return (before + "".join(map(quote_text, quoted))).strip()


def quote_text(text: str) -> str:
    return "> " + text.replace("\n", "\n> ")
