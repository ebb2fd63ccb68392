import pytest

from spacy_speechact.analysis.waiting import WAITING_COLUMNS, build_waiting_records, find_waiting

QUESTION = ("ann", ("question", "Why is my vignette out of date?", {"open_probability": 0.7}))
ANSWER = ("bo", ("suggestion", "Delete the old output.", {"answers": (0, 0)}))
FAILURE = ("ann", ("disagree", "That does not solve it."), ("statement", "I am still stuck."))
REPORT = ("ann", ("greeting", "Hi,"), ("statement", "The app crashes on start since 2.1."))


@pytest.fixture
def get_reasons(build_marked):
    def get(*posts, **fields):
        records = build_waiting_records(build_marked(*posts, **fields))
        return [(record["author"], record["reason"], record["waiting_on"]) for record in records]

    return get


def test_one_record_holds_all_of_a_persons_open_items(build_marked):
    conversation = build_marked(
        ("ann", ("request", "Cy, please sign the lease.", {"assignee": "cy"})),
        ("bo", ("statement", "Cy is away.")),
        QUESTION,
        ("cy", ("statement", "Back soon.")),
        ("ci", ("statement", "Marked as stale."), {"bot": True}),
        url="https://example.org/1",
    )
    (record,) = build_waiting_records(conversation)
    assert list(record) == list(WAITING_COLUMNS)
    assert record == {
        "conversation": "c",
        "title": "Budget",
        "author": "ann",
        "waiting_since": "2026-03-02T09:00:00Z",
        "waiting_on": "cy",
        "last_author": "cy",
        "item_text": "Cy, please sign the lease. Why is my vignette out of date?",
        "open_probability": 0.7,
        "url": "https://example.org/1",
        "reason": "question",
    }


def test_requester_waits_for_a_promise(get_reasons):
    request = ("ann", ("request", "Please send the budget."))
    promise = ("bo", ("commitment", "I'll send it.", {"answers": (0, 0)}))
    assert get_reasons(request, promise) == [("ann", "request", "bo")]


def test_failed_answer_waits_on_its_author(get_reasons):
    assert get_reasons(QUESTION, ANSWER) == []
    assert get_reasons(QUESTION, ANSWER, FAILURE) == [("ann", "failed_answer", "bo")]
    advice = ("bo", ("suggestion", "Reinstall it."))
    assert get_reasons(REPORT, advice, FAILURE) == [("ann", "failed_answer", "bo")]
    me_too = ("cy", ("agree", "Same here."))
    assert get_reasons(QUESTION, ANSWER, FAILURE, me_too) == [("ann", "failed_answer", "bo")]


@pytest.mark.parametrize(
    "follow_up",
    [
        ("cy", ("suggestion", "Rebuild with --force.")),
        ("bo", ("statement", "Then the cache is stale.")),
        ("ann", ("statement", "It works after a restart.")),
        ("ann", ("statement", "My mistake.", {"resolves": (0, 0)})),
    ],
)
def test_failed_answer_ends_with_a_new_answer_or_success(get_reasons, follow_up):
    assert get_reasons(QUESTION, ANSWER, FAILURE, follow_up) == []


def test_disagreement_is_not_a_failed_answer(get_reasons):
    assert get_reasons(QUESTION, ANSWER, ("ann", ("disagree", "I prefer to keep it."))) == []


def test_problem_report_waits_until_somebody_replies(get_reasons):
    assert get_reasons(REPORT) == [("ann", "no_reply", None)]
    assert get_reasons(REPORT, ("ci", ("statement", "Noted."), {"bot": True})) == get_reasons(
        REPORT
    )
    assert get_reasons(REPORT, ("bo", ("statement", "It is a known bug."))) == []
    assert get_reasons(REPORT, ("ann", ("statement", "Never mind, fixed."))) == []
    assert get_reasons((*REPORT, {"bulk": True})) == []
    assert get_reasons((*REPORT, {"reply_to": "missing"})) == []


def test_only_a_problem_or_a_ticket_waits_without_asking(get_reasons):
    post = ("ann", ("statement", "The totals are in euros."))
    assert get_reasons(post) == []
    assert get_reasons(("ann", ("statement", "2.2 is released, which fixes the crash."))) == []
    assert get_reasons(("ann", ("statement", "This is not a bug.")), title="Export fails") == []
    assert get_reasons(REPORT, kind="pull_request") == []
    for fields in ({"kind": "ticket"}, {"labels": ["C-bug"]}, {"title": "Export is broken"}):
        assert get_reasons(post, **fields) == [("ann", "no_reply", None)]


@pytest.mark.parametrize("fields", [{"state": "closed"}, {"state": "solved"}, {"incomplete": True}])
def test_nobody_waits_in_a_closed_or_incomplete_conversation(get_reasons, fields):
    for posts in ([QUESTION], [REPORT], [QUESTION, ANSWER, FAILURE]):
        assert get_reasons(*posts, **fields) == []


def test_find_waiting_sorts_by_time_and_filters(build_marked, linking_nlp):
    times = {"Ann Lee": None, "bo": "2026-03-02T09:00:00Z", "Émile": "2026-03-02T10:00:00+05:00"}
    conversations = [
        build_marked((author, QUESTION[1], {"time": time, "to": [f"desk {index}"]}))
        for index, (author, time) in enumerate(times.items())
    ]

    def find_authors(**filters):
        return [record["author"] for record in find_waiting(conversations, linking_nlp, **filters)]

    assert find_authors() == ["Émile", "bo", "Ann Lee"]
    assert find_authors(author="emile") == ["Émile"]
    assert find_authors(assignee="desk 1") == ["bo"]
    assert find_authors(since="2026-03-02T06:00Z") == ["bo"]
    assert find_authors(min_probability=0.8) == []


def test_failed_answer_text_includes_the_question(build_marked):
    (record,) = build_waiting_records(build_marked(QUESTION, ANSWER, FAILURE))
    assert record["item_text"] == "Why is my vignette out of date? That does not solve it."


def test_waiting_on_names_a_replier_only_after_a_promise(get_reasons):
    assert get_reasons(QUESTION, ("bo", ("agree", "Same here."))) == [("ann", "question", None)]
    promise = ("bo", ("commitment", "I'll look into it."))
    assert get_reasons(QUESTION, promise) == [("ann", "question", "bo")]
