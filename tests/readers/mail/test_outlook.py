import runpy
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import Mock

import compressed_rtf
import pypff
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_speechact import extras
from spacy_speechact.readers import read

WRITERS = Path(__file__).parents[3] / "benchmarks/reader_inputs/mail.py"
build_msg = runpy.run_path(str(WRITERS))["build_msg"]

CLASS, SUBJECT, HEADERS, FLAGS, BODY, RTF, HTML = 0x1A, 0x37, 0x7D, 0xE07, 0x1000, 0x1009, 0x1013
SENT = {
    CLASS: "IPM.Note",
    SUBJECT: "Re: Key",
    0x39: datetime(2024, 3, 4, 10, tzinfo=UTC),
    0x42: "Lee, Zoë",
    0x65: "/O=EXAMPLE/CN=ZOE",
    0xE04: "Bo Ek; Ray, Cy",
    0x1035: "<b@example.org>",
    0x1042: "<a@example.org>",
}
PST_SIGNATURE = b"!BDN\0\0\0\0SM" + bytes(500)


def test_msg_without_transport_headers_threads_with_eml(save, format_mail):
    eml = save("a.eml", format_mail("a@example.org", envelope=""))
    (conversation,) = read(eml, save("b.msg", build_msg(SENT | {BODY: "Yes.\r\nI do.\r\n"})))
    reply = conversation.messages[1]
    assert (reply.author, reply.text, reply.reply_to) == (
        "Lee, Zoë",
        "Yes.\nI do.",
        "a@example.org",
    )
    assert reply.time == "2024-03-04T10:00:00+00:00"
    assert reply.extra == {"subject": "Re: Key", "to": ["Bo Ek", "Ray, Cy"]}


@pytest.mark.parametrize(
    "body",
    [
        {HTML: "<p>Привет</p>".encode("koi8-r"), 0x3FDE: 20866},
        {RTF: compressed_rtf.compress(rb"{\rtf1\ansi\ansicpg1251 \'cf\'f0\'e8\'e2\'e5\'f2\par}")},
    ],
    ids=["html", "rtf"],
)
def test_msg_body_formats(load_messages, body):
    assert load_messages(build_msg(SENT | body), "download")[0].text == "Привет"


@pytest.mark.parametrize(
    ("reason", "properties"),
    [
        ("draft", {FLAGS: 9}),
        ("away message", {CLASS: "IPM.Note.Rules.OofTemplate.Microsoft"}),
        ("away message", {HEADERS: "Auto-Submitted: auto-replied\r\n"}),
        ("bounce or receipt", {CLASS: "REPORT.IPM.Note.NDR"}),
        ("Outlook item that is not mail", {CLASS: "IPM.Contact"}),
    ],
)
def test_msg_is_left_out_and_counted(load_messages, caplog, reason, properties):
    assert not load_messages(build_msg(SENT | {BODY: "Text."} | properties), "a.msg")
    assert caplog.messages == [f"Messages left out ({reason}: 1)."]


@given(st.text(st.characters(exclude_categories=["Cs", "Cc"])), st.integers(1, 300))
def test_msg_body_round_trip(tmp_path_factory, text, repeat_count):
    path, text = tmp_path_factory.getbasetemp() / "a.msg", f"A{text * repeat_count}z"
    path.write_bytes(build_msg(SENT | {BODY: text}))
    assert next(read(path)).messages[0].text == text


@given(st.data())
def test_corrupt_msg_gives_message_or_error(tmp_path_factory, data):
    content = bytearray(build_msg(SENT | {BODY: "Text."}))
    indices = [index for index, byte in enumerate(content) if byte not in (0, 255)][8:]
    for index in data.draw(st.lists(st.sampled_from(indices), min_size=1, max_size=3)):
        content[index] = data.draw(st.integers(0, 255))
    path, errors = tmp_path_factory.getbasetemp() / "corrupt.msg", []
    path.write_bytes(content)
    assert len(list(read(path, on_error=errors.append))) + len(errors) <= 1


def test_missing_extra_is_reported_and_other_mail_is_read(save, format_mail, monkeypatch):
    monkeypatch.setitem(extras._MODULES, "outlook", ("module_that_is_not_installed",))
    sources, errors = [save("a.msg", build_msg(SENT)), save("b.mbox", format_mail("b"))], []
    assert [conversation.id for conversation in read(*sources, on_error=errors.append)] == ["b"]
    assert "a.msg" in str(errors[0]) and "[outlook]" in str(errors[0])


def test_corrupt_pst_is_reported(load):
    conversations, (error,) = load("a.pst", PST_SIGNATURE)
    assert not conversations and "a.pst: the Outlook data is damaged" in error


def make_folder(name, messages=(), children=()):
    """Mock a pypff folder, since no library writes a PST. A message of None is unreadable."""

    def get_sub_message(index):
        if messages[index] is None:
            raise OSError("invalid table")
        entries = [
            Mock(entry_type=tag, value_type=0x1F, data=text.encode("utf-16-le"))
            for tag, text in messages[index].items()
        ]
        return Mock(get_record_set=lambda index: Mock(entries=entries))

    return Mock(
        get_name=lambda: name,
        get_number_of_sub_folders=lambda: len(children),
        get_sub_folder=children.__getitem__,
        get_number_of_sub_messages=lambda: len(messages),
        get_sub_message=get_sub_message,
    )


def test_pst_folders_are_traversed_past_unreadable_message(load, monkeypatch, caplog):
    question = {SUBJECT: "\x01\x01Key", BODY: "Who has it?"}
    reply = {SUBJECT: "\x01\x05RE: Key", BODY: "I do."}
    trash = make_folder("Deleted Items", children=[make_folder("Old", [question])])
    inbox = make_folder("Inbox", [None, question], [make_folder("Club", [reply])])
    root = make_folder(None, children=[inbox, trash])
    monkeypatch.setattr(pypff, "file", lambda: Mock(get_root_folder=lambda: root))
    (conversation,), (error,) = load("a.pst", PST_SIGNATURE)
    assert [message.text for message in conversation.messages] == ["Who has it?", "I do."]
    assert conversation.title == "Key" and "folder 'Inbox', message 1" in error
    assert caplog.messages == ["Messages left out (trash: 1)."]
