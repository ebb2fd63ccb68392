import textwrap

import pytest

from spacy_speechact.text import own_words

BODY = "Hi Bo,\n\nThe lorry can come at ten. Is the bay free then?"
SIGN_OFF = "Kind regards,\n\nInes Vale"
DISCLAIMERS = [
    "The contents of this email are private and meant only for the person named above. If it has "
    "reached you by mistake, please tell the sender and delete it.",
    "The information transmitted may be privileged. Any use by others is prohibited. Thank you.",
    "NOTICE: THIS MESSAGE IS CONFIDENTIAL. IF YOU HAVE IT IN ERROR, PLEASE NOTIFY THE SENDER.",
    "If you are not the intended recipient of this e-mail, please destroy all copies of it.",
    "This message was checked for viruses, but Example Ltd accepts no liability for any damage.",
    "Any views expressed are those of the author and do not necessarily reflect the firm's.",
    "You are receiving this because you were mentioned.",
    "NOTICE: If received in error, please notify sender. We do not waive confidentiality or "
    "privilege, and use is prohibited.",
    "This email has been scanned by the Acme Email Security service. For more information please "
    "visit our site.",
    "Acme will never change its bank details by email. Call us to verify before any payment.",
    "Acme does not accept responsibility for this message. Nothing in it is legal advice.",
    "Please do not reply to this email. This mailbox is not monitored.",
    "Please consider the environment before printing this email.",
    "Example Ltd is registered in England and Wales under the number 01234567.",
]


def extract_own_text(text):
    return "\n".join(text[start:end] for start, end in own_words(text))


@pytest.mark.parametrize(
    "banner",
    [
        "You don't often get email from a@example.net. Learn why this is important<https://x.org>",
        "[Some people who received this message don’t often get email from a@example.net.]",
        "CAUTION: This email originated from outside of the organization. Do not click links or\n"
        "open attachments unless you recognize the sender and know the content is safe.",
        "[EXTERNAL EMAIL] ",
        "External Email: Use caution with links and attachments.",
        "[CAUTION: Non-Acme Email]",
        "[Sie erhalten selten Post von uns. https://aka.ms/LearnAboutSenderIdentification ]",
        "*** External Sender - Use Caution ***",
        "Warning: This is an external email. Please be careful with attachments.",
        "This email was sent to you by someone outside the University.\n"
        "You should only click on links if you are certain that the email is genuine.",
        "ZjQcmQRYFpfptBannerStart\nThis Message Is From an External Sender\n"
        "This message came from outside your organization.\n\nReport Suspicious\n\n"
        "ZjQcmQRYFpfptBannerEnd",
    ],
)
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_own_words_excludes_gateway_banner(banner, gap):
    assert extract_own_text(banner + gap + BODY) == BODY
    assert extract_own_text(banner) == ""


@pytest.mark.parametrize("disclaimer", DISCLAIMERS)
@pytest.mark.parametrize("width", [72, 1000])
@pytest.mark.parametrize("gap", ["\n", "\n\n", "\n\nDisclaimer\n\n", "\n*********\n"])
def test_own_words_excludes_disclaimer(disclaimer, width, gap):
    assert extract_own_text(BODY + gap + textwrap.fill(disclaimer, width)) == BODY


@pytest.mark.parametrize(
    "block",
    [
        "____________\nMicrosoft Teams Need help?<https://x.org/help>\nJoin the meeting now<https://"
        "x.org/1>\nMeeting ID: 111 222\nPasscode: aB3\n______\nFor organizers: Meeting options",
        "Microsoft Teams meeting\nJoin on your computer, mobile app or room device\nClick here to "
        "join the meeting<https://x.org>\nOr call in (audio only)\n+44 20 7946 0000,,1#   Leeds\n"
        "Learn More<https://x.org> | Meeting options<https://x.org>",
        "Mira Holt is inviting you to a scheduled Zoom meeting.\n\nTopic: Budget\n\nJoin Zoom "
        "Meeting\nhttps://x.org/j/1\n\nOne tap mobile\n+15550100,,1# US\n\nDial by your location\n"
        "Find your local number: https://x.org/u",
        "-::~:~::~:~:~::-\nJoin with Google Meet: https://x.org/abc\nOr dial: (GB) 020 PIN: 1#\n\n"
        "Learn more about Meet at: https://x.org\n\nPlease do not edit this section.\n-::~:~::-",
        "-- Do not delete or change any of the following text. --\n\nWhen it's time, join your"
        " Webex meeting here.\n\nMeeting number (access code): 123\n\nNeed help? Go to https://x.org",
    ],
)
def test_own_words_excludes_invitation_block(block):
    assert extract_own_text(f"{BODY}\n\n{block}\n\nCan you join?") == f"{BODY}\nCan you join?"


@pytest.mark.parametrize("opening", [SIGN_OFF, "-- \nInes Vale"])
@pytest.mark.parametrize(
    "postscript",
    [
        "",
        "PS: is there parking?",
        "Could you also bring the keys?",
        "I will be late.",
        "What time is the meeting?",
        "Please send the signed copy.",
    ],
)
def test_own_words_excludes_slogans_and_keeps_postscript(opening, postscript):
    signature = (
        f"{opening}\nLettings Manager | Harbour Homes Ltd\nT: 020 7946 0000\n\n"
        "Want to talk? Book a call with me.\n\nHomes that you will love!"
    )
    expected = f"{BODY}\n\n{SIGN_OFF}" if opening == SIGN_OFF else BODY
    actual = extract_own_text(f"{BODY}\n\n{signature}\n\n{postscript}")
    assert actual == f"{expected}\n{postscript}".strip()


@pytest.mark.parametrize(
    "text",
    [
        "This email is confidential, so please keep it to yourself.",
        "Sorry, this message went out in error. Please delete it.",
        "I am not the intended recipient of this email. Please delete it from the list.",
        "Is this message privileged and confidential, or may we forward it?",
        "The draft says that the data is confidential and that unauthorised use is prohibited.",
        "Do not click links in mail from unknown senders.",
        "This email came from outside the company. Can you check it?",
        "This message was sent outside of working hours.",
        "Warning: external email is down today.",
        "Vendors:\nInternal\nExternal\nBoth",
        "You are receiving this email because you own the service. Please rotate its keys.",
        "Microsoft Teams\nis down again. Who can look?",
        "Think of the environment before you print the plans. Can you send a PDF?",
        "[INFO] Please submit your timesheets by Friday.",
        "[ERROR] connection refused, is the server down for everyone?",
        "ValueError: bad shape. How can this be fixed? Thanks",
        "$ make test fails on main, does it pass for you?",
        "Please join.\n\nFrom: 10:00\nTo: 11:00\nSubject: Budget\n\nCan everyone make it?",
        "Best,\nInes\n\nSales: Ann Lee\nGeneral Counsel (to be named)\nSupport: Bo Roe",
        "-_-",
        "To unsubscribe from this list, what do people do?",
        "Thanks!\nBo\nThe Project Manager wants the report.",
        "Thanks,\nInes\n\nThe figures follow next week.",
    ],
)
@pytest.mark.parametrize("above", ["", "Hi Bo,\n\n", f"{BODY}\n\n"])
def test_own_words_keeps_speech_that_resembles_a_notice(text, above):
    assert extract_own_text(above + text) == above + text


@pytest.mark.parametrize(
    "introduction", ["Our invoices bounce:", "It is not delivered.", "The headers are:"]
)
def test_own_words_keeps_question_below_pasted_headers(introduction):
    date = "Date: 3 May 2024 10:02\n" * ("headers" in introduction)
    fields = f"From: a@example.org\nTo: b@example.org\n{date}Subject: Invoice 12"
    assert extract_own_text(f"{introduction}\n\n{fields}\n\nWhy?") == f"{introduction}\nWhy?"


@pytest.mark.parametrize(("reply", "is_inline"), [("It is late.", False), ("See below.", True)])
def test_own_words_excludes_outlook_history_that_starts_with_a_quote(reply, is_inline):
    header = "-----Original Message-----\nFrom: Piet\nSent: 8 November 2021\nSubject: Kiln"
    text = f"{reply}\n\n{header}\n\n> It starts at noon.\n\nHas anyone checked?"
    assert extract_own_text(text) == reply + "\nHas anyone checked?" * is_inline


@pytest.mark.parametrize(
    "footer", ["Sent from my phone, please excuse typos.", "Von meinem iPhone gesendet"]
)
def test_own_words_excludes_device_footer(footer):
    assert extract_own_text(f"{BODY}\n\n{footer}") == BODY
