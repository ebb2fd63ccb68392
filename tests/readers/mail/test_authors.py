import pytest


@pytest.mark.parametrize(
    ("sender", "expected"),
    [
        ("ann at example.org (Ann Lee)", "Ann Lee"),
        ("ann@example.org(Ann)", "Ann"),
        ("@nn @end|ng |rom ex@mp|e (=?utf-8?Q?Zo=C3=AB?= (ops))", "Zoë (ops)"),
        ('"Lee, Ann" <ann@example.org>', "Lee, Ann"),
        ('"Ann <3 \\"cats\\"" <ann@example.org>', 'Ann <3 "cats"'),
        ("Ann Lee <ann@example.org> (Studio)", "Ann Lee"),
        ("Ann <ann@example.org>, Bo <bo@example.org>", "Ann"),
        ("=?koi8-r*ru?B?8NLJ18XU?= <a@example.org>", "Привет"),
        ("Zoë <zoe@example.org>", "Zoë"),
        ("<ann@example.org>", "ann@example.org"),
        ("\"'Ann Lee' via Pots\" <pots@example.org>", "Ann Lee"),
        ("pots at example.org (Ann Lee via Pots)", "Ann Lee"),
        ('"Ann Lee (via Docs)" <docs@example.org>', "Ann Lee"),
        ("Maria Via Rossi <m@example.org>", "Maria Via Rossi"),
    ],
)
def test_author_is_display_name_or_address(load_messages, format_mail, sender, expected):
    assert load_messages(format_mail("a", From=sender))[0].author == expected


@pytest.mark.parametrize(
    "headers",
    [
        {"From": "MIRA@example.org"},
        {"From": '"mira@example.org" <mira@example.org>'},
        {"From": "mira at example.org (Mira)"},
        {"From": "M. Holt <mira@example.org>"},
        {"From": "mholt <mira@example.org>"},
        {"From": '"Holt, Mira" <holt@work.example>'},
        {"From": "Mira Holt via Bees <bees@example.org>"},
        {"From": "mira--- via Bees <bees@example.org>", "Cc": "mira@example.org"},
        {"From": "Mira via Bees <bees@example.org>", "X_Original_From": "<mira@example.org>"},
    ],
)
def test_spellings_of_one_sender_are_one_author(load_messages, format_mail, headers):
    content = format_mail("a", **headers) + format_mail("b", From="Mira Holt <mira@example.org>")
    assert [message.author for message in load_messages(content)] == ["Mira Holt"] * 2


@pytest.mark.parametrize(
    "senders",
    [
        ["Jo Ek <notifications@example.org>", "Jo Ray <notifications@example.org>"],
        ["Jo Ek via Bees <bees@example.org>", "Jo Ray via Bees <bees@example.org>"],
        ["Ann Lee <club@example.org>", "Bo Ek <club@example.org>"],
        ["Jo Ek <a@x.org>", "Jo Ray <b@x.org>", "Jo <a@x.org>", "Jo <b@x.org>"],
    ],
)
def test_different_people_stay_distinct(load_messages, format_mail, senders):
    content = "".join(format_mail(f"m{index}", From=name) for index, name in enumerate(senders))
    assert len({message.author for message in load_messages(content)}) == 2


def test_author_is_the_person_on_whose_behalf_mail_is_sent(load_messages, format_mail):
    (message,) = load_messages(format_mail("a", From='"Pots on behalf of Ann Lee" <pots@x.org>'))
    assert message.author == "Ann Lee"
