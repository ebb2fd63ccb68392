"""Text that mail programs, gateways, lists and employers add to a message."""

import re
from itertools import compress
from operator import not_

from .lines import EXCLUDED, Lines, compile_keywords, compile_line_start

_RULE = r"(?!-_-|=_=|~_~|\*_\*)[-_=*~#—]{3}[-_=*~#— ]*+$"
_NOTICE_LINE = (
    r"Sent (?:from|via|with|using) (?:my (?:\w+ ){0,3}(?:i?[Pp]hone|iPad|[Ss]martphone|[Mm]obile"
    r"|[Dd]evice|[Tt]ablet)|(?:my )?[A-Z])[^\s,]*+(?: (?:for|on|using|[A-Z\d(<][^\s,]*+)){0,6} *$"
    r"|Sent from (?:my|an?) [\w ]{1,30}[,.;– -]{1,3}(?:so )?(?:[Pp]lease )?(?:[Ee]xcuse|[Ff]orgive"
    r"|[Pp]ardon|[Aa]pologies for) [\w ,]{0,40}(?:typos|brevity|errors|spelling)[\w ]{0,20}\.? *$"
    r"|(?:Von meinem|Envoyé de mon|Enviado d\w+ m\w+|Inviato da|Verstuurd vanaf mijn) iP\w+"
    r"(?: gesendet)? *$"
    r"|Get Outlook for (?:iOS|Android|Mac)\S* *$"
    r"|\[\[alternative HTML version deleted\]\]|\[Non-text portions of|\[(?:image: |cid:).*\] *$"
    r"|-----BEGIN PGP SIGNED MESSAGE-----|Hash: SHA\d+ *$"
)
_NOTICE_PARAGRAPH = (
    r"-+ next part -+|An? (?:HTML|non-text|embedded)[\w -]{1,50} was scrubbed"
    r"|[_-]{10,}+ *\n.{1,80} mailing list(?: *$| --)|Reply to this email directly"
    r"|To unsubscribe(?!.*\?(?!\S))(?: from (?:this|these) \w+|,? (?:e-?mail|click|send|visit))"
    r"|(?:CONFIDENTIALITY|Confidentiality) (?:NOTICE|Notice|NOTE|Note)\b"
)
_PGP_SIGNATURE = "-----BEGIN PGP SIGNATURE-----"
NOTICE_START = compile_line_start(
    f"{_RULE}|{_NOTICE_LINE}|{_PGP_SIGNATURE}|(?={_NOTICE_PARAGRAPH})."
)
_STARTS_NOTICE_PARAGRAPH = re.compile(_NOTICE_PARAGRAPH, re.MULTILINE)
_IS_NOTICE_LINE = re.compile(_NOTICE_LINE)
_DEVICE = re.compile(r"from my |[Pp]hone|iPad|Android|Outlook|(?<!Royal )Mail\b|Gmail")

# The patterns below match lower-case text. Vendors' wordings differ, so they describe phrases.
_MESSAGE = r"(?:e[- ]?mail|mail|message|communication|transmission|correspondence|electronic)"
_SELF_REFERENCE = re.compile(
    rf"(?:this|the preceding|the above|internet) {_MESSAGE}|information (?:transmitted|contained)"
    r"|(?:views|opinions) (?:\w+ ){0,2}(?:expressed|presented)|e-?mail transmissions?"
)
# A disclaimer refers to the message that carries it, and has phrases of two of these kinds.
_LEGAL_PHRASE = re.compile(
    r"\b(?:(confidential|private\b|proprietary)|(privileged?\b|legally protected|exempt from)"
    r"|(intended (?:\w+ ){0,2}(?:recipient|solely|only|exclusively|for the)|addressee|meant only"
    r"|for the recipient only"
    r"|(?:sole|exclusive) use|named (?:person|recipient|above)|to wh(?:om|ich) (?:it is|they are))"
    r"|(in error|by mistake|mistakenly|by accident|not (?:the|an) intended|is not for you)"
    r"|((?:notify|tell|contact|inform|advise|alert|to) the sender|notify (?:us|sender)"
    r"|hereby notified)"
    r"|(prohibited|unlawful|unauthori[sz]ed|forbidden|must not (?:copy|disclose|read|use))"
    r"|(dissemina|(?:delete|destroy|remove) (?:it|this|the|all|any)\b)"
    r"|((?:no|any) (?:liability|responsibility)|not (?:be )?(?:liable|guarantee)|cannot be guarant"
    r"|not accept (?:\w+ )?(?:liability|responsibility)|no guarantee)"
    r"|(viruses|malware|virus[- ]free|antivirus)|((?:scanned|checked|swept) (?:for|by)|monitored)"
    r"|(solely those of|those of the (?:author|sender|individual))|(not necessarily (?:re|those))"
    r"|(not (?:intended to )?(?:constitute|create|be (?:construed|relied))|binding"
    r"|not an offer|(?:legal|tax|investment|financial) advice))"
)
# Each of these is a notice wherever it occurs.
_BOILERPLATE = (
    # Gateways' warnings
    r"(?:you|who received this message) don.t often get e-?mail from|learn why this is important"
    r"|fpfptbanner|not previously corresponded with this sender"
    rf"|^(?:\W*+\w+\W++){{0,3}}\W*+(?:this|the following) {_MESSAGE} (?:\w+ ){{1,6}}"
    r"(?:an? (?:external|outside|untrusted|unknown|unverified) (?:e-?mail )?"
    r"(?:sender|source|address|domain|party|organi)"
    r"|(?:outside|external to) (?!.{0,30}hours)\w)"
    rf"|^(?:\W*+\w+\W++)?\W*+this is an external {_MESSAGE}"
    rf"|^(?!external$)\W*+(?:(?:caution|warning|attention|notice|alert)\W++)?external"
    rf"(?: (?:{_MESSAGE}|sender))?"
    r"(?:\W++(?:warning|alert|notice|(?:please )?(?:use|exercise|proceed with) caution))?\W*+$"
    rf"|this message needs your attention\W*+$|no employee in your company has ever replied"
    r"|powered by mimecast|^\W*+first.time sender"
    rf"|^\W*+(?:\w+\W++)?(?:external (?:{_MESSAGE}|sender)|{_MESSAGE} from (?:outside|an external))"
    r"[\w ]{0,30}+[:\]!-].{0,80}(?:click|links?\b|attachments?|caution)"
    rf"|^\W*+(?:caution|warning)\W++non-\w+ {_MESSAGE}\W*+$|^be careful with this message$"
    rf"|sender of this {_MESSAGE} (?:could not|cannot) be|sender hasn.t authenticated this"
    # Footers
    r"|^to stop receiving (?:these|this|our|future)|^save (?:a tree|trees|paper)\W*+$"
    r"|(?:do not|don.t) print this e-?mail unless|^this (?:mail|in)box is (?:not |un)monitored"
    r"|^we process (?:your )?personal (?:data|information).{0,80}privacy (?:policy|notice)"
    rf"|^this {_MESSAGE} (?:has been|was) scanned (?:by|for) .{{0,60}}(?:security|virus|malware)"
    r"|\b(?:never|will not) (?:\w+ ){1,8}bank (?:account )?details (?:\w+ ){0,3}(?:by|via) e-?mail"
    r"|^my working (?:hours|day) may not be your"
    r"|(?:environment|trees?|green|paper|planet)\b.{0,40}\bbefore (?:you )?print"
    r"|before (?:you )?print.{0,40}\benvironment|need to print this e-?mail"
    r"|^\W*+virus-free\W++www|registered in (?:england|scotland|ireland)\b.{0,80}\d{5}"
)
_IS_BOILERPLATE = re.compile(_BOILERPLATE)
# These are notices only beside one of the above: a colleague may give the same advice.
_WARNING_ADVICE = re.compile(
    r"(?:click|open|follow|trust|respond).{0,60}(?:links?|attachments?|urls?)\b"
    r"|(?:links?|attachments?)\b.{0,60}(?:unless|safe|unknown|unexpected|caution)|phishing"
    r"|suspicious|(?:use|exercise|with) (?:\w+ )?caution|be (?:cautious|careful|vigilant|wary)"
    r"|(?:recogni[sz]e|know|verify|trust) the sender|never (?:give|share|provide|disclose)"
    r"|their first (?:e-?)?mail|mark safe|report this email|^\W*+(?:<?http\S*+)?$"
    r"|^\W*+(?:caution|warning|attention|notice|alert)\W*+$|registered (?:office|address)|vat n"
    r"|before (?:you )?click|do not reply to this|feel (?:obliged|obligated) to"
    r"|^for more information,? (?:please )?visit|\b(?:verify|confirm)\b.{0,60}\b(?:payment|funds)"
)
_NEW_SENDER_LINK = re.compile(r"aka\.ms/learnaboutsender\w*+\W*+$")
_SUBSCRIPTION = re.compile(
    rf"you(?: are|.re| have)? receiv(?:ed|ing) this (?:{_MESSAGE} |notification )?because .{{0,40}}"
    r"(?:subscri|signed up|opted|member of the .{0,60}group|mentioned|authored|commented|assigned"
    r"|watching|review was requested|modified the|enabled|attendee)"
)
_NOTICE_HEADING = re.compile(
    r"\W*+(?:(?:important|legal|e-?mail|privacy|security|confidentiality|disclaimer|notice|note"
    r"|warning|statement|footer|internet)\W*+){1,4}"
)
# Cheap necessary conditions for the phrases above: `in` is much faster than a search.
_BANNER_KEYWORDS = (
    "external", "outside", "sender", "often get", "printing", "your attention", "virus",
    "registered in", "print this", "you print", "fpfpt", "caution", "stop receiving",
    "monitored", "privacy", "working hours", "scanned", "bank details", "bank account",
)  # fmt: skip
_FOOTER_KEYWORDS = (
    "confidential", "privileged", "recipient", "sender", "intended", "received this", "virus",
    "necessarily", "receiving this", "responsibility", "liability", "an offer",
)  # fmt: skip
_KEYWORDS = frozenset(_BANNER_KEYWORDS + _FOOTER_KEYWORDS)
NOTICE_KEYWORD = compile_keywords(_KEYWORDS)
# How a message of one line starts if it is only a notice.
NOTICE_OPENINGS = (
    "You don", "Some people who", "CAUTION", "Caution", "WARNING", "Warning", "EXTERNAL",
    "External", "This e", "This message", "The information", "CONFIDENTIAL", "DISCLAIMER",
)  # fmt: skip
DEVICE_OPENINGS = ("Sent ", "Get Outlook")
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+")
_FIRST_PERSON_OR_QUESTION = re.compile(r"(?<![\w/-])i(?: |['’][a-z])|[a-z] ?\?(?!\S)|sorry|apolog")
_MIN_WRAPPED_LENGTH = 50
_MAX_NOTICE_LENGTH = 4000


def is_device_footer(line: str) -> bool:
    """Distinguish "Sent from my iPhone" from "Sent via FedEx" in a message of one line."""
    return bool(_IS_NOTICE_LINE.match(line) and _DEVICE.search(line))


def mark_fixed_notices(lines: Lines) -> None:
    """Exclude rules, device and list footers and PGP signatures, which have fixed openings."""
    for index in lines.find_matches(NOTICE_START):
        opening = f"{lines[index]}\n{lines[index + 1]}"
        end = index + 1
        if opening.startswith(_PGP_SIGNATURE):
            end = lines.find_paragraph_end(lines.skip_blanks(lines.find_paragraph_end(index)))
        elif _STARTS_NOTICE_PARAGRAPH.match(opening):
            end = lines.find_paragraph_end(index)
        lines.mark_range(index, end, EXCLUDED)


def mark_worded_notices(lines: Lines) -> None:
    """Exclude gateways' banners, disclaimers and subscription footers, in any wording."""
    own_text = " ".join(compress(lines.raw, map(not_, lines.kinds))).lower()
    if not NOTICE_KEYWORD.search(own_text):
        return
    keywords = list(filter(own_text.__contains__, _KEYWORDS))
    follows_notice, own_line_count = False, 0
    for start, end in lines.iter_paragraphs():
        paragraph = " ".join(lines.raw[start:end]).lower()
        present = set(filter(paragraph.__contains__, keywords))
        if (follows_notice or present) and len(paragraph) < _MAX_NOTICE_LENGTH:
            blocks = _join_wrapped_lines(lines, start, end)
            has_banner = follows_notice or not present.isdisjoint(_BANNER_KEYWORDS)
            has_banner = has_banner and _mark_banner(lines, blocks, follows_notice)
            has_footer = follows_notice or not present.isdisjoint(_FOOTER_KEYWORDS)
            has_footer = has_footer and _mark_footer(
                lines, blocks, follows_notice, has_text_above=own_line_count > 1
            )
            follows_notice = has_banner or has_footer
        else:
            follows_notice = False
        # A greeting is one line that ends in a comma. Any other paragraph counts for more.
        own_line_count += end - start + (not lines[end - 1].endswith(","))


def _join_wrapped_lines(lines: Lines, start: int, end: int) -> list[tuple[int, int, str]]:
    """Return the start, end and lower-case text of each run of lines that a sentence spans."""
    blocks = []
    for index in range(start, end):
        line, below = lines[index], lines[index + 1]
        is_wrapped = line[-1] not in ".?!>]*" and (
            below[:1].islower() or (len(line) >= _MIN_WRAPPED_LENGTH and not below.endswith(","))
        )
        if index + 1 == end or not is_wrapped:
            text = " ".join(" ".join(lines.raw[start : index + 1]).lower().split())
            blocks.append((start, index + 1, text))
            start = index + 1
    return blocks


def _mark_banner(lines: Lines, blocks: list[tuple[int, int, str]], follows_notice: bool) -> bool:
    """Exclude the `blocks` that hold only boilerplate, and return whether the last one did."""
    for start, end, text in blocks:
        sentences = _SENTENCE_END.split(text)
        others = [sentence for sentence in sentences if not _IS_BOILERPLATE.search(sentence)]
        # Outlook translates its warning about a new sender, but not the link that ends it.
        if len(sentences) <= 2 and _NEW_SENDER_LINK.search(text):
            others = []
        follows_notice = (
            (follows_notice or len(others) < len(sentences))
            and all(map(_WARNING_ADVICE.search, others))
            and not _FIRST_PERSON_OR_QUESTION.search(text.replace("print this email?", ""))
        )
        if follows_notice:
            _mark_with_heading(lines, start, end)
    return follows_notice


def _mark_footer(
    lines: Lines, blocks: list[tuple[int, int, str]], follows_notice: bool, *, has_text_above: bool
) -> bool:
    """Exclude the disclaimer or subscription footer that ends a paragraph, if there is one."""
    # The footer starts with a sentence that has one of its phrases, below any speech.
    first = len(blocks)
    for index in reversed(range(len(blocks))):
        text = blocks[index][2]
        if _FIRST_PERSON_OR_QUESTION.search(text):
            break
        opening = _SENTENCE_END.split(text, maxsplit=1)[0]
        if any(
            phrase.search(opening) for phrase in (_SELF_REFERENCE, _LEGAL_PHRASE, _SUBSCRIPTION)
        ):
            first = index
    if first == len(blocks):
        return False
    text = " ".join(block[2] for block in blocks[first:])
    kind_count = len({match.lastindex for match in _LEGAL_PHRASE.finditer(text)})
    is_last = has_text_above or first > 0
    # At the top of a message, people write such things themselves: more evidence is required.
    required_count = 2 if is_last else 3
    is_disclaimer = kind_count >= required_count and (
        follows_notice or kind_count >= 5 or _SELF_REFERENCE.search(text)
    )
    if not (is_disclaimer or (is_last and _SUBSCRIPTION.match(text))):
        return False
    _mark_with_heading(lines, blocks[first][0], blocks[-1][1])
    return True


def _mark_with_heading(lines: Lines, start: int, end: int) -> None:
    heading = start - 1 if lines[start - 1] else start - 2
    if lines.is_own(heading) and _NOTICE_HEADING.fullmatch(lines[heading][:80].lower()):
        start = heading
    lines.mark_range(start, end, EXCLUDED)
