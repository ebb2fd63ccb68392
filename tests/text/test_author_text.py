import subprocess
import sys

import pytest

from spacy_speechact.text import own_words, quotations, unquote

ON = "On Fri, 3 May 2024 at 10:02, Ann Lee <ann@example.org> wrote:"
HEADER = "From: Ann Lee <ann@example.org>\nSent: 3 May 2024 10:02\nTo: Bo\nSubject: Train"


def extract_own_text(text):
    return [text[start:end] for start, end in own_words(text)]


@pytest.mark.parametrize(
    "earlier",
    [
        f"{ON}\n> Is it late?\n>\n>> Which train?",
        f"{ON}\n\nIs it late?",
        "On Fri, 3 May 2024 at 10:02, Ann Lee <\nann@example.org>\nwrote:\n\n> Is it late?",
        "Am 03.05.2024 um 10:02 schrieb Ann Lee:\n> Is it late?",
        "Ann Lee said the following on 5/3/2024 10:02 AM:\n> Is it late?",
        "on 5/3/2024 10:02 AM Ann Lee said the following:\n> Is it late?",
        "fre. 3. mai 2024 kl. 10:02 skrev Ann <ann@example.org\n>:\n\n> Is it late?",
        "In article <1@example.org> ann@example.org writes:\n: Is it\n: late?",
        "? Fri, 3 May 2024 10:02:04 -0600\nAnn <ann at example.org> ?????:\n\n> Is it late?",
        "Ann wrote:\n| Is it late?",
        "    AL> Is it late?",
        "Ann> Is it\nAnn> late?",
        f"{HEADER}\n\nIs it late?\n\n{ON}\n> Which train?\n\nThe night one.",
        f"________________\n{HEADER}\n\nIs it late?",
        "-----Original Message-----\nIs it late?",
        "On Mon, Mar 4, 2024 at 10:00 AM Sales and Support <s@x.org> wrote:\nIs it late?",
        "On Mon, Mar 4, 2024 at 10:00 AM Friends of the Earth wrote:\nIs it late?",
        "On Mon, Mar 4, 2024 at 10:00 AM We care for you <s@x.org> wrote:\nIs it late?",
        "##- Please type your reply above this line -##\n\nIs it late?",
        "Reply ABOVE THIS LINE to add a comment\nIs it late?",
        "*Von:* Ann\n*Gesendet:* Freitag\n*An:* Bo\n\nIs it late?",
        f"---------- Forwarded message ---------\n{HEADER}\n\nIs it late?",
    ],
)
def test_own_words_excludes_earlier_mail(earlier):
    text = f"It is on time.\n\n{earlier}\n"
    assert extract_own_text(text) == ["It is on time."]
    assert "late?" in "".join(text[start:end] for start, end in quotations(text))


@pytest.mark.parametrize(
    "tail",
    [
        "-- \nSam Roe\nExample Ltd\n\n+44 20 7946 0000",
        "-- \nAll that glitters is not gold.",
        "Sent from my iPhone",
        "\t[[alternative HTML version deleted]]",
        "______________________\nrail mailing list\nrail@example.org",
        "--\nYou received this message because you are subscribed to Rail.\nTo leave, write to us.",
        "This email is confidential and meant only for\nthe intended recipient.",
        "-----BEGIN PGP SIGNATURE-----\nVersion: 2\n\niQEzBAEB\n-----END PGP SIGNATURE-----",
        "Head of Trains, Example Ltd\nTel: 020 7946 0000",
    ],
)
def test_own_words_excludes_signature_and_keeps_sign_off(tail):
    assert extract_own_text(f"Is it late?\n\nCheers,\nSam\n\n{tail}") == [
        "Is it late?\n\nCheers,\nSam"
    ]


@pytest.mark.parametrize(
    "code",
    [
        "```python\nIs this speech?\n\n-- \n> no\n```",
        "````\n```\nIs this speech?\n```\n````",
        "~~~\nmake all\n~~~",
        "```make all```",
        "    x <- read.csv(path)\n    if (ok) {\n      plot(x)\n    }",
        "> mean(x)\n[1] 3.5",
        'Traceback (most recent call last):\n  File "a.py", line 1\n    go\nKeyError: it is gone',
        "2024-05-03 10:02:11 ERROR could not connect",
        "$ make all",
        "NameError: name 'x' is not defined. Did you mean: 'y'?",
        "@@ -1,2 +1,2 @@\n-It is old.\n+It is new.",
        "| a | b |\n| 1 | 2 |",
    ],
)
def test_own_words_and_quotations_exclude_code(code):
    text = f"I get this:\n{code}\nWhat is wrong?"
    assert extract_own_text(text) == ["I get this:", "What is wrong?"]
    assert quotations(text) == []


@pytest.mark.parametrize(
    "text",
    [
        ">_<",
        ">:( it broke again",
        "> 5 GB is too much",
        "It fails on files\n> 5 GB and works on the rest.",
        ">= 3.11 is needed",
        "bob> try the other cable",
        "||cw: try the other cable",
        "Hello.\n>From my side it is fine.",
        "My view:\n\n    We should wait until the next release,\n    and then decide.",
        "My trip:\nFrom: Leeds\nTo: York\nDate: 3 May\n\nIs there a bus?",
        "Look.\nOn 3 May 2024 at 10:02 the server wrote:\ndisk full\nAny ideas?",
        "Look.\nIn 1905 Einstein wrote:\nfour papers.",
        "Hi.\nSent from my desk, which is easier.",
        "Thanks!\nSteps\n1. Open file\n2. Save",
        "Hi.\nplot(x) fails for me.\nprint(x) works\nx = 3 is what I want",
        "Hi.\nKeyError: 'id' is all I get. Why?",
        "Hi.\nTotal = 40 hours",
        "Hi\nTypeError: x is undefined, what does that mean?",
        "Hi\nValueError: bad shape - is this a known bug?",
        "Hi.\nWrite the date above this line and sign it.\nIs that clear?",
        "Sent via FedEx",
        "AL> try the other cable\n",
        "Put ``` before code.\nDoes that help?\nEnd it with ``` too.",
        "```\nThis fence is never closed. Why?",
    ],
)
def test_own_words_keeps_ambiguous_speech(text):
    assert extract_own_text(text) == [text.strip()]


def test_own_words_keeps_inline_replies():
    text = f"{ON}\nHi Ann,\n> Is it late?\nyes\n> Which one?\n\nThe night train.\n\nBook it."
    assert extract_own_text(text) == ["Hi Ann,", "yes", "The night train.\n\nBook it."]
    assert [unquote(text[a:b]) for a, b in quotations(text)] == ["Is it late?", "Which one?"]


def test_own_words_excludes_wrapped_end_of_quote():
    long = "> Has anyone here ever taken the night train from Vienna to Venice in the"
    assert extract_own_text(f"{long}\nwinter\n> months?\nI have.") == ["I have."]


@pytest.mark.parametrize(
    "above",
    [f"-----Original Message-----\n{HEADER}\n\n> Is it late?", HEADER, ON, f"Hi Ann,\n\n{ON}"],
)
def test_own_words_keeps_reply_below_header(above):
    assert extract_own_text(f"{above}\n\nIt is on time.")[-1] == "It is on time."


def test_own_words_keeps_tagged_replies_in_history():
    text = f"Answers inline.\n\n{HEADER}\n\nIs it late?\n[Bo] No.\n\nWhich one?"
    assert extract_own_text(text) == ["Answers inline.", "[Bo] No."]


def test_own_words_keeps_text_after_divider():
    assert extract_own_text("One.\n--\nShould we move it?\n\nYes.") == [
        "One.",
        "Should we move it?\n\nYes.",
    ]


def test_own_words_keeps_postscript_after_signature():
    assert extract_own_text("Done.\n-- \nSam Roe\n\nPS: bring cash") == ["Done.", "PS: bring cash"]


def test_own_words_keeps_introduction_to_quotation():
    assert extract_own_text("The manual says:\n> Book early.") == ["The manual says:"]


def test_unquote_removes_nested_and_named_markers():
    assert unquote("> > Is it\n  AL> late?\n| Or 3 > 2?") == "Is it\nlate?\nOr 3 > 2?"


def test_text_package_imports_no_heavy_library():
    heavy = "{'spacy', 'selectolax', 'markdown_it'}"
    check = f"import sys, spacy_speechact.text; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


@pytest.mark.parametrize("reply", ["Done, thanks,", "Thanks,", "Approved,", "Hi, done,", "Train,"])
@pytest.mark.parametrize("header", [HEADER, "-----Original Message-----", ON])
def test_own_words_distinguishes_short_reply_from_greeting(reply, header):
    assert extract_own_text(f"{reply}\n\n{header}\n\nCan you send it?") == [reply]


@pytest.mark.parametrize(
    "above", [f"Ann,\n\n{HEADER}", "##- Please type your reply above this line -##"]
)
def test_own_words_keeps_text_below_initial_header(above):
    assert extract_own_text(f"{above}\n\nIs it late?")[-1] == "Is it late?"


@pytest.mark.parametrize("text", ["Sent from my iPhone", "Get Outlook for iOS\n"])
def test_own_words_excludes_single_line_footer(text):
    assert extract_own_text(text) == []


@pytest.mark.parametrize(
    "items", ["Ann to send budget\nBob to book room", "- Budget\n- Room", "Budget\nRoom"]
)
def test_own_words_keeps_list_below_underlined_heading(items):
    assert extract_own_text(f"Action items\n--\n{items}") == ["Action items", items]
    assert extract_own_text("Will do\n--\nSam Roe\nHead of sales, Example Ltd") == ["Will do"]
