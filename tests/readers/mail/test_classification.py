import shutil

import pytest

from spacy_speechact.readers import read

RULE = {"Auto_Submitted": "auto-generated", "X_MS_Exchange_Inbox_Rules_Loop": "ann@example.org"}
LIST = {"List_Unsubscribe": "<https://a.example>", "Precedence": "bulk", "List_Id": "<pots.x.org>"}
ABSENT = {"In_Reply_To": "<a>", "body": "I am out of the office until Monday. Please call Bo."}
GMAIL_REACTION = "--b\n\n+1\n--b\nContent-Type: text/vnd.google.email-reaction+json\n\n{}\n--b--"


@pytest.mark.parametrize(
    ("reason", "fields"),
    [
        ("draft", {"X_Gmail_Labels": "Opened,Drafts"}),
        ("draft", {"X_Gmail_Labels": "=?UTF-8?Q?Entw=C3=BCrfe?="}),
        ("draft", {"X_Unsent": "1"}),
        ("draft", {"X_Gmail_Labels": "Drafts", "Received": "by 10.0.0.1 with HTTP; 1 Mar 2024"}),
        ("draft", {"X_Uniform_Type_Identifier": "com.apple.mail-draft"}),
        ("away message", {"Subject": "Out of Office: Lunch", **ABSENT}),
        ("away message", {"Subject": "Re: Lunch", "Precedence": "bulk", **ABSENT}),
        ("away message", {"Subject": "Out of Office Re: Lunch"}),
        ("away message", {"Subject": "AUTO: Ann is out of the office (returning 3 May)"}),
        ("away message", {"Subject": "Автоматический ответ: Lunch"}),
        ("bounce or receipt", {"From": "postmaster@x.org", "Subject": "Undeliverable: Lunch"}),
        (
            "bounce or receipt",
            {"Subject": "Recall: A", "body": "Bo would like to recall the message, A."},
        ),
        ("calendar response", {"Subject": "Accepted: Lunch", "body": ""}),
        ("spam", {"X_Gmail_Labels": "Spam,Unread"}),
        ("spam", {"X_Spam_Flag": "YES", "Content_Type": "multipart/mixed"}),
        ("trash", {"X_Gmail_Labels": "Trash"}),
        ("trash", {"X_Mozilla_Status": "0009"}),
        ("away message", {"Auto_Submitted": "auto-replied"}),
        ("away message", {"Subject": "Automatic reply: Lunch"}),
        ("away message", {"Subject": "Automaattinen vastaus: Lunch", **RULE}),
        ("away message", {"Subject": "Out of office", "Auto_Submitted": "auto-generated"}),
        ("bounce or receipt", {"Content_Type": "multipart/report; boundary=x"}),
        ("bounce or receipt", {"From": "MAILER-DAEMON@example.org"}),
        ("reaction", {"body": "[like]  Ann reacted to your message:\n______\nFrom: Bo"}),
        ("reaction", {"body": GMAIL_REACTION, "Content_Type": "multipart/alternative; boundary=b"}),
        ("reaction", {"Content_Disposition": "reaction"}),
        ("calendar response", {"Content_Type": "text/calendar; method=REPLY"}),
    ],
)
def test_mail_is_left_out_and_counted(load_messages, format_mail, caplog, reason, fields):
    messages = load_messages(format_mail("a") + format_mail("b", **fields))
    assert [message.id for message in messages] == ["a"]
    assert caplog.messages == [f"Messages left out ({reason}: 1)."]


@pytest.mark.parametrize(
    ("fields", "is_bulk"),
    [
        ({"Subject": "Out of office: Friday"}, False),
        ({"Subject": "Re: Automatic reply: Lunch"}, False),
        ({"Subject": "FW: Lunch", **RULE}, False),
        ({"From": "Bo <bo@example.org>", **RULE}, False),
        ({"X_Gmail_Labels": "Contracts/Drafts"}, False),
        ({"X_Gmail_Labels": "Inbox", "X_Spam_Flag": "YES"}, False),
        ({"body": "I saw that\nBo reacted to your message:\nwhy?"}, False),
        ({**LIST, "List_Post": "<mailto:pots@x.org>"}, False),
        ({**LIST, "To": "pots@x.org"}, False),
        ({**LIST, "Precedence": "list", "From": "Bo <noreply@forum.example>"}, False),
        ({"Precedence": "bulk", "Sender": "owner-pots@x.org"}, False),
        ({"Auto_Submitted": "auto-generated", "In_Reply_To": "<ticket>"}, False),
        ({"Subject": "Re: Lunch", **ABSENT}, False),
        ({**LIST, "To": "pots@x.org", **ABSENT}, False),
        ({**LIST, "To": "pots@x.org", "From": '"review[bot]" <a@x.org>'}, True),
        (LIST, True),
        ({**LIST, "List_Post": "NO"}, True),
        ({"From": "Shop <no-reply@shop.example>"}, True),
        ({"From": "Shop <orders.donotreply@shop.example>", "In_Reply_To": "<order>"}, True),
        ({"Auto_Submitted": "auto-generated"}, True),
    ],
)
def test_mail_is_kept_with_bulk_flag(load_messages, format_mail, caplog, fields, is_bulk):
    (message,) = load_messages(format_mail("a", **fields))
    assert message.extra.get("bulk", False) == is_bulk
    assert ("Bulk mail, which makes no items: 1." in caplog.text) == is_bulk


@pytest.mark.parametrize("archive_format", [None, "zip", "gztar"])
def test_maildir_folders_and_flags(save, tmp_path, format_mail, caplog, archive_format):
    names = ["cur/1.host:2,S", "new/2.host", ".Sent/cur/3.host", "tmp/4.host", ".git/5"]
    names += ["cur/6.host:2,DS", "cur/7.host!2,T", ".INBOX.Junk/new/8", ".Drafts/cur/9"]
    for number, name in enumerate(names, 1):
        save(f"Trash/{name}", format_mail(number, envelope=""))
    save("Trash/.Drafts/cur/10", format_mail("received", envelope="", Received="by host"))
    source = tmp_path / "Trash"
    if archive_format:
        source = shutil.make_archive(tmp_path / "archive", archive_format, source)
    assert sorted(conversation.id for conversation in read(source)) == ["1", "2", "3", "received"]
    assert caplog.messages == ["Messages left out (draft: 2; spam: 1; trash: 1)."]


def test_mbox_names_in_directory_are_folders(save, tmp_path, format_mail):
    for name in ("Inbox", "Trash", "Drafts.mbox/mbox", "Junk.mbox", "list.bin"):
        save(name, format_mail(name))
    assert [conversation.id for conversation in read(tmp_path)] == ["Inbox", "list.bin"]
    assert len(list(read(tmp_path / "Trash"))) == 1


@pytest.mark.parametrize(("flags", "count"), [(1, 1), (2**25, 1), (3, 0), (65, 0), (2**24, 0)])
def test_emlx_excludes_plist_and_applies_flags(load_messages, format_mail, flags, count):
    data = format_mail("a", "Zoë?", envelope="").encode()
    plist = b"<plist><dict><key>flags</key>\n\t<integer>%d</integer></dict></plist>" % flags
    messages = load_messages(b"%-10d\n%s%s" % (len(data), data, plist), "1.emlx")
    assert [message.text for message in messages] == ["Zoë?"] * count
