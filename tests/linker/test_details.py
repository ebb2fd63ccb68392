import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_speechact import Conversation, Message
from spacy_speechact.linker.addressees import Participants
from spacy_speechact.linker.assignees import AssigneeFinder
from spacy_speechact.linker.due_text import find_due_text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Please send Carla the budget by Friday.", "by Friday"),
        ("Sure, I'll send it on Thursday.", "on Thursday"),
        ("I'll call the plumber tomorrow\nmorning.", "tomorrow morning"),
        ("Submit the forms no later than 3 March 2027, please.", "no later than 3 March 2027"),
        ("Could you sign it by 5pm today?", "by 5pm today"),
        (
            "For Monday's review, send the slides before the end of the week.",
            "before the end of the week",
        ),
        ("We will ship a fix within two working days.", "within two working days"),
        ("pls restart it asap", "asap"),
        ("I'll rebase once the tests pass, thanks.", "once the tests pass"),
        ("Please send the notes from Monday.", None),
        ("Please increase the limit by 10 percent.", None),
        ("Please look at 2 of the tickets.", None),
        ("Please fix the sun icon.", None),
        ("Could you open /var/log/2027-01-05/app.log?", None),
        ("Please use a later version.", None),
    ],
)
def test_find_due_text(text, expected):
    assert find_due_text(text) == expected


@given(st.lists(st.sampled_from(["by", "when", "I", "Friday", "3", "pm", ",", "\n", "é", "soon"])))
def test_due_text_is_part_of_the_sentence(words):
    text = " ".join(words)
    due_text = find_due_text(text)
    assert due_text is None or (due_text and due_text in " ".join(text.split()))


def find_assignee(request, *, before=(), after=(), opening="", **extra):
    messages = [Message(text, f"m{i}", author) for i, (author, text) in enumerate(before)]
    parent = messages[-1].id if messages else None
    messages.append(Message(opening + request, "request", "Ann Lee", parent, extra=extra))
    messages += [Message(text, None, author, "request") for author, text in after]
    finder = AssigneeFinder(Conversation(messages))
    return finder.find_assignee(len(before), len(opening), len(opening + request))


@pytest.mark.parametrize(
    ("request_text", "context", "expected"),
    [
        ("Bo, please send Carla the budget.", {"after": [("bo", "Sure.")]}, "bo"),
        ("Bo, please send the budget.", {"after": [("Carla Diaz", "I need it too.")]}, "Bo"),
        ("Bo, please send the budget.", {"after": [("Park, Bo", "Sure.")]}, "Park, Bo"),
        ("@cy can you review this?", {"before": [("bo", "Done."), ("di", "Nice.")]}, "cy"),
        ("Please send the budget.", {"opening": "Hi Amara,\n\n"}, "Amara"),
        ("Could you attach the log?", {"before": [("bo", "It crashes.")]}, "bo"),
        ("Could someone review this?", {"after": [("bo", "OK."), ("cy", "Done.")]}, None),
        ("Please send me the colours, Amara.", {}, "Amara"),
        ("Please ship it to Paris, France.", {}, None),
        (
            "Please sign it.",
            {"opening": "Dear Ms Tran,\n", "after": [("Linh Tran", "")]},
            "Linh Tran",
        ),
        ("Also, please update the wiki.", {}, None),
        ("Please send the budget.", {"to": ["Bo Park"]}, "Bo Park"),
        ("Please send the budget.", {"to": ["Bo Park", "Cy Moss"]}, None),
        ("Please review my patch.", {"to": ["Kernel Mailing List"]}, None),
    ],
)
def test_find_assignee(request_text, context, expected):
    assert find_assignee(request_text, **context) == expected


def test_shared_given_name_identifies_nobody():
    participants = Participants([Message("", author=name) for name in ("Bo Park", "Bo Yang", 7)])
    assert [participants.find_author(name) for name in ("bo", "bo yang", "7")] == [
        None,
        "Bo Yang",
        7,
    ]
