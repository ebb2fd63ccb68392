"""Classification of mail that is not a person's sent message: excluded mail and bulk mail."""

import csv
import re
from collections.abc import Iterable

from .headers import Headers
from .subjects import parse_subject

AWAY, BOUNCE, DRAFT, REACTION = "away message", "bounce or receipt", "draft", "reaction"
CALENDAR_RESPONSE, SPAM, TRASH = "calendar response", "spam", "trash"

# The names of the system folders of common programs, in the main languages of their interfaces.
_FOLDER_NAMES = {
    DRAFT: "draft|drafts|unsent messages|entwürfe|entwurf|brouillons|brouillon|borradores|"
    "borrador|bozze|concepten|rascunhos|utkast|kladder|черновики|下書き|草稿",
    SPAM: "spam|junk|junk e-mail|junk email|junk mail|junk-e-mail|bulk mail|courrier indésirable|"
    "correo no deseado|posta indesiderata|ongewenste e-mail|lixo eletrônico|skräppost|"
    "спам|迷惑メール",
    TRASH: "trash|bin|deleted items|deleted messages|papierkorb|gelöschte elemente|corbeille|"
    "éléments supprimés|papelera|elementos eliminados|cestino|posta eliminata|prullenbak|"
    "verwijderde items|lixeira|itens excluídos|papperskorgen|papirkurv|корзина|удаленные|ゴミ箱",
}
_REASONS_BY_FOLDER = {
    name: reason for reason, names in _FOLDER_NAMES.items() for name in names.split("|")
}
_AWAY_SUBJECT = re.compile(
    r"(?i)(?:automatic reply|(?:out of (?:the )?office )?auto[- ]?(?:reply|response)|"
    r"automatische antwort|abwesenheitsnotiz|réponse automatique|respuesta automática|"
    r"risposta automatica|automatisch antwoord|resposta automática|autosvar|automatiskt? svar|"
    r"automaattinen vastaus|odpowiedź automatyczna|automatická odpověď|otomatik yanıt|"
    r"автоматический ответ|автоответ|自动答复|自動回覆|自動応答|자동 회신)\s*[:：]"
    r"|(?:out of (?:the )?office|ooo)\W{1,3}re:|auto: .* is out of the office"
)
# People use these subjects too, so they count only on mail that is marked as automatic.
_ABSENCE_SUBJECT = re.compile(
    r"(?i)(?:out of (?:the )?office|ooo|away|vacation|absen|abwesen|auto\b)"
)
_ABSENCE_TEXT = re.compile(
    r"(?i)\bi(?: am|.m| will be) (?:currently |now )?(?:out of (?:the )?office|away|travell?ing"
    r"|on (?:\w+ )?(?:leave|vacation|holiday))"
)
_ABSENCE_CHARACTERS = 200
_CALENDAR_SUBJECT = re.compile(r"(?:Accepted|Declined|Tentative(?:ly Accepted)?): ")
_RECALL = re.compile(r".{1,200} would like to recall the message, ")
_OUTLOOK_REACTION = re.compile(
    r"\s*+(?:[^>\n].{0,200} reacted to your message|"
    r"\[(?:like|heart|celebrate|laugh|surprised|sad)\]\s.{1,200}):[ \t]*(?:\n|$)"
)
_NO_REPLY = re.compile(r"(?i)(?:^|[-_.+])(?:no[-_.]?reply|do[-_.]?not[-_.]?reply)[^@]{0,64}@")
_LIST_HEADERS = ("x-beenthere", "x-mailman-version", "mailing-list", "x-mailing-list")
_BULK_SENDER = re.compile(r"(?i)(?:^|[-_.])(?:notifications?|newsletters?|alerts?)@")
_BULK_HEADERS = ("list-unsubscribe", "x-csa-complaints", "x-campaign", "x-campaignid")
_LIST_SENDER = re.compile(r"(?i)^owner-|-bounces[@+]")
_MOZILLA_EXPUNGED = re.compile(r"[0-9a-fA-F]{3}[89a-fA-F]")


def get_labels(headers: Headers) -> list[str]:
    """Return the labels of Gmail, Thunderbird or Dovecot."""
    if gmail_labels := headers.get_text("x-gmail-labels"):
        return [label for label in next(csv.reader([gmail_labels], skipinitialspace=True)) if label]
    keywords = f"{headers.get_text('x-mozilla-keys')} {headers.get_text('x-keywords')}"
    return keywords.replace(",", " ").split()


def classify_folders(names: Iterable[str]) -> str | None:
    """Return DRAFT, SPAM or TRASH if one of the folder or label `names` is for such mail."""
    return next(filter(None, (_REASONS_BY_FOLDER.get(name.casefold()) for name in names)), None)


def classify_headers(headers: Headers, mailbox_reason: str | None) -> str | None:
    """Return the reason to exclude a mail, or None. `mailbox_reason` is from folders or flags."""
    reason = mailbox_reason or classify_folders(get_labels(headers))
    if not reason and (
        "x-mozilla-draft-info" in headers
        or headers.get_text("x-unsent") == "1"
        or headers.get_text("x-uniform-type-identifier") == "com.apple.mail-draft"
    ):
        reason = DRAFT
    # Mail that a server has received was sent, whatever folder it is filed in. Gmail also
    # writes a Received header when it saves a draft.
    if reason and (
        reason != DRAFT or "received" not in headers or "with HTTP" in headers.get_text("received")
    ):
        return reason
    if "D" in headers.get_text("x-status") or _MOZILLA_EXPUNGED.fullmatch(
        headers.get_text("x-mozilla-status")
    ):
        return TRASH
    # Gmail's labels record the user's decision, which overrides that of an earlier filter.
    spam_verdict = headers.get_text("x-spam-flag") or headers.get_text("x-spam-status")
    if spam_verdict.lower().startswith("yes") and "x-gmail-labels" not in headers:
        return SPAM
    sender = headers.get_address("from").email.lower()
    is_report = headers.get_text("content-type").lower().startswith("multipart/report")
    is_report |= (
        sender.startswith("postmaster@") and "deliver" in headers.get_text("subject").lower()
    )
    if is_report or sender.startswith("mailer-daemon") or "x-failed-recipients" in headers:
        return BOUNCE
    return AWAY if _is_away_message(headers, sender) else None


def classify_text(headers: Headers, text: str) -> str | None:
    """Return the reason to exclude a mail that `classify_headers` kept, or None."""
    subject = headers.get_text("subject")
    if _OUTLOOK_REACTION.match(text):
        return REACTION
    if not text and _CALENDAR_SUBJECT.match(subject):
        return CALENDAR_RESPONSE
    if subject.startswith("Recall: ") and _RECALL.match(text):
        return BOUNCE
    # People announce their absence too, but not under these headers or as an answer's subject.
    if "in-reply-to" not in headers or _is_list_post(headers):
        return None
    is_marked = _is_automatic(headers) or headers.get_text("precedence").lower() in ("bulk", "junk")
    is_marked = is_marked or bool(_ABSENCE_SUBJECT.match(subject))
    opening = text[:_ABSENCE_CHARACTERS]
    return AWAY if is_marked and _ABSENCE_TEXT.search(opening) and "?" not in opening else None


def is_bulk(headers: Headers, *, is_reply: bool) -> bool:
    """Return whether a mail is a newsletter or notification, which expects no answer."""
    if headers.get_address("from").name.endswith("[bot]"):
        return True
    if _is_list_post(headers):
        return False
    sender = headers.get_address("from").email
    if _NO_REPLY.search(sender):
        return True
    # Help desks put these headers on their agents' replies, and Exchange on redirected mail.
    return not is_reply and (
        any(name in headers for name in _BULK_HEADERS)
        or bool(_BULK_SENDER.search(sender))
        or headers.get_text("precedence").lower() in ("bulk", "junk")
        or "Category Promotions" in get_labels(headers)
        or (_is_automatic(headers) and "x-ms-exchange-inbox-rules-loop" not in headers)
    )


def _is_automatic(headers: Headers) -> bool:
    return headers.get_text("auto-submitted").lower().startswith("auto-")


def _is_away_message(headers: Headers, sender: str) -> bool:
    subject = parse_subject(headers.get_text("subject"))
    if (
        headers.get_text("auto-submitted").lower().startswith("auto-replied")
        or headers.get_text("precedence").lower() == "auto_reply"
        or "x-autoreply" in headers
        or "x-autorespond" in headers
        or (not subject.is_reply and _AWAY_SUBJECT.match(subject.text))
    ):
        return True
    # Exchange names the mailbox whose rule sent the mail. A rule replies, forwards or redirects.
    is_own_rule = sender and headers.get_text("x-ms-exchange-inbox-rules-loop").lower() == sender
    return _is_automatic(headers) and bool(
        (is_own_rule and not subject.is_forward) or _ABSENCE_SUBJECT.match(subject.text)
    )


def _is_list_post(headers: Headers) -> bool:
    """Return whether the mail came through a list to which its recipients can post."""
    if list_post := headers.get_text("list-post").lower():
        return "mailto:" in list_post
    if any(name in headers for name in _LIST_HEADERS):
        return True
    if "sender" in headers and _LIST_SENDER.search(headers.get_address("sender").email):
        return True
    if "list-id" not in headers:
        return False
    list_name = headers.get_address("list-id").email.lower().partition(".")[0]
    recipients = f"{headers.get_text('to')} {headers.get_text('cc')}".lower()
    return headers.get_text("precedence").lower() == "list" or f"{list_name}@" in recipients
