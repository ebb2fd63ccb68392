import gzip
import io
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_speechact.readers import read
from spacy_speechact.readers.mail import mbox

ENVELOPE = "From ann@example.org Mon Mar  4 09:12:00 2024\n"


def get_ids(conversations):
    return [[message.id for message in conversation.messages] for conversation in conversations]


def test_read_threads_example_list():
    conversations = list(read(Path(__file__).parents[3] / "examples/list.mbox"))
    assert [len(conversation.messages) for conversation in conversations] == [3, 3, 1]
    assert conversations[0].title == "[tidepool] Import fails on large files"
    reply = conversations[0].messages[1]
    assert (reply.author, reply.reply_to) == ("Tomas Lindqvist", "import-1@example.org")
    assert reply.time == "2024-03-04T11:40:00+01:00"


@pytest.mark.parametrize(
    "body",
    [
        "Hi.\n\nFrom my side it works.\nDate: any day suits",
        "From 10:00 to 11:00\n\nFrom experience\nTo: be brief",
        "From Bob's mail:\nFrom: Bob\nSubject: Lunch",
        "It began:\n\n" + ENVELOPE + "and went on.",
        "From 1a2b3c Mon Sep 17 00:00:00 2001\nFrom: Bob <b@example.org>\nSubject: [PATCH] Fix",
    ],
)
def test_from_line_in_body_does_not_split_message(load_messages, format_mail, body):
    assert [message.text for message in load_messages(format_mail("a", body))] == [body]


@pytest.mark.parametrize(
    "envelope", ["From - Mon Mar 04 09:12:00 2024\n", "From \n", "From MAILER-DAEMON\n"]
)
@pytest.mark.parametrize("line_ending", ["\n", "\r\n"])
def test_envelope_variants_split_messages(load, format_mail, envelope, line_ending):
    content = format_mail("a", envelope=envelope) + format_mail("b", envelope=envelope)
    assert get_ids(load("box", content.replace("\n", line_ending))[0]) == [["a"], ["b"]]


@given(st.lists(st.lists(st.sampled_from(["From me", "", "To: a b", ">From x"])), min_size=1))
def test_split_messages_inverts_concatenation(format_mail, bodies):
    entries = [format_mail("a", "\n".join(lines)).encode() for lines in bodies]
    entries = [entry.replace(b"From me", b"From my side") for entry in entries]
    assert [raw.data for raw in mbox.split_messages(io.BytesIO(b"".join(entries)))] == entries


def test_escaped_from_line_is_unescaped(load_messages, format_mail):
    body = ">From here on.\n\n>Quoted\n>From there."
    assert load_messages(format_mail("a", body))[0].text == body[1:]


def test_threads_span_files_and_containers(save, format_mail):
    sources = [
        save("b.gz", gzip.compress(format_mail("c", day=3, References="<a> <lost>").encode())),
        save("a.mbox", format_mail("a") + format_mail("other", day=2)),
        save("b.eml", format_mail("b", day=2, envelope="", In_Reply_To="<a>")),
        save("copy.mbox", format_mail("a")),
    ]
    assert get_ids(read(*sources)) == [["a", "b", "c"], ["other"]]


def test_subject_links_only_recent_replies(load, format_mail):
    content = (
        format_mail("a", Subject="[list] Lunch")
        + format_mail("b", day=2, Subject="AW: [list] Re:  lunch")
        + format_mail("new", day=3, Subject="[list] Lunch")
        + format_mail("late", Subject="Re: Lunch", Date="1 Mar 2025 09:00 +0000")
    )
    assert get_ids(load("box", content)[0]) == [["a", "b"], ["new"], ["late"]]


def test_address_in_free_text_is_not_a_parent_id(load, format_mail):
    template = 'Message from Ann <ann@example.org> of "Fri, 1 Mar" <{}>'
    replies = [format_mail(f"{id}2", In_Reply_To=template.format(id)) for id in "ab"]
    conversations, _ = load("box", format_mail("a") + format_mail("b") + "".join(replies))
    assert get_ids(conversations) == [["a", "a2"], ["b", "b2"]]
    assert conversations[0].messages[1].reply_to == "a"


@pytest.mark.parametrize("value", ["null", "<null>", "<>", "<0>", "<none@host>", "<1@localhost>"])
@pytest.mark.parametrize("header", ["References", "In_Reply_To", "Message_ID"])
def test_placeholder_id_links_no_subjects(load, format_mail, header, value):
    content = "".join(format_mail(id, id, **{header: value}) for id in "abc")
    assert len(load("box", content)[0]) == 3


def test_replies_to_missing_parent_are_one_conversation(load, format_mail):
    headers = {"Subject": "Re: Lunch", "In_Reply_To": "<lost>"}
    content = format_mail("a", **headers) + format_mail("b", Date="1 Mar 2025 09:00", **headers)
    assert get_ids(load("box", content)[0]) == [["a", "b"]]


def test_invalid_links_and_dates_lose_no_message(load, format_mail):
    content = (
        format_mail("early", In_Reply_To="<a>")
        + format_mail("a", day=2)
        + format_mail("a", "Another text.", day=3)
        + format_mail("x", day=4, In_Reply_To="<y>")
        + format_mail("y", day=5, In_Reply_To="<x>")
        + format_mail("self", In_Reply_To="<self>", Date="some day")
    )
    conversations, errors = load("box", content)
    assert sorted(get_ids(conversations)) == [["a", "early", "a"], ["self"], ["x", "y"]]
    assert not errors


def test_unindented_header_continuation_is_refolded(load_messages, format_mail):
    (message,) = load_messages(format_mail("a", Subject="Long\nsubject"))
    assert (message.id, message.extra["subject"], message.text) == ("a", "Long subject", "Text.")


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        ("Text.", {"Content_Type": "multipart/mixed"}),
        ("QUJDR", {"Content_Transfer_Encoding": "base64"}),
        ("Content-Type: message/rfc822\n\n" * 300, {"Content_Type": "message/rfc822"}),
        ("x" * 30_000, {}),
    ],
    ids=["boundary", "base64", "nesting", "size"],
)
def test_malformed_message_is_reported_by_id(load, format_mail, monkeypatch, body, headers):
    monkeypatch.setattr(mbox, "MAX_MAIL_BYTES", 20_000)
    content = format_mail("a") + format_mail("bad", body, **headers) + format_mail("b")
    conversations, (error,) = load("box", content)
    assert get_ids(conversations) == [["a"], ["b"]] and "line 9: message <bad>" in error


@pytest.mark.parametrize(
    ("subject", "body", "prefix"),
    [
        ("Can you send the budget?", "Sent from my iPhone", "Can you send the budget?\n\n"),
        ("[ops] Can you send the budget?", "Thanks,\nAnn", "Can you send the budget?\n\n"),
        ("Please send the budget", "Thanks,\nAnn", "Please send the budget\n\n"),
        ("Running late", "Sent from my iPhone", "Running late\n\n"),
        ("Budget", "Thanks,\nAnn", ""),
        ("Budget?", "Could you send it?", ""),
        ("Can you send the budget?", "Can you send the budget today", ""),
        ("Can you send the budget?", "Please send me the budget by Friday.", ""),
        ("Re: Can you send the budget?", "Done.", ""),
        ("Fwd: Can you send the budget?", "FYI", ""),
    ],
)
def test_subject_is_text_if_body_has_no_question(load_messages, format_mail, subject, body, prefix):
    assert load_messages(format_mail("a", body, Subject=subject))[0].text == prefix + body


def test_extra_has_url_labels_and_recipients(load, format_mail):
    headers = {"Archived_At": "<https://lists.example/\n m/1>", "X_Gmail_Labels": 'Inbox,"A, B"'}
    first = format_mail("a", To='bo@example.org, "Lee, Cy" <cy@example.org>', **headers)
    reply = format_mail("b", From="Bo Ek <bo@example.org>", References="<a>", X_Gmail_Labels="Sent")
    (conversation,), _ = load("box", first + reply)
    url, labels = "https://lists.example/m/1", ["Inbox", "A, B", "Sent"]
    assert conversation.extra == {"kind": "mail", "url": url, "labels": labels}
    assert conversation.messages[0].extra["to"] == ["Bo Ek", "Lee, Cy"]


def test_url_comes_from_list_footer_and_is_only_http(load_messages, format_mail):
    body = "Hi.\n\n-- \nTo view this discussion visit https://groups.example/d/msgid/g/1."
    content = format_mail("a", body, List_Id="<g.example>")
    first, second = load_messages(content + format_mail("b", Archived_At="<javascript:alert(1)>"))
    assert first.extra["url"] == "https://groups.example/d/msgid/g/1" and "url" not in second.extra
