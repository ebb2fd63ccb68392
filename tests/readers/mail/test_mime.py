import base64

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_speechact.readers import read


def format_multipart(*parts, boundary="b"):
    return "".join(f"--{boundary}\n{part}\n" for part in parts) + f"--{boundary}--"


@pytest.mark.parametrize(
    ("declared", "actual", "text"),
    [
        ("us-ascii", "utf-8", "It’s Zoë"),
        ("iso-8859-1", "utf-8", "It’s Zoë"),
        ("iso-8859-1", "cp1252", "It’s Zoë"),
        ("unknown-8bit", "cp1252", "It’s Zoë"),
        ("koi8-r", "koi8-r", "Привет"),
        ("iso-2022-jp", "iso-2022-jp", "こんにちは"),
        ("gb2312", "gb18030", "朱镕基 €😀"),
        ("shift_jis", "cp932", "①髙橋"),
        ("ks_c_5601-1987", "cp949", "똠방"),
        ("utf-7", "utf-7", "Zoë"),
    ],
)
def test_body_is_decoded_by_charset_label(load_messages, format_mail, declared, actual, text):
    payload = base64.b64encode(text.encode(actual)).decode()
    headers = {"Content_Type": f"text/plain; charset={declared}"}
    content = format_mail("a", payload, Content_Transfer_Encoding="base64", **headers)
    assert load_messages(content)[0].text == text


def test_encoding_option_applies_to_undeclared_body(load_messages, format_mail):
    content = format_mail("a", "Привет").encode("koi8-r")
    assert load_messages(content, encoding="koi8-r")[0].text == "Привет"


def test_multipart_text_excludes_alternatives_and_attachments(load_messages, format_mail):
    alternatives = format_multipart("Content-Type: text/html\n\n<p>Rich", "\nPlain", boundary="a")
    body = format_multipart(
        f"Content-Type: multipart/alternative; boundary=a\n\n{alternatives}",
        "Content-Disposition: attachment; filename=log.txt\n\nLog",
    )
    content = format_mail("a", body, Content_Type="multipart/mixed; boundary=b")
    assert load_messages(content)[0].text == "Plain"


@pytest.mark.parametrize(
    ("plain", "is_stub"),
    [
        ("Open day - see the HTML version of this message.", True),
        ("Bitte hier lesen: https://a.example", True),
        ("The open day is on 9 May, in the *browser* lab.", False),
    ],
)
def test_stub_plain_part_is_replaced_by_html(load_messages, format_mail, plain, is_stub):
    text = "The open day is on 9 May, in the browser lab. Who can run the plant stall?"
    body = format_multipart(f"\n{plain}", f"Content-Type: text/html\n\n<p>{text}")
    content = format_mail("a", body, Content_Type="multipart/alternative; boundary=b")
    assert load_messages(content)[0].text == (text if is_stub else plain)


@pytest.mark.parametrize(
    ("content_type", "body", "expected"),
    [
        ("text/html", "<p>Yes.</p><blockquote>Ready?</blockquote>", "Yes.\n\n> Ready?"),
        ("text/plain; format=flowed", "> A \n> b \nC \nd\n-- \nAnn", "> A b \nC d\n-- \nAnn"),
        (None, "I?d see a.org/b?s=1. Why?", "I'd see a.org/b?s=1. Why?"),
        (None, "", "About a"),
        (None, "No ?random\ndemands? of ?it?s?. Why?", 'No "random\ndemands" of "it\'s". Why?'),
        (None, "Is it ?done?? It?s ok ? mostly.", 'Is it "done"? It\'s ok - mostly.'),
        (None, "Read ?plot? See ?lines. Or not? ok", "Read ?plot? See ?lines. Or not? ok"),
    ],
)
def test_body_is_converted_to_text(load_messages, format_mail, content_type, body, expected):
    assert load_messages(format_mail("a", body, Content_Type=content_type))[0].text == expected


def test_list_wrapper_is_replaced_by_wrapped_message(load_messages, format_mail):
    inner = format_mail("inner", "Who has the key?", envelope="")
    parts = format_multipart("\nA notice.", f"Content-Type: message/rfc822\n\n{inner}", "\nFooter")
    for content_type, body in [("message/rfc822", inner), ("multipart/mixed; boundary=b", parts)]:
        content = format_mail("a", body, From="Ann via L <l@x.org>", Content_Type=content_type)
        assert [(m.id, m.text) for m in load_messages(content)] == [("inner", "Who has the key?")]


def test_inline_forward_is_quoted(load_messages, format_mail):
    inner = format_mail("inner", "Who has the key?", envelope="")
    body = format_multipart("\nSee below.", f"Content-Type: message/rfc822\n\n{inner}")
    (message,) = load_messages(format_mail("a", body, Content_Type="multipart/mixed; boundary=b"))
    assert (message.id, message.text) == ("a", "See below.\n\n> Who has the key?")


def test_malformed_digest_entry_loses_only_itself(load, format_mail):
    entries = [format_mail(id, envelope="") for id in "ab"]
    entries.insert(1, format_mail("bad", envelope="", Content_Type="multipart/mixed"))
    digest = format_multipart(*(f"\n{entry}" for entry in entries), boundary="d")
    body = format_multipart("\nTopics", f"Content-Type: multipart/digest; boundary=d\n\n{digest}")
    content = format_mail("digest", body, Content_Type="multipart/mixed; boundary=b")
    conversations, (error,) = load("box", content)
    assert [conversation.id for conversation in conversations] == ["a", "b"] and "<bad>" in error


@pytest.mark.parametrize("is_mime", [False, True])
@given(st.lists(st.text("ab \n-", min_size=1).map(lambda text: f"A{text}z"), min_size=1))
def test_digest_round_trip(tmp_path_factory, format_mail, is_mime, texts):
    texts = [text.replace("--", "- ") for text in texts]
    entries = [
        format_mail(f"m{i}", text, envelope="", Subject=None) for i, text in enumerate(texts)
    ]
    if is_mime:
        body = format_multipart(*(f"\n{entry}" for entry in entries))
    else:
        sections = [f"Message: {number}\n{entry}" for number, entry in enumerate(entries, 1)]
        sections += ["Subject: Digest Footer\n\nThe list\n\n", "End of Pots Digest, Vol 3\n****"]
        body = f"Today's Topics:\n\n{'-' * 70}\n\n" + f"{'-' * 30}\n\n".join(sections)
    content_type = "multipart/digest; boundary=b" if is_mime else "text/plain"
    path = tmp_path_factory.getbasetemp() / "digest.eml"
    path.write_text(format_mail("d", body, Subject="Pots Digest, Vol 3", Content_Type=content_type))
    assert [message.text for item in read(path) for message in item.messages] == texts
