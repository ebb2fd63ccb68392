"""Speakers' names in transcripts and meeting chats, which have no ids."""

import re

from ..text.lines import make_word_set

_WORD = r"[\w.'’-]*+"
_PERSON = re.compile(
    rf"[^\W\da-z]{_WORD}(?:,? (?:[^\Wa-z]{_WORD}|v[ao]n|de[rnl]?|d[aiu]|l[ae]|bin|al)){{0,4}}"
    r"(?: ?\([^()]*\)| \[[^\[\]]*\]| \| .+| \\?[-–] [A-Z]\S*+(?: \S++)?| iP(?:hone|ad))?"
)
# Words that label a field or a paragraph, and so are not in a name.
_LABEL_WORDS = make_word_set(
    "action actions actual address after agenda amount answer assignee attachment attachments "
    "attendees author background bcc before body browser bug category cause caution cc chapter "
    "comment comments company conclusion cons contact content context copyright cost date day "
    "deadline debug decision definition description details due duration edit email environment "
    "error evidence example expected fact figure file files finding findings first fix format "
    "friday from goal hint id impact important info ingredients input instructions issue item "
    "items label licence license link location method monday name nb next note notes objective "
    "option os outcome output overview owner part participants phone place platform pps present "
    "price priority problem product pros ps purpose quantity question questions re reason "
    "reference reminder reply reporter request response result results risk saturday scope second "
    "section sent severity solution source status step steps subject summary sunday symptom "
    "symptoms table tags task tel term thursday time tip title to todo topic total tuesday type "
    "update url version warning wednesday week what when where who why workaround"
)
_LABEL_SURNAME = re.compile(r"(?<=\w) (?:Day|Friday|Link|Monday|Place|Price|Sunday)\b")
_PRONOUNS = re.compile(r"(?i)\s*[(\[](?:s?he|they)\s?/[\w/ ]*[)\]]")


def is_label(name: str) -> bool:
    """Tell whether `name`, found before a colon, is a field's label such as "Due date"."""
    words = _LABEL_SURNAME.sub("", re.split(r"[(\[|]| [-–] ", name)[0])
    return not _LABEL_WORDS.isdisjoint(re.findall(r"\w+", words.lower()))


def is_person(name: str) -> bool:
    return bool(_PERSON.fullmatch(name)) and not is_label(name)


class SpeakerNames:
    """The first spelling of each name, ignoring case, spacing and pronouns in brackets."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}

    def resolve_name(self, name: str) -> str:
        name = " ".join(name.split())
        return self._names.setdefault(_PRONOUNS.sub("", name).casefold(), name)
