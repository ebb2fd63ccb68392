import shutil
from collections import Counter

import pytest

from spacy_speechact.corpora import leda, mrda
from spacy_speechact.corpora.registry import CORPORA
from spacy_speechact.data.conversation import Answer
from spacy_speechact.errors import InputError


def load_corpus(name, directory):
    return CORPORA[name].load(directory / "human" / name.split("-")[0], check=False)


def index_by_id(splits):
    return {conversation.id: conversation for split in splits.values() for conversation in split}


def list_utterances(conversation):
    return [
        (message.author, message.text[sentence.start : sentence.end], sentence.act)
        for message in conversation.messages
        for sentence in message.sentences
    ]


def list_sentences(splits):
    return [s for c in index_by_id(splits).values() for m in c.messages for s in m.sentences]


@pytest.mark.parametrize(
    ("tag", "act", "basic"),
    [
        ("s", "Statement", "Statement"),
        ("qy^cs^rt", "Question", "Question"),
        ("s^aa^cs", "Suggestion", "Statement"),
        ("s^ba^na", "Response", "Statement"),
        ("s^bk^ft", "Polite", "Statement"),
        ("s^bk", None, "Statement"),
        ("s^bk|qw", "Question", "Question"),
        ("s^aa|fh", "Response", "Statement"),
        ("s^ar|%-", "Response", "Disruption"),
        ("s:qw", "Statement", "Statement"),
        ("s^cs.%--", "Suggestion", "Disruption"),
        ("b", None, "Backchannel"),
        ("fg", None, "FloorMechanism"),
        ("z", None, None),
        ("", None, None),
    ],
)
def test_mrda_maps_tags(tag, act, basic):
    assert (mrda.map_tag_to_act(tag), mrda.map_tag_to_basic(tag)) == (act, basic)


def test_mrda_groups_turns_and_strips_annotation_marks(fixture_corpora):
    splits = load_corpus("mrda", fixture_corpora)
    assert {name: len(split) for name, split in splits.items()} == {"train": 2, "dev": 1, "test": 1}
    meeting = splits["train"][0]
    assert list_utterances(meeting)[:6] == [
        ("me001", "so the kettle in the lab is broken again .", "Statement"),
        ("fe002", "who used it last ?", "Question"),
        ("me001", "i have no idea .", "Response"),
        ("me001", "we could order a new one .", "Suggestion"),
        ("fe002", "yes .", "Response"),
        ("fe002", "but the budget is", "Statement"),
    ]
    assert [len(message.sentences) for message in meeting.messages] == [1, 1, 2, 2, 1, 1]
    assert ("fe002", "uhhuh .", "Backchannel") in list_utterances(
        load_corpus("mrda-basic", fixture_corpora)["train"][0]
    )


def test_switchboard_keeps_its_own_tags(fixture_corpora):
    splits = load_corpus("swda", fixture_corpora)
    assert [conversation.id for conversation in splits["dev"]] == ["swda/1003"]
    assert list_utterances(splits["train"][0])[:3] == [
        ("A", "Okay, so,", 'fo_o_fw_"_by_bc'),
        ("A", "do you keep a garden?", "qy"),
        ("B", "Yes,", "ny"),
    ]


@pytest.mark.parametrize(
    ("tags", "act"),
    [
        (["InformationProviding"], "Statement"),
        (["Social", "Thanking"], "Polite"),
        (["Answer", "Disagreement"], "Response"),
        (["Question", "ProposeAction"], None),
    ],
)
def test_leda_maps_tags(tags, act):
    assert leda.map_tags_to_act(tags) == act


def test_leda_links_answers_and_keeps_ambiguous_segments_as_context(fixture_corpora):
    conversations = index_by_id(load_corpus("leda", fixture_corpora))
    assert len(conversations) == 6
    conversation = conversations["Alpha/1"]
    assert list_utterances(conversation)[2] == ("u1", "Is that enough for new options?", "Question")
    assert list_utterances(conversation)[-1] == (
        "u2",
        "Could we discuss it,\nperhaps on a call?",
        None,
    )
    assert [s.answers for s in conversation.messages[1].sentences] == [
        [Answer("m1", 2)],
        [],
        [],
        [],
    ]


def test_leda_follows_a_list_of_splits(fixture_corpora, tmp_path):
    directory = shutil.copytree(fixture_corpora / "human/leda", tmp_path / "human/leda")
    rows = ["draft_id\tthread_id\tsplit", *(f"Alpha\t{number}\ttest" for number in "123")]
    (directory / "thread-splits.tsv").write_text("\n".join(rows))
    with pytest.raises(InputError, match='"Beta/1" is not listed'):
        load_corpus("leda", tmp_path)
    rows += [f"Beta\t{number}\ttrain" for number in "123"]
    (directory / "thread-splits.tsv").write_text("\n".join(rows))
    assert [conversation.id for conversation in load_corpus("leda", tmp_path)["test"]] == [
        "Alpha/1",
        "Alpha/2",
        "Alpha/3",
    ]


def test_bc3_counts_one_vote_for_each_annotator(fixture_corpora):
    first, reply = index_by_id(load_corpus("bc3", fixture_corpora))["bc3/001-100"].messages
    assert first.sentences[2].extra == {"votes": {"req": 2, "prop": 1, "cmt": 0}, "quoted": False}
    assert reply.text.startswith("> Why is it so short?\nI agree.")
    assert reply.sentences[0].extra["quoted"]


def test_ilisten_labels_only_the_users_turns(fixture_corpora):
    splits = load_corpus("ilisten", fixture_corpora)
    assert list(splits) == ["train", "test"]
    first, second = splits["train"]
    assert [message.id for message in first.messages[3:5]] == ["T_1_U2", "T_1_U2-2"]
    assert list_utterances(second)[2:4] == [
        ("system", "A che ora vai a letto?", None),
        ("user", "Vado a letto tardi. Poi leggo un po'.", "STATEMENT"),
    ]
    assert "actId" not in str(second.to_dict())
    assert "QUESTION" not in str(second.to_dict())


@pytest.mark.parametrize(
    ("name", "file", "content", "message"),
    [
        ("mrda", "mrda_archive/database/Baa001.dadb", "1,2\n", "Baa001.dadb, line 1: expected 8"),
        ("mrda", "mrda_archive/transcripts/Baa001.trans", "", "is not in transcripts/Baa001"),
        ("mrda", "mrda_data/metadata/val_split.txt", "Baa009", "Baa009.trans is missing"),
        ("swda", "swda_data/val/1003.txt", "A|Hi|b\nB Hi\n", "1003.txt, line 2: expected speaker"),
        ("leda", "sodestream-dialogue-annotations.csv", "a,b\n1,2\n", "no column for 'draft_id'"),
        ("bc3", "annotation.xml", "<root/>", '"001-100" has no annotation'),
        ("bc3", "corpus.xml", "<root>", "corpus.xml: invalid XML"),
        ("bc3", "corpus.xml", '<!DOCTYPE r [<!ENTITY a "b">]><r>&a;</r>', "EntitiesForbidden"),
        ("ilisten", "training.xml", "<dialogue><speechAct/></dialogue>", "expected a turn id"),
    ],
)
def test_corpus_error_names_corrupt_file(fixture_corpora, tmp_path, name, file, content, message):
    directory = shutil.copytree(fixture_corpora / "human" / name, tmp_path / "human" / name)
    (directory / file).write_text(content)
    with pytest.raises(InputError, match=message):
        load_corpus(name, tmp_path)


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("mrda-basic", [51, 12, 12]),
        ("swda", [1115, 21, 19]),
        ("bc3", [26, 7, 7]),
        ("ilisten", [40, 20]),
    ],
)
def test_published_corpora_pass_release_check(data, name, sizes):
    splits = CORPORA[name].load(data / "human" / name.split("-")[0])
    assert [len(split) for split in splits.values()] == sizes


def test_published_mrda_has_expected_act_distribution(data):
    acts = Counter(
        sentence.act for sentence in list_sentences(CORPORA["mrda"].load(data / "human/mrda"))
    )
    percentages = [round(100 * count / acts.total(), 1) for _, count in acts.most_common()]
    assert percentages == [65.5, 13.8, 11.3, 5.3, 4.1]


def test_published_leda_has_expected_act_and_link_counts(data):
    segments = list_sentences(CORPORA["leda"].load(data / "human/leda"))
    assert sum(bool(sentence.act) for sentence in segments) == 7260
    assert sum(len(sentence.answers) for sentence in segments) == 410
