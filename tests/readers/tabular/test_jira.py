"""Jira's CSV export."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_speechact import read
from spacy_speechact.readers.tabular.jira import jira_to_text, shorten_names
from spacy_speechact.text import own_words

FIXTURES = Path(__file__).parents[2] / "fixtures" / "tables"


def get_turns(conversation):
    return [(message.author, message.text) for message in conversation.messages]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("{quote}Why?\nHow?{quote}So.", "> Why?\n> How?\n\nSo."),
        ("bq. Why?\nSo.", "> Why?\nSo."),
        (
            "See:{code:java}\nf(*a*); {quote}\n{code}Why?",
            "See:\n\n```\nf(*a*); {quote}\n```\n\nWhy?",
        ),
        ("{quote}{noformat}x{noformat}{quote}", "> ```\n> x\n> ```"),
        ("Is {code} a macro?", "Is {code} a macro?"),
        ("Is {{*p* [a|b]}} *really* _set_?", "Is `*p* [a|b]` really set?"),
        ("{{a}} # b", "`a` # b"),
        ("snake_case_name, 2 * 3 * 4, C++ or C++", "snake_case_name, 2 * 3 * 4, C++ or C++"),
        ("h2. Steps\n# Open it\n** Close it", "Steps\n\n- Open it\n- Close it"),
        ("{color:#f00}Help{color} {panel:title=A}me{panel}", "Help me"),
        (
            "[the log|https://a.org/?x=1] [https://a.org|https://a.org|smart-link]",
            "the log https://a.org",
        ),
        ('Look! Here!\n!a b.png|width=5,alt="a.png"! [^log.txt]', "Look! Here!\n log.txt"),
        ("[~accountid:5f:0a] [~accountid:99] [~j_doe_] ok", "@Mira Holt @user @j_doe_ ok"),
        ("a \\\\ b \\[c\\] (y)", "a \n b [c] 👍"),
    ],
)
def test_jira_to_text_converts_markup(markup, expected):
    assert jira_to_text(markup, {"5f:0a": "Mira Holt"}) == expected


@given(
    st.lists(st.sampled_from(["{code}", "{quote}", "{noformat}", "{{", "}}", "*", "\n", "word"]))
)
def test_jira_to_text_keeps_every_word(tokens):
    assert jira_to_text(" ".join(tokens), {}).count("word") == tokens.count("word")


def test_shorten_names_keeps_ambiguous_names_whole():
    names = {"1": "Ann Lee", "2": "Ann Roy", "3": "Holt, Mira", "4": "Bo Berg"}
    assert list(shorten_names(names).values()) == ["Ann Lee", "Ann Roy", "Mira", "Bo"]


def test_quotations_and_code_are_not_author_text():
    (conversation,) = read(FIXTURES / "jira-blocks.csv")
    texts = [
        m.text[start:end] for m in conversation.messages[1:] for start, end in own_words(m.text)
    ]
    assert [text.strip() for text in texts] == [
        "It is version 4.2, and only the one upstairs is affected.",
        "The dialog shows this:",
    ]


def test_account_ids_resolve_to_names():
    (conversation,) = read(FIXTURES / "jira-mention.csv")
    assert get_turns(conversation)[:2] == [
        ("Mira Holt", "The rota export ran late twice."),
        ("Tomas Reed", "@Mira any update on this?"),
    ]
    (conversation,) = read(FIXTURES / "jira-author.csv")
    assert [message.author for message in conversation.messages] == ["Mira Holt"] * 2


def test_account_id_resolves_from_another_row_and_repeated_columns(load):
    content = (
        "Summary,Issue key,Reporter,Reporter Id,Watchers,Watchers,Watchers Id,Watchers Id,Comment\n"
        "A,P-1,Ann,a1,,,,,01/02/24 9:00;c1;Why?\nB,P-2,Ann,a1,Bo,Cy,b1,c1,13/02/24 9:00;z9;Hm.\n"
    )
    (first, second), _ = load("a.csv", content)
    assert get_turns(first) == [("Ann", "A"), ("Cy", "Why?")]
    assert get_turns(second) == [("Ann", "B"), ("z9", "Hm.")]
    assert first.messages[1].time == "2024-02-01T09:00:00"


def test_comments_are_messages_without_any_description(caplog):
    first, second = read(FIXTURES / "jira-no-description.csv")
    assert get_turns(first)[1:] == [
        ("Tomas Reed", "How many badges do we need?"),
        ("Mira Holt", "We need forty badges."),
        ("Tomas Reed", "I'll order them today."),
    ]
    assert get_turns(second) == [("Mira Holt", "Renew the domain")]
    assert not caplog.text


@pytest.mark.parametrize(
    ("cells", "state"),
    [
        ("Open,,To Do", "open"),
        ("Shipped,,Done", "closed"),
        ("Shipped,Fixed,", "solved"),
        ("Parked,Cannot Reproduce,", "closed"),
        ("Reopened,Fixed,", "open"),
        ("Triage,Unresolved,", "open"),
    ],
)
def test_state_comes_from_status_category_or_resolution(load, cells, state):
    header = "Issue key,Description,Labels,Labels,Status,Resolution,Status Category"
    (conversation,), _ = load("a.csv", f"{header}\nP-1,Why?,ui,db,{cells}\n")
    assert conversation.extra == {"kind": "ticket", "state": state, "labels": ["ui", "db"]}
