import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_speechact.corpora.registry import CORPORA
from spacy_speechact.errors import InputError

CLEAN = 'id,text,label\n1.1.1,"Well, is it far?",Ques\n1.2.1,No.,Res\n1.2.2,Walk.,Sug\n'


def load_csv(directory, content):
    path = directory / "train.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return CORPORA["csv"].load(path)["train"]


def test_csv_comments_become_messages(tmp_path):
    [conversation] = load_csv(tmp_path, CLEAN)
    assert [message.text for message in conversation.messages] == ["Well, is it far?", "No. Walk."]
    acts = [sentence.act for message in conversation.messages for sentence in message.sentences]
    assert acts == ["Question", "Response", "Suggestion"]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "My forum\n\n" + CLEAN.replace("\n1.2.1", "\n,,\n\n1.2.1"),
        CLEAN.partition("\n")[2],
        CLEAN.replace('"', ""),
        CLEAN.replace("\n", ",,\n"),
        "id;text;label\n1.1.1;Well, is it far?;QUES\n1.2.1;No.; res\n1.2.2;Walk.;Suggestion\n",
        "id\ttext\tlabel\n1.2.10\tWalk.\tAC\n1.2.9\tNo.\tR\n1.1.1\tWell, is it far?\tQY\n",
    ],
)
def test_csv_dialects_give_equal_conversations(tmp_path, content):
    assert load_csv(tmp_path, content) == load_csv(tmp_path, CLEAN)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "windows-1252"])
def test_csv_decodes_spreadsheet_encodings(tmp_path, encoding):
    [conversation] = load_csv(tmp_path, "id,text,label\n1.1.1,It’s a café.,St\n".encode(encoding))
    assert conversation.messages[0].text == "It’s a café."


def test_csv_maps_twelve_tags_to_five_acts(tmp_path):
    tags = ["S", "QY", "QW", "QR", "QO", "QH", "AC", "A", "R", "U", "P", "AA"]
    [conversation] = load_csv(
        tmp_path, "".join(f"1.1.{n},Text,{tag}\n" for n, tag in enumerate(tags))
    )
    assert [sentence.act for sentence in conversation.messages[0].sentences] == (
        ["Statement"] + ["Question"] * 5 + ["Suggestion"] + ["Response"] * 3 + ["Polite"] * 2
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "1.2.3,Hm,Other\n", 'line 5: the label "Other"'),
        (CLEAN + "1.2.2,Hm,St\n", 'line 5: "1.2.2" is a duplicate id'),
        (CLEAN.replace("1.1.1", "1.1"), "line 2: expected conversation.comment.sentence"),
        (CLEAN + '1.2.3,"Hm,St\n1.2.4,Oh,St\n', "malformed"),
        ("id,text,label\n", "no row is like"),
    ],
)
def test_csv_error_names_invalid_row(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        load_csv(tmp_path, content)


def test_csv_file_names_select_splits(fixture_corpora, tmp_path):
    splits = CORPORA["csv"].load(fixture_corpora / "csv")
    assert {name: len(split) for name, split in splits.items()} == {"train": 2, "dev": 1, "test": 1}
    (tmp_path / "latest.csv").write_text("".join(f"{n}.1.1,Text {n},St\n" for n in range(12)))
    assert [len(split) for split in CORPORA["csv"].load(tmp_path).values()] == [8, 2, 2]
    (tmp_path / "test.csv").write_text(CLEAN)
    with pytest.raises(InputError, match=r"latest\.csv: its name needs"):
        CORPORA["csv"].load(tmp_path)


@given(
    st.lists(
        st.text(st.characters(codec="utf-8", exclude_characters="\r\ufeff"), min_size=1).filter(
            str.strip
        ),
        min_size=1,
    )
)
def test_csv_preserves_arbitrary_text(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "any_train.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([f"1.1.{n}", text, "St"] for n, text in enumerate(texts))
    [message] = CORPORA["csv"].load(path, encoding="utf-8")["train"][0].messages
    assert [message.text[s.start : s.end] for s in message.sentences] == [t.strip() for t in texts]
