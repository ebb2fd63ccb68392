import pytest

from spacy_speechact.readers import read


def get_rows(conversation):
    return [
        (message.id, message.author, message.reply_to, message.text)
        for message in conversation.messages
    ]


def make_discord_message(id, content, author=("1", "Ann"), **fields):
    author = dict(zip(("id", "nickname", "isBot"), author, strict=False))
    time = f"2026-11-16T10:00:{id:02}+00:00"
    return {"id": str(id), "type": "Default", "timestamp": time, "content": content} | {
        "author": author,
        **fields,
    }


def test_discord_reads_speech_and_unifies_authors(load):
    messages = [
        make_discord_message(1, "Joined the server.", type="GuildMemberJoin"),
        make_discord_message(2, "**Which** ||port||?", ("1", "Annie")),
        make_discord_message(3, "", ("9", "Status", True)),
        make_discord_message(4, "80", ("2", "Ann"), type="Reply", reference={"messageId": "2"}),
        make_discord_message(5, "Lost", timestamp="soon"),
        make_discord_message(6, "", forwardedMessage={"content": "Who won?"}),
        make_discord_message(7, "Bye", ("4", "Deleted User"), reference={"messageId": "3"}),
    ]
    export = {"guild": {"id": "7"}, "channel": {"id": "8", "name": "help"}, "messages": messages}
    (conversation,), (error,) = load("a.json", export)
    assert get_rows(conversation) == [
        ("2", "Ann", None, "Which port?"),
        ("4", "Ann (2)", "2", "80"),
        ("6", "Ann", None, "> Who won?"),
        ("7", None, None, "Bye"),
    ]
    assert "message 5" in error and "'soon'" in error
    assert conversation.title == "help: Which port?"
    assert conversation.extra["url"] == "https://discord.com/channels/7/8/2"


def test_discord_joins_a_thread_to_its_starting_message(save, tmp_path):
    messages = [make_discord_message(1, "Hello."), make_discord_message(2, "Which port?")]
    save("a.json", {"guild": {}, "channel": {"id": "8", "name": "help"}, "messages": messages})
    channel = {"id": "2", "type": "GuildPublicThread", "categoryId": "8", "name": "Ports"}
    save("b.json", {"guild": {}, "channel": channel, "messages": [make_discord_message(3, "80")]})
    session, thread = read(tmp_path)
    assert [row[3] for row in get_rows(session)] == ["Hello."]
    assert [row[3] for row in get_rows(thread)] == ["Which port?", "80"]
    assert thread.title == "help: Ports"


def make_telegram_message(id, text, **fields):
    time = {"date": f"2026-11-16T19:00:{id:02}", "date_unixtime": str(1794852000 + id)}
    return {"id": id, "type": "message", "from": "Ann", "from_id": "user1", "text": text} | (
        time | fields
    )


@pytest.mark.parametrize("is_account", [False, True])
def test_telegram_reads_entities_topics_and_forwards(load, is_account):
    messages = [
        make_telegram_message(1, "", type="service", action="topic_created", title="Tour"),
        make_telegram_message(2, ["Is it ", {"type": "bold", "text": "on"}, "?"]),
        make_telegram_message(3, "Who drives?", reply_to_message_id=1),
        make_telegram_message(4, "Me", reply_to_message_id=3, **{"from": None, "from_id": "u2"}),
        make_telegram_message(5, "Want a loan?", forwarded_from="Ads"),
        make_telegram_message(6, [7]),
    ]
    chat = {"name": "Choir", "type": "private_supergroup", "id": 41, "messages": messages}
    export = {"about": "", "chats": {"list": [chat]}} if is_account else chat
    (topic, general), (error,) = load("result.json", export)
    assert get_rows(topic) == [(3, "Ann", None, "Who drives?"), (4, "u2", 3, "Me")]
    assert [row[3] for row in get_rows(general)] == ["Is it on?", "> Want a loan?"]
    assert topic.title == "Choir, Tour: Who drives?" and "message 6" in error
    assert topic.messages[0].time == "2026-11-16T19:00:03+01:00"
    assert topic.messages[0].extra == {"url": "https://t.me/c/41/3"}


def make_teams_message(id, content, **fields):
    return {
        "id": str(id),
        "messageType": "message",
        "createdDateTime": f"2026-11-16T10:00:{id:02}.1234567Z",
        "from": {"application": None, "user": {"id": "u1", "displayName": "Ann"}},
        "body": {"contentType": "html", "content": content},
    } | fields


def test_teams_joins_pages_of_a_chat(save, tmp_path):
    quote = {"id": "1", "contentType": "messageReference"}
    messages = [
        make_teams_message(4, "<systemEventMessage/>", messageType="unknownFutureValue"),
        make_teams_message(3, "", deletedDateTime="2026-11-16T11:00:00Z"),
        make_teams_message(2, '<p>Yes <emoji id="s" alt="🙂"></emoji></p>', attachments=[quote]),
        make_teams_message(1, '<p><at id="0">Bo</at>&nbsp;<at id="1">Ek</at> ready?</p>'),
    ]
    for name, page in (("a.json", messages[:3]), ("b.json", messages[2:])):
        save(name, {"value": [message | {"chatId": "19:c"} for message in page]})
    (conversation,) = read(tmp_path)
    assert get_rows(conversation) == [
        ("1", "Ann", None, "@Bo Ek ready?"),
        ("2", "Ann", "1", "Yes 🙂"),
    ]


@pytest.mark.parametrize(
    ("fields", "is_incomplete"),
    [({}, True), ({"replies": []}, False), ({"replies": [], "replies@odata.nextLink": "x"}, True)],
)
def test_teams_marks_a_thread_without_its_replies(load, fields, is_incomplete):
    root = make_teams_message(1, "Ready?", channelIdentity={"channelId": "19:c"}, **fields)
    (conversation,), _ = load("a.json", {"value": [root]})
    assert conversation.extra.get("incomplete", False) == is_incomplete


def test_teams_reads_each_channel_post_as_a_thread(load):
    channel = {"channelIdentity": {"channelId": "19:c"}}
    reply = make_teams_message(3, "Yes.", replyToId="1", **channel)
    roots = [
        make_teams_message(1, "Ready?", subject="Launch", replies=[reply], **channel),
        make_teams_message(2, "News.", replies=[], **channel),
    ]
    first, second = load("a.json", {"value": roots})[0]
    assert [row[2:] for row in get_rows(first)] == [(None, "Ready?"), ("1", "Yes.")]
    assert (first.title, second.title) == ("Launch", "News.")


@pytest.mark.parametrize(
    "layout",
    [
        "{time}\t From {name} : {text}",
        "{time} From  {name}  to  Everyone : {text}",
        "{time} From {name} To Everyone:\n\t{text}\n",
        "2026-11-16 {time} From {name} to Everyone:\n\t{text}",
        "{time}\t{name}:\t{text}",
    ],
)
def test_zoom_reads_replies_and_skips_reactions(load, layout):
    lines = [
        ("Ann Lee (she/her)", "Where to start: page one or two?"),
        ("Bo", 'Reacted to "Where to start: p..." with 👍'),
        ("Bo", 'Replying to "Where to start: p..."\n\t\n\tOne.'),
        ("Ann Lee", "Thanks"),
    ]
    content = "\n".join(layout.format(time="14:02:10", name=a, text=b) for a, b in lines)
    (conversation,), _ = load("chat.txt", content)
    assert [row[1:] for row in get_rows(conversation)] == [
        (lines[0][0], None, lines[0][1]),
        ("Bo", 1, "One."),
        (lines[0][0], None, "Thanks"),
    ]


def test_zoom_separates_direct_messages_and_dates_the_meeting(load):
    content = (
        "14:00:00 From Ann to Everyone:\n\tReady?\n"
        "14:00:05 From Bo to Ann(Direct Message):\n\tIs this secret?\n"
        "14:00:09 From Ann to Bo (direct message):\n\tYes.\n"
    )
    public, private = load("2026-11-16 13.58.00 Standup/meeting_saved_chat.txt", content)[0]
    assert [message.time for message in public.messages] == ["2026-11-16T14:00:00"]
    assert [row[3] for row in get_rows(private)] == ["Is this secret?", "Yes."]


def test_discord_forum_post_starts_with_its_title(load):
    channel = {"id": "7", "type": "GuildPublicThread", "categoryId": "5", "name": "Is it down?"}
    messages = [
        {"id": id, "timestamp": f"2026-01-0{id}T10:00:00Z", "content": text}
        for id, text in (("7", "Nothing loads."), ("8", "Yes."))
    ]
    (conversation,), _ = load("a.json", {"guild": {}, "channel": channel, "messages": messages})
    texts = [message.text for message in conversation.messages]
    assert texts == ["Is it down?\n\nNothing loads.", "Yes."]


def test_zoom_handles_translated_reaction_and_reply_with_colon(load):
    bodies = ["Is it up?", 'Ha reaccionado a "Is it up?" con 👍', 'Replying to "Is it...":\nYes']
    (conversation,), _ = load("a.txt", "".join(f"00:00:01\tAnn:\t{body}\n" for body in bodies))
    rows = [(message.text, message.reply_to) for message in conversation.messages]
    assert rows == [("Is it up?", None), ("Yes", 1)]
