"""The joining instructions that Teams, Zoom, Meet, Webex and others add to an invitation."""

import re

from .lines import EXCLUDED, OWN, Lines, compile_line_start, is_prose

_SERVICE = r"(?:Microsoft Teams|Teams|Zoom|ZoomGov|Skype|Lync|Webex|Google Meet|Hangouts)"
INVITATION_START = compile_line_start(
    r"Microsoft Teams(?: [Mm]eeting| Need help\?.*)? *$|-::~:~::~|Invitation from Google Calendar"
    rf"|Join (?:with |the )?{_SERVICE}(?: [Mm]eeting)? ?(?:$|[:<]|http)"
    r"|(?:[A-Z]\S*+ ){1,5}+is inviting you to (?:a scheduled|this) "
    r"|-- Do not delete or change any of the following|When it.s time, join "
    r"|Please join my meeting from your|You have been invited to an online meeting"
)
_CREDENTIAL = re.compile(r"(?i)https?://|meeting (?:id|number)|passcode|access code|\bpin\b")
_INSTRUCTION = re.compile(
    r"(?i)\W*+(?:$|https?:|\d[\d +().,*#-]{6}|[\w.]++@[\w.]++$|join (?:on|by|from|with|using|online"
    r"|(?:the |zoom |skype |webex )?meeting)|click (?:here )?to join|or (?:call|dial|join|open)\b"
    r"|(?:(?:phone |video )?(?:meeting|conference|webinar|video) (?:id|number|password|link|options"
    r"|room|pin)|passcode|password|access code|pin|tenant key|topic|time|sip|joining info)"
    r"(?: \([\w ]++\))? ?(?:[:<|]|$)|dial(?:[ -]in\b| by| \d)|one.(?:tap|touch)|tap to join"
    r"|find (?:a|your) local number|download teams|learn more(?: ?[|<]| about meet|$)"
    r"|for organi[sz]ers|reset (?:dial-in )?pin|need help\?(?: ?<| go to|$)|trouble joining\?"
    r"|more (?:ways to join|phone numbers|info\b)|(?:alternate vtc|global call-in) |united states"
    r"|please do not edit this section|you can also dial|new to goto|get the app now"
    r"|please download and import|forgot your dial-in|international numbers|when it.s time, join"
    r"|you are receiving this (?:courtesy )?email|to stop receiving (?:these|future)"
    r"|forwarding this invitation could)"
)
# Lines of unknown wording that a block may have in succession, such as city names.
_MAX_GAP_LINES = 3
_CREDENTIAL_LINES = 12


def mark_invitations(lines: Lines) -> None:
    for start in lines.find_matches(INVITATION_START):
        below = range(start, start + _CREDENTIAL_LINES)
        if any(_CREDENTIAL.search(lines[index]) for index in below):
            lines.mark_range(start, _find_block_end(lines, start), EXCLUDED)


def _find_block_end(lines: Lines, start: int) -> int:
    """Return the line after the last instruction that precedes any of the organiser's text."""
    end, gap_count = start + 1, 0
    index = lines.skip_blanks(end)
    while lines.get_kind(index) == OWN and gap_count <= _MAX_GAP_LINES:
        line = lines[index]
        if _INSTRUCTION.match(line):
            end, gap_count = index + 1, 0
        elif is_prose(line) or line.endswith((".", "?", "!")) or line.startswith("Agenda"):
            break
        else:
            gap_count += 1
        index = lines.skip_blanks(index + 1)
    return end
