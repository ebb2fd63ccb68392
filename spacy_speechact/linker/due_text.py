"""The words of a request or commitment that say when it is to be done."""

import re

_MAX_CHARACTERS = 600

_WEEKDAY = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|tues?|weds|thurs?|fri)"
# Without a preposition, these abbreviations are more often other words.
_SHORT_WEEKDAY = r"(?:mon|wed|thu|sat|sun)"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_ORDINAL = r"\d{1,2}(?:st|nd|rd|th)"
_DATE = (
    rf"(?:(?:{_MONTH}\.? \d{{1,2}}(?:st|nd|rd|th)?"
    rf"|(?:the )?\d{{1,2}}(?:st|nd|rd|th)? (?:of )?(?!may\b(?! \d|\W*$)){_MONTH})(?:,? \d{{4}})?"
    r"|\d{4}-\d\d-\d\d|\d{1,2}/\d{1,2}/\d{2,4})"
)
_SHORT_DATE = rf"(?:\d{{1,2}}/\d{{1,2}}|the {_ORDINAL}(?! (?!of|at|or|and|so|if|to|please)[a-z]))"
_ZONE = r"(?: (?:[ecmp][sd]?t|utc|gmt|bst|cest|cet))?"
_CLOCK = (
    r"(?:\d{1,2}(?:[:.]\d\d)? ?(?:[ap]m|[ap]\.m\.?|o'clock)|noon|midday|midnight|lunchtime)"
    rf"{_ZONE}"
)
_BARE_CLOCK = (
    rf"(?:\d{{1,2}}:\d\d{_ZONE}|(?:half )?\d{{1,2}}(?:\.\d\d)?(?:ish)?"
    r"(?=\s*(?:$|[,;!?)]|\.(?!\w)|(?:today|tomorrow|tonight|on|and|so|if|then|please)\b)))"
)
_DAY_PART = r"(?:morning|afternoon|evening|night|lunchtime|[ap]m)"
_PERIOD = r"(?:week(?:end)?|month|quarter|year|sprint)"
_MILESTONE = r"(?:release|version|build|update|meeting|call|plenary|round|cycle|session)"
_COUNT = (
    r"(?:\d{1,3}(?: ?(?:-|to|or) ?\d{1,3})?|an?|one|two|three|four|five|ten|twenty|half an"
    r"|(?:a )?(?:few|couple(?: of)?)|several)"
)
_UNIT = r"(?:(?:working |business )?days?|weeks?|months?|hours?|hrs?|min(?:ute)?s?)"
_DURATION = rf"(?:{_COUNT} {_UNIT}(?: or (?:so|two))?)"
_END = (
    rf"(?:(?:the )?(?:end|start|beginning|close) of (?:the |this |next )?"
    rf"(?:{_PERIOD}|day|today|tomorrow|business|play|{_MONTH}|{_WEEKDAY})"
    r"|(?:week|month|quarter|year)[ -]end|eod|eow|eom|cob)"
)
_DAY = (
    r"(?:(?:(?:the day after )?tomorrow|today|tonight|tonite|tmrw?|tomorow|tommorr?ow"
    rf"|(?:this coming |this |next )?{_WEEKDAY})(?: {_DAY_PART})?"
    rf"|this {_DAY_PART}|(?:this coming|this|next) {_PERIOD}|{_DATE})"
)
_DEADLINE = r"(?:(?:by|no|not) (?:no )?later than|on or before|prior to|by|before|until|till?)"
_VAGUE = (
    r"(?:asap|a\.s\.a\.p\.?|as (?:soon|early|quickly) as (?:possible|(?:i|you|we) can)|shortly"
    r"|(?:very |real |sometime )?soon(?! as)|(?:effective )?immediately|urgently"
    r"|(?:right|straight) away|eventually|pronto"
    r"|at your earliest(?: convenience)?|at some (?:point|stage)|next time|first thing"
    r"|in a (?:bit|sec|second|moment|while)|(?:a bit )?later(?: on)?(?! (?:than|versions?))"
    r"|(?:right )?now(?! that)(?=\W*$|,? (?:and|so|please)\b))"
)
_TIME = (
    rf"(?:(?:{_DEADLINE}|on|for|at|after|around|over|effective) "
    rf"(?:{_DAY}|{_CLOCK}|{_END}|{_SHORT_DATE})"
    rf"|(?:{_DEADLINE}|on) {_SHORT_WEEKDAY}(?: {_DAY_PART})?|(?:{_DEADLINE}|at) {_BARE_CLOCK}"
    rf"|{_DEADLINE} (?:then|{_MONTH}|lunch|the (?:weekend|morning))"
    rf"|(?:(?:later|early|late|sometime|some time) )?(?:{_DAY}|{_END})|{_CLOCK}"
    rf"|(?:in|within) {_DURATION}|within the (?:hour|day|week)|in \d\d?(?=\W*$)"
    rf"|(?:in|within|over|during) the (?:next|coming|following) (?:{_COUNT} )?{_UNIT}(?: or \w+)?"
    r"|at lunch|in the (?:morning|afternoon|evening)"
    r"|(?:over|at|on|during) the weekend|later in the \w+"
    rf"|(?:in|with|for|at|on|by|before) (?:the|our) (?:next|upcoming) (?:\w+ )?{_MILESTONE}"
    rf"|(?:before|after) (?:(?:the|our) {_MILESTONE}|lunch|work|dinner|merging))(?!['’]s)"
)
_SPECIFIC = re.compile(
    rf"(?<![\w/.-])(?:first thing )?{_TIME}(?:,? (?:{_TIME}|{_SHORT_DATE})){{0,3}}(?![\w/-])", re.I
)
_UNSPECIFIC = re.compile(rf"\b{_VAGUE}(?!\w)", re.I)
_PRONOUN = r"(?:i|im|you|u|we|it|its|they|he|she|there|this|that)"
_MAIN_CLAUSE = (
    r"(?:and|so|but|then|please|to see|(?:can|could|would) (?:you|u)"
    r"|(?:i|we)(?:['’]?ll| will| can))"
)
_CLAUSE = re.compile(
    rf"\b(?:(?:(?:as )?soon as|once|before) (?:the|{_PRONOUN})"
    rf"|(?:(?<!know )when|after) (?:ready|{_PRONOUN}))\b"
    rf"(?:[^\s,.;:!?()]|\.\w| (?!{_MAIN_CLAUSE}\b|-))*",
    re.I,
)
# A time after these words describes something else: "the notes from Monday".
_NOT_A_DEADLINE = re.compile(r"\b(?:from|of|since|last|about|every|each|not|dated) $", re.I)
_STATES_DEADLINE = re.compile(_DEADLINE, re.I)


def find_due_text(text: str) -> str | None:
    """Return the words of the sentence `text` that give its deadline, with single spaces."""
    text = " ".join(text[:_MAX_CHARACTERS].split())
    times = [
        match[0]
        for match in _SPECIFIC.finditer(text)
        if not _NOT_A_DEADLINE.search(text, max(match.start() - 8, 0), match.start())
    ]
    if times:
        return next(filter(_STATES_DEADLINE.match, times), times[0])
    match = _UNSPECIFIC.search(text)
    clause = _CLAUSE.search(text)
    if clause and (match is None or clause.start() < match.start()):
        match = clause
    return match[0].rstrip() if match else None
