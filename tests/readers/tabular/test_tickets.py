"""Tables from help desks and trackers."""

import pytest


def get_texts(conversations):
    return [[message.text for message in conversation.messages] for conversation in conversations]


@pytest.mark.parametrize("column_name", ["Ticket Number", "Case #", "Issue key", "incident_no"])
def test_ticket_number_groups_rows(load, caplog, column_name):
    content = f"{column_name},Channel,Author,Body\n1,email,Ann,A\n2,email,Bo,B\n1,chat,Cy,C\n"
    assert get_texts(load("a.csv", content)[0]) == [["A", "C"], ["B"]]
    assert not caplog.text


@pytest.mark.parametrize(
    "content",
    [
        "id,customer,body\n1,Ann,A\n2,Ann,B\n",
        "Id,Subject,Description\n1,Password reset,A\n2,Password reset,B\n",
        "Ticket Subject,Ticket Description\nSetup,A\nSetup,B\n",
        "Id,Parent id,Description\n1,,A\n2,1,B\n",
        "Channel,Author,Body\nemail,Ann,A\nemail,Bo,B\n",
        "id,parent_id,text\n1,0,A\n2,0,B\n",
        "Subject,Date,Body\nReset,2024-01-01,A\nReset,2024-06-01,B\n",
    ],
)
def test_unrelated_rows_form_separate_conversations(load, content):
    conversations, errors = load("a.csv", content)
    assert (get_texts(conversations), errors) == ([["A"], ["B"]], [])
    assert conversations[0].id != conversations[1].id


def test_tweet_reply_ids_group_rows(load):
    content = "tweet_id,text,response_tweet_id,in_response_to_tweet_id\n1,A2,,3\n3,A1,1,\n4,B,,\n"
    assert get_texts(load("a.csv", content)[0]) == [["A1", "A2"], ["B"]]


@pytest.mark.parametrize(
    ("column_name", "guess"),
    [("Channel", "by 'Channel'"), ("Topic", "by 'Topic'"), ("Mood", "the whole file")],
)
def test_guessed_grouping_logs_warning(load, caplog, column_name, guess):
    assert get_texts(load("a.csv", f"{column_name},user,text\nx,Ann,A\nx,Bo,B\n")[0]) == [
        ["A", "B"]
    ]
    assert guess in caplog.text and "--column conversation=NAME" in caplog.text


def test_comments_follow_the_description(load):
    content = "id,subject,description,comment\n1,Login,Why?,\n2,Card?,No cash.,called back\n"
    assert get_texts(load("a.csv", content)[0]) == [["Why?"], ["Card?\n\nNo cash.", "called back"]]
    overridden, _ = load("a.csv", content, columns={"text": "description"})
    assert overridden[1].messages[0].extra == {"comment": "called back"}


def test_repeated_description_is_read_once(load):
    content = "ticket,description,author,comment\n1,Why?,Bo,So.\n1,Why?,Ann,Thanks\n"
    (conversation,), _ = load("a.csv", content)
    actual = [(message.author, message.text) for message in conversation.messages]
    assert actual == [(None, "Why?"), ("Bo", "So."), ("Ann", "Thanks")]


def test_jira_comment_columns_become_messages(load):
    content = (
        "Issue key,Issue id,Summary,Reporter,Created,Description,Comment,Comment\n"
        "P-1,7,Crash,ann,12/Mar/24 9:30 AM,Why?,12/Mar/24 10:00 AM;bob;Fixed; see.,Thanks\n"
    )
    (conversation,), _ = load("a.csv", content)
    assert (conversation.id, conversation.title) == ("P-1", "Crash")
    assert [(m.author, m.time, m.text) for m in conversation.messages] == [
        ("ann", "2024-03-12T09:30:00", "Why?"),
        ("bob", "2024-03-12T10:00:00", "Fixed; see."),
        (None, None, "Thanks"),
    ]


def test_text_column_is_first_with_letters(load, caplog):
    assert get_texts(load("a.csv", "thread,text,body\n1,,Why not?\n")[0]) == [["Why not?"]]
    assert not caplog.text
    assert get_texts(load("a.csv", "thread,text,description\n1,Why?,A fan\n")[0]) == [["Why?"]]
    assert "'description'" in caplog.text and "--column text=NAME" in caplog.text


def test_missing_text_column_error_names_option(load):
    _, (error,) = load("a.csv", "Who,What\nAnn,Hello\n")
    assert "--column text=NAME" in error


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("<p>Hi,</p><p>Q&amp;A</p><blockquote>Why?</blockquote>", "Hi,\n\nQ&A\n\n> Why?"),
        ("Hi,<br>Why?", "Hi,\nWhy?"),
        ("It is <b>late</b>.\nWhy?", "It is late.\nWhy?"),
        ("Use <br> or List<String> if a < b", None),
        ("Why is `<b>x</b>` bold?", None),
        ("Ann <ann@example.org> wrote:\n> Why?", None),
    ],
)
def test_html_in_a_cell_becomes_text(load, cell, text):
    assert get_texts(load("a.csv", f'ticket,body\n1,"{cell}"\n')[0]) == [[text or cell]]


@pytest.mark.parametrize(
    "cell",
    [
        "I added <b>Sale</b> to the <title> of my shop. Why does it not show?",
        "My page has <p>Hi</p> and a <script> tag. Can you tell me why it fails?",
        "I wrote <script>go()</script> after <b>Hi</b>. Why does it fail?",
        "<p>Hi</p> is fine, but why is <textarea> not?",
        "<div> or <span>: which one?",
        "Is <i>this</i> a List<String>?",
    ],
)
def test_cell_that_mentions_a_tag_is_unchanged(load, cell):
    assert get_texts(load("a.csv", f'ticket,body\n1,"{cell}"\n')[0]) == [[cell]]


def test_ticket_metadata_comes_from_the_latest_row(load):
    content = (
        "Ticket Id,Date,Body,Status,Tags,URL\n"
        '1,2024-01-02,Done.,Solved,"vat, billing",https://example.org/1\n1,2024-01-01,Why?,New,,\n'
        "2,2024-01-01,Hm,Odd,[],javascript:go()\n"
    )
    first, second = (conversation.extra for conversation in load("a.csv", content)[0])
    expected = {"state": "solved", "url": "https://example.org/1", "labels": ["vat", "billing"]}
    assert (first, second) == ({"kind": "ticket", **expected}, {"kind": "ticket"})


def test_message_status_is_no_conversation_state(load):
    (conversation,), _ = load("a.csv", "thread,text,status,bot\n1,Why?,done,False\n")
    assert conversation.extra == {}
    assert conversation.messages[0].extra == {"status": "done", "bot": False}


@pytest.mark.parametrize("placeholder", ["NULL", "N/A", "-1", "unknown", "00000000-0000-0000"])
@pytest.mark.parametrize(
    "template",
    [
        "thread,text\n{0},A\n{0},B\nt,C\n",
        "id,description\n{0},A\n{0},B\n3,C\n",
        "id,parent_id,text\n1,{0},A\n2,{0},B\n3,9,C\n",
        "subject,text\n{0},A\n(no subject),B\n(no subject),C\nHello,\n",
    ],
)
def test_placeholder_id_never_joins_conversations(load, template, placeholder):
    conversations, _ = load("a.csv", template.format(placeholder))
    assert get_texts(conversations)[:3] == [["A"], ["B"], ["C"]]


def test_author_id_decides_who_is_one_author(load):
    content = "thread,AuthorID,Author,Content\nt,1,al,A\nt,2,al,B\nt,1,Alex,C\nu,1,Bo,D\n"
    conversations, _ = load("a.csv", content)
    authors = [[message.author for message in c.messages] for c in conversations]
    assert authors == [["al", "al (2)", "al"], ["Bo"]]


def test_discord_channel_is_one_conversation_without_warning(load, caplog):
    content = "AuthorID,Author,Date,Content,Attachments,Reactions\n1,al,,A,,\n2,bo,,B,,\n"
    assert (get_texts(load("a.csv", content)[0]), caplog.text) == ([["A", "B"]], "")
