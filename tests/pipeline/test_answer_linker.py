import json
import pickle
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import spacy
import torch
from hypothesis import given
from hypothesis import strategies as st
from spacy.cli.train import train
from spacy.tokens import DocBin
from spacy.training import Example

from spacy_speechact import (
    FINE_ACTS,
    Message,
    ModelError,
    label_conversations,
    make_doc,
    to_conversation,
)
from spacy_speechact.data.conversation import Answer
from spacy_speechact.data.links import group_items, resolve_links
from spacy_speechact.doc import make_gold_doc
from spacy_speechact.doc.link_store import get_marks
from spacy_speechact.linker.model import deserialize_network, get_network

ROOT = Path(__file__).parents[2]
QUESTION = ("question", "How do I export a table to CSV?")
ANSWER = ("suggestion", "Use the export button above the table and choose CSV.")
REMARK = ("statement", "By the way, the cafeteria is closed on Friday.")


def create_pipeline(language="en", **config):
    nlp = spacy.blank(language)
    nlp.add_pipe("answer_linker", config=config)
    return nlp


def link(nlp, conversation):
    """Return the conversation with the marks that the linker predicts from its gold acts."""
    return to_conversation(nlp.get_pipe("answer_linker")(make_gold_doc(nlp, conversation)))


def find_links(nlp, conversation):
    """Return each link as (answering message, its sentence, asking message, its sentence)."""
    return [(*answer, *question) for answer, question in resolve_links(link(nlp, conversation))]


@pytest.mark.parametrize("authors", [("ann", "bo"), (None, None), (0, 1)])
@pytest.mark.parametrize("reply_to", [(None, "m1"), (None, None), ("m2", "m2"), (None, "gone")])
def test_answer_is_linked_with_any_metadata(linking_nlp, build_gold, authors, reply_to):
    posts = (authors[0], QUESTION), (authors[1], ("greeting", "Hi Ann,"), ANSWER)
    assert find_links(linking_nlp, build_gold(*posts, reply_to=reply_to)) == [(1, 1, 0, 0)]


def test_short_answer_needs_no_shared_word(linking_nlp, build_gold):
    posts = ("ann", ("question", "Has anyone taken the night train?")), ("bo", ("agree", "Yes."))
    assert find_links(linking_nlp, build_gold(*posts)) == [(1, 0, 0, 0)]


@pytest.mark.parametrize(
    "reply",
    [
        ("bo", REMARK),
        ("bo", ("question", "What version do you have?")),
        ("bo", ("agree", "I have the same problem.")),
        ("bo", ("agree", "Me too.")),
        ("bo", ("commitment", "I'll look into it.")),
        ("bo", ("commitment", "Let me check with the team and get back to you.")),
        ("bo", ("unsure", "No idea, sorry.")),
        ("ann", ("question", "Anyone?")),
        ("ann", ("statement", "It is for a client.")),
        ("ann", ("statement", "I still need to export the table to CSV.")),
        ("ann", f"> {QUESTION[1]}", ("statement", "Still stuck.")),
    ],
)
def test_reply_without_an_answer_leaves_the_question_open(linking_nlp, build_gold, reply):
    conversation = link(linking_nlp, build_gold(("ann", QUESTION), reply, reply_to=(None, "m1")))
    item = group_items(conversation)[0]
    assert (item.sentences[0], item.is_open) == ((0, 0), True)


def test_asker_resolves_their_own_question(linking_nlp, build_gold):
    posts = ("ann", QUESTION), ("ann", ("statement", "Never mind, I found it."))
    (item,) = group_items(link(linking_nlp, build_gold(*posts)))
    assert item.resolutions == [(1, 0)]


@pytest.mark.parametrize(
    ("text", "is_open"), [("Done, I pushed the fix.", False), ("I have not started yet.", True)]
)
def test_author_reports_on_their_commitment(linking_nlp, build_gold, text, is_open):
    promise = "ann", ("commitment", "I'll fix the report tonight.")
    conversation = build_gold(promise, ("bo", ("thanks", "Thanks!")), ("ann", ("statement", text)))
    assert [item.is_open for item in group_items(link(linking_nlp, conversation))] == [is_open]


def test_restatement_continues_the_item_and_a_formula_is_untracked(linking_nlp, build_gold):
    conversation = build_gold(
        ("ann", QUESTION, ("request", "Any help would be appreciated.")),
        ("bo", ANSWER, ("request", "Let me know if you have any questions.")),
    )
    (item,) = group_items(link(linking_nlp, conversation))
    assert (item.sentences, item.answers) == ([(0, 0), (0, 1)], [(1, 0)])


def test_second_act_is_an_item(linking_nlp, build_gold):
    conversation = build_gold(
        ("ann", ("request", "Bo, please send Carla the budget by Friday.")),
        ("bo", ("agree", "Sure, I'll send it on Thursday.")),
    )
    conversation.messages[1].sentences[0].second_act = "commitment"
    request, commitment = (m.sentences[0] for m in link(linking_nlp, conversation).messages)
    assert (request.assignee, request.due_text) == ("bo", "by Friday")
    assert (commitment.answers, commitment.due_text) == ([Answer("m1", 0)], "on Thursday")
    assert commitment.open_probability > 0.5 > request.open_probability


def test_late_reply_is_linked_to_its_parent(linking_nlp, build_gold):
    posts = [("cy", REMARK), ("ann", QUESTION), *[("cy", REMARK)] * 20, ("bo", ANSWER)]
    conversation = build_gold(*posts, reply_to=[None] * 22 + ["m2"])
    assert (22, 0, 1, 0) in find_links(linking_nlp, conversation)


def test_inline_replies_answer_the_quoted_questions(linking_nlp, build_gold):
    first, second = "Which port does the new proxy use?", "Who signs the release notes?"
    reply = (
        "Ann wrote:\n> Who signs\n> the release notes?",
        ("statement", "Maria does."),
        f"> {first}",
        ("statement", "It is 8443."),
    )
    conversation = build_gold(("ann", ("question", first), ("question", second)), ("bo", *reply))
    assert find_links(linking_nlp, conversation) == [(1, 0, 0, 1), (1, 1, 0, 0)]


@pytest.mark.parametrize("key", ["bot", "bulk"])
def test_automatic_message_answers_nothing(linking_nlp, build_gold, key):
    conversation = build_gold(("ann", QUESTION), ("bo", ANSWER), **{key: (False, True)})
    assert find_links(linking_nlp, conversation) == []


def test_repeated_id_never_links_the_wrong_message(linking_nlp, build_gold):
    posts = ("ann", QUESTION), ("ann", ("thanks", "Thanks in advance.")), ("bo", ANSWER)
    assert find_links(linking_nlp, build_gold(*posts, id=("a", "b", "a"))) == [(2, 0, 0, 0)]
    assert find_links(linking_nlp, build_gold(*posts, id=("a", "a", "b"))) == []


def test_spans_have_links_after_a_docbin_round_trip(linking_nlp, export_conversation):
    doc = linking_nlp.get_pipe("answer_linker")(make_gold_doc(linking_nlp, export_conversation))
    (doc,) = DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(linking_nlp.vocab)
    greeting, question, answer, *_ = doc.spans["speech_acts"]
    assert [span.text for span in question._.answered_by] == [answer.text]
    assert [span.label_ for span in answer[1:3]._.answers] == ["Question"]
    assert greeting._.answers == greeting._.answered_by == []


def test_provided_links_are_kept_and_only_new_messages_get_more(linking_nlp, build_gold):
    conversation = build_gold(("ann", QUESTION), ("bo", ANSWER), ("cy", REMARK))
    conversation.messages[2].sentences[0].answers = [Answer("m1", 0)]
    text = f"> {QUESTION[1]}\n\nYou can export the table to CSV from the File menu."
    conversation.messages.append(Message(text, "m4", "di", "m1"))

    def find_answering_messages(**options):
        (labelled,) = label_conversations(linking_nlp, [conversation], **options)
        return [answer.message for answer, _ in resolve_links(labelled)]

    assert find_answering_messages() == [2, 3]
    assert find_answering_messages(overwrite=True) == [1, 3]


def test_labelling_twice_changes_nothing(linking_nlp, export_conversation):
    raw = export_conversation.copy_unlabelled()
    once = list(label_conversations(linking_nlp, [export_conversation, raw]))
    assert list(label_conversations(linking_nlp, once)) == once


def test_plain_string_gets_marks(linking_nlp):
    (marks,) = get_marks(linking_nlp("Please send me the invoice by Friday.")).values()
    assert (marks.due_text, marks.open_probability > 0.5) == ("by Friday", True)
    assert get_marks(linking_nlp(make_doc(linking_nlp, []))) == {}


PARTS = st.sampled_from([f"> {QUESTION[1]}", " "]) | st.tuples(
    st.sampled_from(["question", "request", "commitment", *FINE_ACTS]),
    st.sampled_from([QUESTION[1], ANSWER[1], "Yes.", "?", " 😀", "\ud83d", "Bo, do it today"]),
)
AUTHORS = st.sampled_from(["ann", "bo", None])
POSTS = st.lists(st.builds(lambda a, b: (a, *b), AUTHORS, st.lists(PARTS, max_size=3)), max_size=5)


@given(st.lists(POSTS, max_size=3))
def test_marks_agree_with_open_probability_in_any_batch(linking_nlp, build_gold, batch):
    linker = linking_nlp.get_pipe("answer_linker")
    conversations = [build_gold(*posts) for posts in batch]
    docs = linker.pipe(make_gold_doc(linking_nlp, conversation) for conversation in conversations)
    for conversation, doc in zip(conversations, docs, strict=True):
        actual, alone = to_conversation(doc), link(linking_nlp, conversation)
        assert group_items(actual) == group_items(alone)
        for item in group_items(actual):
            message, index = item.sentences[0]
            probability = actual.messages[message].sentences[index].open_probability
            expected = alone.messages[message].sentences[index].open_probability
            assert probability == pytest.approx(expected, abs=2e-4)
            assert item.is_open == (probability >= linker.thresholds.open)
            asker = actual.messages[message].author
            assert asker is None or all(actual.messages[m].author != asker for m, _ in item.answers)


def test_threads_get_the_results_of_one_thread(linking_nlp, export_conversation):
    expected = link(linking_nlp, export_conversation)
    with ThreadPoolExecutor(4) as executor:
        results = list(executor.map(link, [linking_nlp] * 40, [export_conversation] * 40))
    assert results == [expected] * 40


def test_open_threshold_is_a_setting(build_gold):
    conversation = build_gold(("ann", QUESTION), ("bo", ANSWER))
    assert find_links(create_pipeline(open_threshold=0.0001), conversation) == []


def test_weights_are_saved_with_the_pipeline(export_conversation, tmp_path):
    original = create_pipeline()
    assert find_links(original, export_conversation)
    with torch.no_grad():
        get_network(original.get_pipe("answer_linker").model).item_output.bias[2] = 100
    original.to_disk(tmp_path)
    from_bytes = create_pipeline().from_bytes(original.to_bytes())
    for copy in (spacy.load(tmp_path), pickle.loads(pickle.dumps(original)), from_bytes):
        assert find_links(copy, export_conversation) == []


def test_version_1_weights_migrate_to_the_bundled_ones(linking_nlp, export_conversation, tmp_path):
    with zipfile.ZipFile(ROOT / "tests/fixtures/stored/version-1/tagger-and-linker.zip") as archive:
        archive.extractall(tmp_path)
    from_bytes = create_pipeline()
    data = (tmp_path / "answer_linker" / "weights.safetensors").read_bytes()
    from_bytes.get_pipe("answer_linker").from_bytes(data)
    for nlp in (spacy.load(tmp_path), from_bytes):
        assert link(nlp, export_conversation) == link(linking_nlp, export_conversation)
    with pytest.raises(ModelError, match="damaged"):
        from_bytes.get_pipe("answer_linker").from_bytes(data[:200])


def test_damaged_weights_raise_model_error():
    with pytest.raises(ModelError, match="damaged"):
        deserialize_network(pickle.dumps("anything"))


def test_missing_acts_go_to_the_error_handler():
    nlp, errors = create_pipeline(), []
    with pytest.raises(ModelError, match="after speech_act"):
        nlp("Why?")
    nlp.set_error_handler(lambda name, pipe, docs, error: errors.append((name, type(error))))
    assert list(nlp.pipe(["Why?"])) == []
    assert errors == [("answer_linker", ModelError)]


def test_bundled_model_requires_english(export_conversation):
    with pytest.raises(ModelError, match="language is 'de'"):
        link(create_pipeline("de"), export_conversation)
    nlp = create_pipeline("de", model={"@architectures": "spacy_speechact.Linker.v1"})
    assert get_marks(nlp(make_gold_doc(nlp, export_conversation)))


def test_update_ignores_conversations_with_acts_alone(export_conversation):
    nlp = create_pipeline()
    expected = nlp.get_pipe("answer_linker").to_bytes(exclude=["vocab"])
    example = Example(make_doc(nlp, export_conversation), make_gold_doc(nlp, export_conversation))
    assert nlp.update([example], sgd=nlp.create_optimizer()) == {"answer_linker": 0}
    assert nlp.get_pipe("answer_linker").to_bytes(exclude=["vocab"]) == expected


def test_spacy_train_learns_corrected_links(linking_nlp, build_gold, tmp_path):
    """Here the second reply is the answer, which the bundled linker does not predict."""
    gold = build_gold(("ann", QUESTION), ("bo", ANSWER), ("cy", ("statement", "Hm."), REMARK))
    gold.messages[2].sentences[1].answers = [Answer("m1", 0)]
    path = tmp_path / "train.jsonl"
    path.write_text(json.dumps(gold.to_dict()) + "\n", encoding="utf-8")
    overrides = {"paths.train": str(path), "paths.dev": str(path), "training.max_steps": 100}
    train(ROOT / "configs" / "linker.cfg", tmp_path / "output", overrides=overrides)
    trained = spacy.load(tmp_path / "output" / "model-last")
    for nlp, expected in ((linking_nlp, (1, 0)), (trained, (2, 1))):
        (labelled,) = label_conversations(nlp, [gold.copy_unlabelled()])
        assert list(resolve_links(labelled)) == [(expected, (0, 0))]
    assert trained.meta["performance"]["item_link_f"] == 1
