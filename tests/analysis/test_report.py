import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from spacy import displacy

from spacy_speechact import Conversation, Message, Sentence, SpeechActError, write_report
from spacy_speechact.analysis.report import build_page_data
from spacy_speechact.doc import make_gold_doc
from spacy_speechact.io.output_files import write_jsonl


@given(st.text("ab >\n😀<", max_size=40), st.sets(st.integers(0, 40), max_size=6))
def test_segments_preserve_the_message_text(text, offsets):
    bounds = sorted(offset for offset in offsets if offset <= len(text))
    sentences = [Sentence(*pair) for pair in zip(bounds[::2], bounds[1::2], strict=False)]
    (message,) = build_page_data(Conversation([Message(text, sentences=sentences)]))["messages"]
    actual = "".join(segment["text"] for segment in message["segments"])
    assert "".join(actual.split()) == "".join(text.split())


def test_page_data_omits_the_id_of_a_titled_conversation():
    conversation = Conversation([], "/home/ann/meetings/board.vtt", "board")
    assert "ann" not in json.dumps(build_page_data(conversation))


def test_command_and_function_write_the_same_file(speechact, export_conversation, tmp_path):
    source = tmp_path / "in.jsonl"
    write_jsonl([export_conversation], source)
    assert speechact("report", source, "-o", tmp_path / "a.html").exit_code == 0
    write_report(source, tmp_path / "b.html")
    page = (tmp_path / "a.html").read_text("utf-8")
    assert page == (tmp_path / "b.html").read_text("utf-8")
    (data,) = json.loads(re.search(r'application/json">(.*?)</script>', page, re.DOTALL)[1])
    assert data["items"][0]["answer"] == [1, 0]
    with pytest.raises(SpeechActError, match="would overwrite"):
        write_report(source, source)


def test_displacy_shows_the_acts(linking_nlp, export_conversation):
    doc = linking_nlp.get_pipe("answer_linker")(make_gold_doc(linking_nlp, export_conversation))
    html = displacy.render(doc, style="span", options={"spans_key": "speech_acts"}, jupyter=False)
    assert html.count("Question") == 3
