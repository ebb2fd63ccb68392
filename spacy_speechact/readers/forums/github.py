"""GitHub issues and pull requests, from the REST API or `gh issue view --json`."""

import re
from collections.abc import Iterator
from typing import Any

from ...data.conversation import Conversation, Message
from ...data.timestamps import format_iso_time
from ...errors import InputError
from ...io.input_files import InputFile
from ...io.json_stream import get_field
from ...text.markdown import markdown_to_text
from ..assembly import drop_empty_values
from ..exports import Entry, assemble_topics, group_entries, parse_records
from ..titles import prepend_title
from .issue_templates import quote_prompts, remove_comments

_EXPORT_HINT = "For GitHub, add the output of `gh api --paginate repos/OWNER/REPO/issues/comments`."
_ISSUE_URL = re.compile(r"/([^/]+/[^/]+)/(issues|pulls?|discussions)/(\d+)(?:#|$)")
# In comments `gh` gives a bot's login without "[bot]", and no flag.
_BOT = re.compile(
    r"(?i).*(?:\[bot\]|[-_](?:ci|cla|github|merge|release|review|triage)[-_]?(?:ro)?bot)|app/.*"
    r"|github-(?:actions|advanced-security)|stale|dependabot|renovate|mergify|netlify|vercel"
    r"|codecov(?:-io|-commenter)?|coveralls|sonar(?:qube)?cloud|claassistant|changeset-bot"
    r"|copilot(?:-pull-request-reviewer|-swe-agent)?|coderabbitai|gemini-code-assist|sourcery-ai"
    r"|greptile-apps|chatgpt-codex-connector|devin-ai-integration|ellipsis-dev|cubic-dev-ai"
    r"|qodo-(?:merge|code-review)[\w-]*|codiumai-pr-agent[\w-]*|deepsource-io|codacy-production"
    r"|socket-security|gitguardian|pre-commit-ci|google-cla|linux-foundation-easycla|dosubot"
)
# A person can have such a login too, so its messages are marked and kept.
_POSSIBLE_BOT = re.compile(r"(?i).*[-_](?:ro)?bot")
_PULL_REQUEST_KEYS = {"pull_request", "pull_request_url", "reviews", "head", "headRefName"}


def is_github(record: dict[str, Any]) -> bool:
    """Tell GitHub's records from those of other trackers, which have titles and comments too."""
    if "total_count" in record and isinstance(items := record.get("items"), list):
        return all(isinstance(item, dict) and _is_issue(item) for item in items[:20])
    return _is_issue(record)


def _is_issue(record: dict[str, Any]) -> bool:
    lists = [value for key in ("comments", "reviews") if isinstance(value := record.get(key), list)]
    parts = [record, *(item for items in lists for item in items[:20])]
    if not all(isinstance(part, dict) and not _find_foreign_text_key(part) for part in parts):
        return False
    # `gh --json` gives only the requested fields, so no one key is sure to be there.
    return (
        ("number" in record and bool(record.keys() & {"title", "body", "comments"}))
        or any(map(_has_github_field, parts))
        or (record.keys() <= {"title", "body", "comments"} and len(record) > 1 and not parts[1:])
    )


def _has_github_field(record: dict[str, Any]) -> bool:
    author = record.get("user") or record.get("author")
    return (
        bool(record.keys() & {"node_id", "authorAssociation", "author_association"})
        or (isinstance(author, dict) and "login" in author)
        or any("github" in str(record.get(key))[:100] for key in ("url", "html_url"))
    )


def _find_foreign_text_key(record: dict[str, Any]) -> str | None:
    """Return the key that holds the text of a record without "body"."""
    keys = ("text", "description", "content", "message", "comment")
    return None if "body" in record else next(filter(record.get, keys), None)


def read_files(files: list[InputFile]) -> Iterator[Conversation]:
    return assemble_topics(group_entries(parse_records(files, _parse_page)), files[0], _EXPORT_HINT)


def _parse_page(file: InputFile, location: str, page: Any) -> Iterator[Entry]:
    # `gh api --slurp` writes a list of pages.
    records = page if isinstance(page, list) else get_field(page, "items", list)
    for index, record in enumerate([page] if records is None else records, 1):
        with file.capture_errors(location):
            # A timeline has events too: labels, assignments and so on.
            if get_field(record, "event", str) in (None, "commented", "reviewed"):
                yield from _parse_issue(file, location, record, f"{file.name}, {location}, {index}")


def _parse_issue(file: InputFile, location: str, record: Any, fallback_id: str) -> Iterator[Entry]:
    """Parse an issue with its comments, or one comment of the REST API."""
    if not record.keys() & {"title", "body", "comments", "reviews"}:
        raise InputError("it is neither an issue nor a comment")
    comments, reviews = _get_nodes(record, "comments"), _get_nodes(record, "reviews")
    number, title = get_field(record, "number", int), get_field(record, "title", str)
    parts = [part for part in [record, *comments, *reviews] if isinstance(part, dict)]
    match = next(filter(None, map(_match_issue_url, parts)), None)
    id = f"{match[1]}#{match[3]}" if match else f"{file.name}#{number}" if number else fallback_id
    is_opening = bool(title or comments or reviews or number or "comments" in record)
    extra = _parse_metadata(record, is_opening, next(filter(None, map(_get_url, parts)), None))
    total = record.get("comments")
    total = total.get("totalCount") if isinstance(total, dict) else total
    expected_count = total if type(total) is int else 0
    own_parts = [record] if "body" in record or title else []
    for index, part in enumerate(own_parts + comments + reviews, 1 - len(own_parts)):
        with file.capture_errors(f"{location}, comment {index}" if index else location):
            is_reply = index > 0 or not is_opening
            message, skip_reason = _parse_message(part, None if index else title)
            is_review = index > len(comments) or "pull_request_url" in part
            if is_review and not part.get("body"):
                continue  # an approval without text
            # An issue that a bot opened is kept: it is what people reply to.
            skip_reason = skip_reason if is_reply else None
            is_counted = is_reply and not is_review
            yield Entry(id, message, title, extra, skip_reason, expected_count, is_counted)


def _get_nodes(record: Any, key: str) -> list[Any]:
    """Return a list of records, which GraphQL wraps in "nodes" and REST replaces by its length."""
    value = get_field(record, key, list, dict, int)
    value = get_field(value, "nodes", list) if isinstance(value, dict) else value
    return value if isinstance(value, list) else []


def _match_issue_url(record: dict[str, Any]) -> re.Match[str] | None:
    keys = ("issue_url", "pull_request_url", "html_url", "url")
    return next(filter(None, (_ISSUE_URL.search(str(record.get(key))[:500]) for key in keys)), None)


def _get_url(record: dict[str, Any]) -> str | None:
    url = record.get("html_url") or record.get("url")
    return url if isinstance(url, str) and url else None


def _parse_metadata(record: Any, is_opening: bool, url: str | None) -> dict[str, Any]:
    match = _ISSUE_URL.search((url or "")[:500])
    is_pull_request = record.keys() & _PULL_REQUEST_KEYS or (match and "pull" in match[2])
    extra: dict[str, Any] = {"kind": "pull_request" if is_pull_request else "issue"}
    if url and match and not re.search(r"//api\.|/api/", url):
        extra["url"] = url.partition("#")[0]
    if not is_opening:
        return extra  # the "state" of a review is its verdict
    state = (get_field(record, "state", str) or "").lower()
    if any(map(record.get, ("isAnswered", "answer_chosen_at", "answerChosenAt"))):
        extra["state"] = "solved"
    elif state in ("closed", "merged") or (
        not state and any(map(record.get, ("closed", "closedAt", "closed_at", "mergedAt")))
    ):
        extra["state"] = "closed"
    elif state == "open" or record.get("closed") is False:
        extra["state"] = "open"
    labels = _get_nodes(record, "labels")
    names = [label.get("name") if isinstance(label, dict) else label for label in labels]
    if names := [name for name in names if isinstance(name, str)]:
        extra["labels"] = names
    return extra


def _parse_message(record: Any, title: str | None) -> tuple[Message, str | None]:
    """Return the message and the reason to skip it, if there is one."""
    body = remove_comments(get_field(record, "body", str) or "")
    if key := _find_foreign_text_key(record):
        raise InputError(f'it has "{key}" where GitHub has "body"')
    user = get_field(record, "user" if "user" in record else "author", dict, str) or {}
    user = {"login": user} if isinstance(user, str) else user
    login = get_field(user, "login", str) or ""
    is_bot = _BOT.fullmatch(login) or "Bot" in (user.get("type"), user.get("__typename"))
    is_bot = is_bot or user.get("is_bot") is True
    time_keys = ("created_at", "createdAt", "submitted_at", "submittedAt")
    message = Message(
        prepend_title(title, markdown_to_text(quote_prompts(body) if title else body)),
        get_field(record, "id", str, int) or get_field(record, "number", int),
        None if login in ("", "ghost") else login,  # "ghost" stands for every deleted account
        get_field(record, "in_reply_to_id", int) or None,
        format_iso_time(next(filter(None, map(record.get, time_keys)), None)),
        extra=drop_empty_values(
            url=_get_url(record),
            bot=bool(is_bot or _POSSIBLE_BOT.fullmatch(login)) or None,
            accepted=record.get("isAnswer") is True or None,
        ),
    )
    if record.get("isMinimized") or record.get("minimized"):
        return message, "hidden"
    return message, "bot" if is_bot else "draft" if record.get("state") == "PENDING" else None
