import shutil

import pytest

from spacy_speechact.readers import read


def get_rows(conversation):
    return [
        (message.id, message.author, message.reply_to, message.text)
        for message in conversation.messages
    ]


@pytest.mark.parametrize("is_zipped", [False, True])
def test_slack_reads_threads_and_sessions(save, tmp_path, is_zipped):
    def make_message(offset, text, **more):
        return {"type": "message", "user": "U1", "ts": f"17000{offset:05}.01", "text": text, **more}

    root = "1700000002.01"
    save("export/users.json", [{"id": "U1", "name": "ann"}])
    save("export/channels.json", [{"name": "dev"}, {"name": "no-folder"}])
    first_day = [
        make_message(0, "<@U1> has joined", subtype="channel_join"),
        make_message(1, "<!here> <@U1>: see <https://example.org|this> &amp; <#C1|ops>"),
        make_message(2, "Why? ```a &lt; b```", thread_ts=root),
        make_message(3, "", subtype="bot_message"),
    ]
    save("export/dev/2023-11-14.json", first_day)
    save(
        "export/dev/2023-11-15.json",
        [make_message(90000, "So.", thread_ts=root), make_message(99001, "New.")],
    )
    source = tmp_path / "export"
    session, thread, later = read(
        shutil.make_archive(source, "zip", source) if is_zipped else source
    )
    assert get_rows(session) == [("1700000001.01", "ann", None, "@here @ann: see this & #ops")]
    assert [row[2:] for row in get_rows(thread)] == [(None, "Why?\n```\na < b\n```"), (root, "So.")]
    assert (later.title, later.messages[0].time) == (
        "#dev: New.",
        "2023-11-16T01:43:21.010000+00:00",
    )


ROOT = {"type": "message", "user": "U1", "ts": "1700000001.01", "text": "Is it free?"}


def test_slack_marks_a_thread_incomplete_until_its_replies_are_added(save, tmp_path, caplog):
    root = ROOT | {"thread_ts": ROOT["ts"], "reply_count": 1}
    save("history.json", {"ok": True, "has_more": False, "messages": [root]})
    (conversation,) = read(tmp_path)
    assert conversation.extra["incomplete"] and "conversations.replies" in caplog.text
    reply = ROOT | {"ts": "1700000002.01", "thread_ts": ROOT["ts"], "text": "Yes."}
    save("replies.json", {"ok": True, "has_more": False, "messages": [root, reply]})
    (conversation,) = read(tmp_path)
    assert len(conversation.messages) == 2 and "incomplete" not in conversation.extra


@pytest.mark.parametrize("workspace", [".", "teams/pots"])
def test_slack_reads_grid_names_and_builds_links(save, tmp_path, workspace):
    save("org_users.json", [{"id": "U1", "profile": {"display_name": "", "real_name": "Ida"}}])
    save(f"{workspace}/channels.json", [{"id": "C1", "name": "kiln"}])
    save(f"{workspace}/kiln/2023-11-14.json", [ROOT])
    (conversation,) = read(tmp_path)
    assert (conversation.title, conversation.messages[0].author) == ("#kiln: Is it free?", "Ida")
    assert conversation.extra["url"] == "https://slack.com/archives/C1/p170000000101"


def test_slack_ignores_a_placeholder_thread_and_gives_a_user_one_name(load):
    first = ROOT | {"thread_ts": "0000000000.000000"}
    second = first | {"ts": "1710000000.01", "user_profile": {"display_name": "Ida"}}
    conversations, _ = load("a.json", [first, second])
    assert [get_rows(conversation)[0][1:3] for conversation in conversations] == [("Ida", None)] * 2
