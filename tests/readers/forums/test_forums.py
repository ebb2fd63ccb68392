import json

import pytest

from spacy_speechact.readers import read
from spacy_speechact.text import own_words, split_sentences


def get_rows(conversation):
    return [
        (message.id, message.author, message.reply_to, message.text)
        for message in conversation.messages
    ]


def test_github_rest_files_and_pages_join(save, tmp_path):
    url = "https://api.github.com/repos/o/r/issues/3"
    issue = {"url": url, "id": 9, "title": "Is it fast?", "body": None, "comments": 2}
    save("b.json", issue | {"user": {"login": "ann"}, "created_at": "2024-01-01T00:00:00Z"})
    comment = {"issue_url": url, "user": None, "body": "**Yes**<!-- x -->"}
    pages = [[comment | {"id": n, "created_at": f"2024-01-0{n}T00:00:00Z"}] for n in (2, 3)]
    save("a.json", "".join(map(json.dumps, pages)))
    (conversation,) = read(tmp_path)
    assert (conversation.id, conversation.title) == ("o/r#3", "Is it fast?")
    expected = [(9, "ann", None, "Is it fast?"), (2, None, None, "Yes"), (3, None, None, "Yes")]
    assert get_rows(conversation) == expected


@pytest.mark.parametrize(
    ("body", "text"), [("I tried.", "How?\n\nI tried."), ("How do I?", "How do I?")]
)
def test_github_title_is_text_when_body_has_no_question(load, body, text):
    comments = [{"body": ["not text"]}, {"id": "c", "author": {"login": "bo"}, "body": "So."}]
    issue = {"number": 1, "title": "How?", "body": body, "comments": comments}
    (conversation,), (error,) = load("a.json", issue)
    assert get_rows(conversation) == [(1, None, None, text), ("c", "bo", None, "So.")]
    assert 'comment 1: "body" must be a string' in error


def test_discourse_skips_notices(load):
    posts = [
        {"post_number": 1, "post_type": 1, "cooked": "<p>Why?</p>"},
        {"post_number": 2, "post_type": 2, "cooked": "<p>This topic is now pinned.</p>"},
        {"post_number": 3, "post_type": 3, "cooked": "<p>Split.</p>"},
        {"post_number": 5, "post_type": 2, "cooked": "<p>So.</p>", "reply_to_post_number": 1},
    ]
    topic = {
        "id": 7,
        "title": "T",
        "post_stream": {"posts": [p | {"username": "u"} for p in posts]},
    }
    (conversation,), _ = load("a.json", topic)
    assert get_rows(conversation) == [(1, "u", None, "Why?"), (5, "u", 1, "So.")]


def test_reddit_listings_and_dumps(load):
    def make_listing(*things):
        children = [{"kind": kind, "data": data} for kind, data in things]
        return {"kind": "Listing", "data": {"children": children}}

    post = {"id": "p", "title": "Q &amp; A?", "selftext": "", "author": "ann"}
    deleted = {"id": "a", "link_id": "t3_p", "parent_id": "t3_p", "body": "[deleted]"}
    reply = {"id": "b", "link_id": "t3_p", "parent_id": "t1_a", "body": "&gt; Q?\n\nA."}
    nested = deleted | {"replies": make_listing(("t1", reply | {"replies": ""}), ("more", {}))}
    pages = [make_listing(("t3", post), ("t5", {"title": "Sub"})), make_listing(("t1", nested))]
    for content in (pages, "\n".join(map(json.dumps, [reply, post, deleted]))):
        (conversation,), errors = load("a.json", content)
        assert not errors
        assert get_rows(conversation) == [
            ("t3_p", "ann", None, "Q & A?"),
            ("t1_a", None, "t3_p", ""),
            ("t1_b", None, "t1_a", "> Q?\n\nA."),
        ]


def test_stack_exchange_joins_posts_and_comments(save, tmp_path):
    save("Comments.xml", '<comments><row Id="1" PostId="2" Text="*Ta*" UserId="8"/></comments>')
    save("Users.xml", '<?xml version="1.0"?><users><row Id="8"/></users>')
    posts = (
        '\ufeff<?xml version="1.0"?>\n<posts><row Id="1" PostTypeId="1" Title="Why?" Body=""/>'
        '<row Id="3" PostTypeId="5" Body="Wiki"/>'
        '<row Id="2" PostTypeId="2" ParentId="1" Body="&lt;p&gt;So.&lt;/p&gt;"/></posts>'
    )
    save("Posts.xml", posts)
    (conversation,) = read(tmp_path)
    expected = [("1", None, None, "Why?"), ("2", None, "1", "So."), ("c1", "8", "2", "Ta")]
    assert get_rows(conversation) == expected


@pytest.mark.parametrize("entity", ['"text"', 'SYSTEM "other.txt"'])
def test_stack_exchange_refuses_entities(load, entity):
    row = '<row Id="1" PostTypeId="1" Body="&a;"/>'
    content = f"<!DOCTYPE posts [<!ENTITY a {entity}>]><posts>{row}</posts>"
    conversations, (error,) = load("Posts.xml", content)
    assert not conversations and "DOCTYPE" in error


def test_stack_exchange_reads_complete_rows_of_truncated_file(load):
    content = '<posts><row Id="1" PostTypeId="1" Body="A"/><row Id="2" Po'
    conversations, (error,) = load("Posts.xml", content)
    assert len(conversations) == 1 and "not valid XML" in error


@pytest.mark.parametrize(
    "record",
    [
        {"id": 1, "title": "Bug", "text": "Why does it fail?", "comments": 3},
        {"number": 1, "title": "Bug", "description": "Why does it fail?"},
        {"id": 5, "title": "Bug", "body": "Why?", "comments": [{"author": "x", "text": "So."}]},
        {"comments": [{"id": 1, "author_id": 5, "body": "Where is my order?"}]},
        {"total_count": 1, "items": [{"title": "Bug", "text": "Why?"}]},
    ],
)
def test_github_detection_refuses_other_trackers(load, record):
    conversations, (error,) = load("a.json", record)
    assert not conversations and "not in a format that can be read" in error


def test_github_reports_text_under_another_key(load):
    _, (error,) = load("a.json", {"title": "Bug", "text": "Why?"}, format="github")
    assert '"text" where GitHub has "body"' in error


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("### Did you search existing issues?\n\n- [x] Yes\n\n### What happened?\nIt broke.", []),
        ("**What did you expect?**\nNo crash. Why is there one?", ["Why is there one?"]),
        ("## Setup\nLinux.\n## How do I fix it?\nThanks.", ["How do I fix it?"]),
        ("**What behavior did you expect?** A page. Is it gone?", ["Is it gone?"]),
        ("__What happens__?\nA crash.\n\n**Any logs?**\nNo.", []),
        ("What is the expected behavior?\nA page.", []),
        ("It fails. <!-- Which version?\n\nWhich system? -->\n\n    <!-- Any logs? -->", []),
        ("## Checks\n- [x] Have you read the guide?\n\nIs it right?", ["Is it right?"]),
        ("It fails.\n\n**Did you see this?**", ["Did you see this?"]),
        ("# Is it fast?\nIt seems slow.", ["Is it fast?"]),
    ],
)
def test_github_quotes_template_prompts(load, body, expected):
    (conversation,), _ = load("a.json", {"number": 1, "title": "Crash", "body": body})
    text = conversation.messages[0].text
    sentences = [text[a:b] for run in own_words(text) for a, b in split_sentences(text, *run)]
    assert [sentence for sentence in sentences if "?" in sentence] == expected


def test_github_skips_bot_comments_and_keeps_bot_issues(load):
    bots = [{"login": "x", "is_bot": True}, {"login": "x[bot]"}, {"login": "github-actions"}]
    comments = [{"author": author, "body": "Stale."} for author in [*bots, {"login": "talbot"}]]
    issue = {"number": 1, "title": "Bump", "author": bots[0], "comments": comments}
    (conversation,), _ = load("a.json", issue)
    actual = [(message.author, message.extra) for message in conversation.messages]
    assert actual == [("x", {"bot": True}), ("talbot", {})]


def test_reddit_marks_moderator_bot(load):
    comment = {"id": "a", "link_id": "t3_p", "author": "AutoModerator", "body": "Add a flair."}
    (conversation,), _ = load("a.json", comment)
    assert conversation.messages[0].extra == {"bot": True}


ISSUE_URL = "https://github.com/o/r/issues/7"


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"state": "open", "labels": [{"name": "bug"}]}, {"state": "open", "labels": ["bug"]}),
        ({"state": "CLOSED"}, {"state": "closed"}),
        ({"closed": True}, {"state": "closed"}),
        ({"state": "MERGED", "reviews": []}, {"state": "closed", "kind": "pull_request"}),
        ({"isAnswered": True}, {"state": "solved"}),
        ({"comments": 2}, {"incomplete": True}),
        ({"comments": {"totalCount": 1, "nodes": []}}, {"incomplete": True}),
    ],
)
def test_github_keeps_issue_metadata(load, fields, expected):
    issue = {"number": 7, "title": "T", "body": "Why?", "html_url": ISSUE_URL}
    (conversation,), _ = load("a.json", issue | fields)
    assert conversation.extra == {"kind": "issue", "url": ISSUE_URL} | expected


def test_github_counts_skipped_comments_as_exported(save, tmp_path, caplog):
    save("a.json", [{"number": 7, "title": "T", "html_url": ISSUE_URL, "comments": 3}])
    comment = {"html_url": f"{ISSUE_URL}#c", "body": "Add a test.", "user": {"login": "ghost"}}
    others = [{"user": {"login": "coderabbitai"}}, {"isMinimized": True}, {}]
    save("b.json", [[comment | fields | {"id": 10 + n}] for n, fields in enumerate(others)])
    (conversation,) = read(tmp_path)
    assert [row[:2] for row in get_rows(conversation)] == [(7, None), (12, None)]
    assert "incomplete" not in conversation.extra and "bot: 1; hidden: 1" in caplog.text


def test_github_orders_reviews_without_the_opening_time(load):
    author = {"author": {"login": "bo"}}
    comments = [{"body": "Yes.", "createdAt": "2024-03-04T12:00:00Z"} | author]
    reviews = [
        {"body": "Does it work?", "submittedAt": "2024-03-04T11:00:00Z", "state": "COMMENTED"},
        {"body": "Unsent.", "state": "PENDING"},
        {"body": "", "state": "APPROVED"},
    ]
    record = {"title": "T", "body": "Done.", "comments": comments, "reviews": reviews}
    (conversation,), _ = load("a.json", record)
    assert [row[3] for row in get_rows(conversation)] == ["Done.", "Does it work?", "Yes."]
    (conversation,), _ = load("a.json", {"reviews": [reviews[0] | author]})
    assert len(conversation.messages) == 1 and "state" not in conversation.extra


def make_discourse_post(number, **fields):
    post = {"post_number": number, "cooked": f"<p>Post {number}</p>", "topic_id": 5}
    return post | {"topic_slug": "kiln", "username": "u"} | fields


def test_discourse_skips_posts_that_are_not_public_speech(load):
    kinds = [{"post_type": 4}, {"hidden": True}, {"user_deleted": True}, {"user_id": -1}]
    posts = [make_discourse_post(n, **fields) for n, fields in enumerate([{}, *kinds], 1)]
    link = '<a href="https://example.org/a" class="inline-onebox">Why not?</a>'
    posts.append(make_discourse_post(6, reply_to_post_number=2, cooked=link))
    topic = {"post_stream": {"posts": posts, "stream": [*range(6)]}, "closed": True, "tags": ["a"]}
    (conversation,), _ = load("a.json", topic)
    assert get_rows(conversation) == [
        (1, "u", None, "Post 1"),
        (6, "u", None, "https://example.org/a"),
    ]
    assert conversation.extra == {
        "kind": "topic",
        "state": "closed",
        "labels": ["a"],
        "url": "/t/kiln/5",
    }


def test_discourse_joins_pages_and_marks_the_solution(save, tmp_path):
    links = [{"internal": True, "url": "https://forum.example.org/t/other/2"}]
    stream = {"posts": [make_discourse_post(1)], "stream": [1, 2]}
    save("b.json", {"post_stream": stream, "closed": False, "details": {"links": links}})
    (conversation,) = read(tmp_path)
    assert conversation.extra["incomplete"] and conversation.extra["state"] == "open"
    save("a.json", {"post_stream": {"posts": [make_discourse_post(2, accepted_answer=True)]}})
    (conversation,) = read(tmp_path)
    url = "https://forum.example.org/t/kiln/5"
    assert conversation.extra == {"kind": "topic", "state": "solved", "url": url}
    (answer,) = [message for message in conversation.messages if message.id == 2]
    assert answer.extra == {"url": f"{url}/2", "accepted": True}


def test_reddit_marks_missing_replies_and_flair(save, tmp_path):
    post = {"id": "p", "title": "T", "selftext": "Why?", "link_flair_text": "Solved!"}
    things = [{"kind": "t3", "data": post}, {"kind": "more", "data": {"children": ["b"]}}]
    save("a.json", {"kind": "Listing", "data": {"children": things}})
    (conversation,) = read(tmp_path)
    assert conversation.extra["incomplete"] and conversation.extra["state"] == "solved"
    comments = [
        {"id": "b", "body": "&gt;!Did he?!&lt; ^(yes) ![gif](giphy|a)", "permalink": "/r/a/b/"},
        {"id": "c", "body": "So.", "parent_id": int("b", 36)},
        {"id": "d", "body": "[ Removed by Reddit ]"},
    ]
    save("b.json", [comment | {"link_id": "t3_p"} for comment in comments])
    (conversation,) = read(tmp_path)
    assert [row[2:] for row in get_rows(conversation)[1:]] == [
        ("t3_p", "Did he? yes"),
        ("t1_b", "So."),
    ]
    assert conversation.messages[1].extra["url"] == "https://www.reddit.com/r/a/b/"
    assert "incomplete" not in conversation.extra


def test_stack_exchange_keeps_metadata_below_a_licence(save):
    start = f'<?xml version="1.0"?><!-- {"Licence. " * 100} -->'
    posts = save(
        "pots.stackexchange.com/Posts.xml",
        f'{start}<posts><row Id="1" PostTypeId="1" Body="Why?" AcceptedAnswerId="2" Tags="|a|b|" '
        'AnswerCount="1" CommentCount="1"/><row Id="2" PostTypeId="2" ParentId="1" Body="So."/>'
        '<row Id="1000000001" PostTypeId="1" Body="Planted?"/></posts>',
    )
    (conversation,) = read(posts)
    assert conversation.extra["incomplete"]
    row = '<row Id="1" PostId="2" Text="&gt; Use &lt;script&gt; or `&lt;b&gt;`?"/>'
    save("pots.stackexchange.com/Comments.xml", f"{start}<comments>{row}</comments>")
    (conversation,) = read(posts.parent)
    url = "https://pots.stackexchange.com/q/1"
    assert conversation.extra == {
        "kind": "topic",
        "state": "solved",
        "labels": ["a", "b"],
        "url": url,
    }
    assert [message.extra.get("accepted") for message in conversation.messages] == [
        None,
        True,
        None,
    ]
    assert conversation.messages[2].text == "Use <script> or <b>?"
