import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_speechact.analysis.items import ACTIONS, ITEM_COLUMNS, build_item_records
from spacy_speechact.analysis.waiting import build_waiting_records
from spacy_speechact.tagset import FINE_ACTS

KINDS = ("question", *ACTIONS)
QUESTION = ("ann", ("question", "Why was my order cancelled?", {"open_probability": 0.8}))
REQUEST = (
    "ann",
    (
        "request",
        "Bo, please send Carla the budget by Friday.",
        {"assignee": "bo", "due_text": "by Friday", "open_probability": 0.1},
    ),
)
ANSWERS = {"answers": (0, 0)}
PROMISE = (
    "bo",
    (
        "agree",
        "Sure, I'll send it on Thursday.",
        ANSWERS | {"second_act": "commitment", "due_text": "on Thursday", "open_probability": 0.9},
    ),
)


@pytest.fixture
def get_rows(build_marked):
    """Return the space-separated `columns` of each record of a conversation."""

    def get(columns, *posts, **fields):
        records = build_item_records(build_marked(*posts, **fields), KINDS)
        return [tuple(record[name] for name in columns.split()) for record in records]

    return get


def test_accepted_request_and_its_commitment_are_one_open_record(get_rows):
    assert get_rows(
        "author assignee status open due_text due open_probability", REQUEST, PROMISE
    ) == [("ann", "bo", "accepted", True, "on Thursday", "2026-03-05", 0.9)]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ([("agree", "Sure.", ANSWERS), ("thanks", "Thanks!")], "accepted"),
        ([("agree", "Yes.", ANSWERS), ("commitment", "I'll post it.")], "accepted"),
        ([("agree", "Of course, I'll post it.", ANSWERS)], "accepted"),
        ([("agree", "👍" * 60 + " see the attachment", ANSWERS)], "done"),
        ([("agree", "👍", ANSWERS)], "accepted"),
        ([("agree", "OK, done.", ANSWERS)], "done"),
        ([("agree", "Sure.", ANSWERS), ("statement", "Here it is.")], "done"),
        ([("none", "https://example.org/budget", ANSWERS)], "done"),
        ([("disagree", "No, that is confidential.", ANSWERS)], "declined"),
        ([("apology", "Sorry, I can't this week.", ANSWERS)], "declined"),
        ([("suggestion", "Ask Dev for it.", ANSWERS)], "answered"),
        ([("statement", "Lunch is here.")], "open"),
    ],
)
def test_request_status_follows_the_reply(get_rows, reply, expected):
    is_open = expected in ("open", "accepted")
    assert get_rows("status open due", REQUEST, ("bo", *reply)) == [
        (expected, is_open, "2026-03-06")
    ]


@pytest.mark.parametrize(
    ("follow_up", "expected"),
    [
        (("bo", ("statement", "Sent.", {"resolves": (1, 0)})), "done"),
        (("bo", ("statement", "Here it is.", ANSWERS)), "done"),
        (("bo", ("statement", "I won't get to it after all.", {"resolves": (1, 0)})), "declined"),
        (("ann", ("statement", "No need any more.", {"resolves": (0, 0)})), "resolved"),
        (("cy", ("disagree", "Not me.", ANSWERS)), "accepted"),
    ],
)
def test_accepted_request_status_follows_later_messages(get_rows, follow_up, expected):
    assert get_rows("status assignee", REQUEST, PROMISE, follow_up) == [(expected, "bo")]


def test_second_volunteer_keeps_a_record(get_rows):
    volunteer = ("cy", ("commitment", "I'll add the appendix.", ANSWERS))
    assert get_rows("fine_act assignee", REQUEST, PROMISE, volunteer) == [
        ("request", "bo"),
        ("commitment", "cy"),
    ]


def test_commitment_is_open_until_its_author_resolves_it(get_rows):
    promise = ("bo", ("thanks", "Thanks, I'll fix the totals.", {"second_act": "commitment"}))
    assert get_rows("act fine_act status open assignee", promise) == [
        ("Suggestion", "commitment", "accepted", True, "bo")
    ]
    report = ("bo", ("statement", "Pushed the fix.", {"resolves": (0, 0)}))
    assert get_rows("status open", promise, report) == [("done", False)]


def test_holding_reply_leaves_a_question_open(get_rows):
    holding = ("commitment", "Let me check with the warehouse and get back to you.", ANSWERS)
    assert get_rows("status answers open_probability", QUESTION, ("bo", holding)) == [
        ("open", 0, None),
        ("accepted", 0, None),
    ]
    with_content = ("bo", holding, ("statement", "It may be out of stock."))
    assert get_rows("status", QUESTION, with_content)[0] == ("answered",)


@pytest.mark.parametrize(
    ("reply", "expected"), [("Which order is that?", "open"), ("Unpaid, I guess?", "answered")]
)
def test_request_for_clarification_leaves_a_question_open(get_rows, reply, expected):
    assert get_rows("status", QUESTION, ("bo", ("question", reply, ANSWERS)))[0] == (expected,)


def test_sentences_of_one_item_give_one_record(get_rows):
    post = (
        "ann",
        ("statement", "The build fails on macOS."),
        ("question", "Any ideas?"),
        ("request", "Please help!", {"same_item": (0, 1)}),
        ("request", "Let me know if you have questions.", {"untracked": True}),
    )
    assert get_rows("sentence text item_text", post) == [
        (1, "Any ideas?", "The build fails on macOS. Any ideas? Please help!")
    ]


def test_item_text_has_no_context_if_the_item_names_its_topic(get_rows):
    post = ("ann", ("statement", "Good news."), ("question", "Who has the invoice?"))
    assert get_rows("item_text", post) == [("Who has the invoice?",)]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"state": "open"}, ("open", True, 0.8)),
        ({"state": "closed"}, ("closed", False, 0)),
        ({"state": "solved", "incomplete": True}, ("closed", False, 0)),
        ({"incomplete": True}, ("unknown", None, None)),
    ],
)
def test_source_state_overrides_the_marks(get_rows, fields, expected):
    assert get_rows("status open open_probability", QUESTION, **fields) == [expected]


def test_accepted_answer_answers_the_opening_question(get_rows):
    reply = ("bo", ("greeting", "Hi,"), ("statement", "It was unpaid."), {"accepted": True})
    assert get_rows("status open_probability answer_text", QUESTION, reply) == [
        ("answered", 0, "It was unpaid.")
    ]


@pytest.mark.parametrize("flag", ["bot", "bulk"])
def test_automated_messages_make_no_items_and_answer_none(get_rows, flag):
    reply = ("ci", ("statement", "Noted.", ANSWERS), ("request", "Please sign."), {flag: True})
    assert get_rows("author status", QUESTION, reply) == [("ann", "open")]


def test_item_time_is_that_of_its_cue(build_marked):
    fields = {"time": "00:01:00.000", "cue_times": [[0, "00:01:00.000"], [5, "00:04:30.000"]]}
    conversation = build_marked(
        ("ann", ("statement", "Well, so."), ("question", "Who pays?"), fields)
    )
    (record,) = build_item_records(conversation, KINDS)
    assert record["time"] == "00:04:30.000"
    assert "cue_times" not in record


def test_input_fields_are_copied_without_replacing_columns(get_rows):
    fields = {"url": "https://example.org/1", "status": "new", "priority": 2}
    assert get_rows("url status input_status priority", QUESTION, **fields) == [
        ("https://example.org/1", "open", "new", 2)
    ]
    assert get_rows("url", (*QUESTION, {"url": "https://example.org/2"}), **fields) == [
        ("https://example.org/2",)
    ]


_links = st.tuples(st.integers(0, 4), st.integers(0, 2))
_sentences = st.tuples(
    st.sampled_from([*FINE_ACTS, *KINDS * 3]),
    st.sampled_from(["Sure.", "It still fails.", "I'll look into it.", "Why?"]),
    st.fixed_dictionaries({}, optional=dict.fromkeys(["answers", "resolves", "same_item"], _links)),
)
_posts = st.builds(
    lambda author, sentences, fields: (author, *sentences, fields),
    st.sampled_from(["ann", "bo", 0, None]),
    st.lists(_sentences, max_size=3),
    st.sampled_from([{}, {}, {"bot": True}, {"accepted": True}, {"cue_times": "x", "to": 1}]),
)


@given(posts=st.lists(_posts, max_size=5))
def test_records_are_consistent_for_any_marks(build_marked, posts):
    conversation = build_marked(*posts)
    records = build_item_records(conversation, KINDS)
    assert len({(record["message"], record["sentence"]) for record in records}) == len(records)
    for record in records:
        assert list(record)[: len(ITEM_COLUMNS)] == list(ITEM_COLUMNS)
        assert record["open"] == (record["status"] in ("open", "accepted"))
        assert record["text"] in record["item_text"]
    askers = {r["author"] for r in records if r["open"] and r["fine_act"] != "commitment"}
    waiting = build_waiting_records(conversation)
    assert len({record["author"] for record in waiting}) == len(waiting)
    assert {r["author"] for r in waiting if r["reason"] in ("question", "request")} == askers
