import csv

import pytest

from spacy_speechact import InputError
from spacy_speechact.readers.tabular.parser import Columns, read_table

CLEAN = 'thread,id,author,text\nt,1,Ann,"Tea, or\n""coffee""?"\nt,2,Bo,Tea.\n'


def get_texts(conversations):
    return [[message.text for message in conversation.messages] for conversation in conversations]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", ";").replace("Tea;", "Tea,"),
        CLEAN.replace(",", "\t").replace("Tea\t", "Tea,"),
        "sep=,\n" + CLEAN,
        "Comments\n\nExported by,Ann\nDescription,All of it\n,,,\n" + CLEAN + ",,,\n \nTotal,2,,\n",
        CLEAN.replace("thread,id,author,text", "Thread ID, Message-Id ,SENDER,Body,"),
        CLEAN.replace("t,2", "thread,id,author,text\nt,2"),
    ],
)
@pytest.mark.parametrize("name", ["a.CSV", "a.txt"])
def test_read_ignores_delimiter_title_rows_and_name_case(load, name, content):
    expected = load("clean.csv", CLEAN)
    assert get_texts(expected[0]) == [['Tea, or\n"coffee"?', "Tea."]]
    assert load(name, content) == expected


def test_read_applies_column_overrides_and_keeps_extra_columns(load):
    content = "Who,What,text,Mood,sentences\nAnn,Hello,other,good,1\n"
    (conversation,), _ = load("a.csv", content, columns={"author": "who", "text": "WHAT"})
    record = conversation.messages[0].to_dict()
    assert (record["author"], record["text"], record["Mood"]) == ("Ann", "Hello", "good")
    assert (record["text (column 3)"], record["sentences (column)"]) == ("other", "1")


@pytest.mark.parametrize(("columns", "expected"), [({}, "text"), ({"text": "Said"}, "'Said'")])
def test_missing_column_error_lists_actual_columns(load, columns, expected):
    _, (error,) = load("a.csv", "Who;What\nAnn;Hello\n", columns=columns)
    assert f"no column for {expected}" in error and "'Who', 'What'" in error


@pytest.mark.parametrize("row", ['2,"Never closed', "2,Yes, unquoted", "2"])
def test_read_skips_only_the_malformed_row(load, row):
    conversations, (error,) = load("a.csv", f'id,text\n1,"A\nb"\n{row}\n3,C\n4,"D, e"\n')
    assert get_texts(conversations) == [["A\nb", "C", "D, e"]] and "line 4" in error


def test_quotes_in_unquoted_tsv_are_text(load):
    conversations, errors = load("a.tsv", 'id\ttext\n1\t"No" is fine\n2\t"Open\n3\tEnd\n')
    assert (get_texts(conversations), errors) == ([['"No" is fine', '"Open', "End"]], [])


def test_single_column_keeps_commas_and_long_cells(load):
    long = "word " * 40_000 + "end"
    assert get_texts(load("a.csv", f"text\nYes, please\n{long}\n")[0]) == [["Yes, please", long]]


def test_read_groups_rows_and_sorts_by_time(load):
    content = "thread,time,text\na,2024-01-03,A2\nb,2024-01-02,B\na,2024-01-01,A1\n"
    assert get_texts(load("a.csv", content)[0]) == [["A1", "A2"], ["B"]]


def test_reply_links_group_rows_without_conversation_column(load):
    content = "id,parent_id,text\n3,1.0,A2\n1,,A1\n2,NaN,B\n"
    conversations, _ = load("a.csv", content)
    assert get_texts(conversations) == [["A1", "A2"], ["B"]]
    assert [conversation.id for conversation in conversations] == ["1", "2"]


@pytest.mark.parametrize(
    ("later", "day_first", "expected"),
    [
        ("25/12/2024", None, "2024-02-01T09:30:00"),
        ("12/25/2024", None, "2024-01-02T09:30:00"),
        ("12/11/2024", True, "2024-02-01T09:30:00"),
        ("12/11/2024", None, "01/02/2024 9:30"),
    ],
)
def test_read_keeps_ambiguous_dates_unparsed(load, caplog, later, day_first, expected):
    content = f"Date,Time,Text\n01/02/2024,9:30,A\n{later},9:30,B\n"
    (conversation,), _ = load("a.csv", content, day_first=day_first)
    assert conversation.messages[0].time == expected
    assert ("line 2: the time '01/02/2024 9:30' could have" in caplog.text) == ("/" in expected)


@pytest.mark.parametrize(
    "prose",
    [
        "Comment, please.\nThanks, Ann",
        "Name, comment, date\nare the three fields, I think. Can you add one more?",
        "Name, comment, date\nare the fields, I think, but can you add one?",
        "We need these:\nname,comment\nand no more.\nThanks, Ann\nSales",
    ],
)
def test_prose_with_commas_is_not_a_table(load, prose):
    assert get_texts(load("a.txt", prose)[0]) == [[prose]]


def test_read_table_accepts_custom_columns(save):
    columns = Columns({"act": ["act", "label"], "sentence": ["sentence"]}, required=["act"])
    path = save("a.csv", "To check\n\nSentence;LABEL;Note\n\nWhy?;Question;ok\n")
    row = {"sentence": "Why?", "act": "Question", "Note": "ok"}
    assert list(read_table(path, columns, pytest.fail)) == [(5, row)]
    with pytest.raises(InputError, match="no column for act"):
        list(read_table(save("b.csv", "x,y\n"), columns, pytest.fail))


@pytest.mark.parametrize("line_count", [1, 300_000, 500_000])
def test_oversized_cell_gives_one_error(load, line_count):
    cell = ("say " + "x" * (5_000_000 if line_count == 1 else 0) + '""a""\n') * line_count
    content = f'id,text\n1,A\n2,"{cell}"\n3,B\n4\n'
    conversations, (size_error, later_error) = load("a.csv", content)
    assert get_texts(conversations) == [["A", "B"]]
    assert "line 3" in size_error and "2,000,000" in size_error
    assert f"line {line_count + 5}" in later_error


def test_unbalanced_quote_before_many_rows_loses_only_its_line(load):
    rows = f"2,{'word ' * 20_000}\n" * 50
    conversations, (error,) = load("a.csv", f'id,text\n1,"Open\n{rows}')
    assert len(conversations[0].messages) == 50 and "line 2" in error


def test_combining_accents_are_composed(load):
    assert get_texts(load("a.csv", "thread,text\nZoe\u0308,Cafe\u0301\nZoë,B\n")[0]) == [
        ["Café", "B"]
    ]


def test_read_leaves_the_csv_field_size_limit_unchanged(load):
    original_limit = csv.field_size_limit(10)
    try:
        assert get_texts(load("a.csv", f"text\n{'a' * 200_000}\n")[0]) == [["a" * 200_000]]
        assert csv.field_size_limit() == 10
    finally:
        csv.field_size_limit(original_limit)
