"""Lists computed from raw text with the bundled models."""

from pathlib import Path

import pytest

from spacy_speechact import find_actions, find_questions
from spacy_speechact.analysis.waiting import find_waiting

FIXTURES = Path(__file__).parents[1] / "fixtures" / "items"


def test_waiting_lists_requests_for_help_problems_and_failed_answers(linking_nlp):
    records = find_waiting(FIXTURES / "waiting.jsonl", linking_nlp)
    reasons = {record["conversation"]: record["reason"] for record in records}
    assert list(reasons) == ["help", "help2", "bug", "metoo", "failed"]
    assert (reasons["bug"], reasons["failed"]) == ("no_reply", "failed_answer")


def test_accepted_request_has_its_assignee_and_due_date(linking_nlp):
    (record,) = find_actions(FIXTURES / "owes.jsonl", linking_nlp, only_open=True)
    actual = [record[name] for name in ("author", "assignee", "status", "due_text", "due")]
    assert actual == ["ann", "bo", "accepted", "on Thursday", "2026-03-05"]


@pytest.mark.parametrize("name", ["holding-reply", "question-back", "why-rhetorical"])
def test_opening_question_without_an_answer_stays_open(linking_nlp, name):
    records = find_questions(FIXTURES / f"{name}.jsonl", linking_nlp, only_open=True)
    assert "m1" in [record["message"] for record in records]
