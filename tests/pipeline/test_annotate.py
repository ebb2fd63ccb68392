import numpy as np
import pytest

from spacy_speechact import Conversation, make_doc
from spacy_speechact.doc import get_sentences, segment_doc
from spacy_speechact.pipeline.annotate import annotate_docs
from spacy_speechact.pipeline.targets import ITEMS_KEY, make_second_act_targets, segment_example
from spacy_speechact.tagset import FINE_ACTS, Label, TagSet
from spacy_speechact.training.corpus import make_example

NAMES = list(FINE_ACTS)
TAGSET = TagSet(tuple(Label(FINE_ACTS[name].act, name) for name in NAMES))


def annotate_sentence(doc, first, second_probabilities, **options):
    marginals = np.array([[float(name == first) for name in NAMES]])
    second = np.array([[second_probabilities.get(name, 0.0) for name in [*NAMES, None]]])
    annotate_docs([segment_doc(doc)], TAGSET, marginals, None, second, **options)
    return get_sentences(doc)[0]


@pytest.mark.parametrize(
    ("first", "probabilities", "threshold", "expected"),
    [
        ("agree", {"commitment": 0.6, None: 0.4}, 0.5, "commitment"),
        ("agree", {"commitment": 0.4, None: 0.6}, 0.5, None),
        ("agree", {"agree": 0.6, "thanks": 0.4}, 0.3, "thanks"),
        ("none", {"question": 1.0}, 0.5, None),
        *[
            ("agree", {name: 1.0}, 0.0, None)
            for name in ("statement", "greeting", "closing", "rhetorical", "none")
        ],
    ],
)
def test_annotate_docs_selects_second_act(nlp, first, probabilities, threshold, expected):
    doc = make_doc(nlp, "Sure, I'll send it")
    sentence = annotate_sentence(doc, first, probabilities, second_act_threshold=threshold)
    assert (sentence.fine_act, sentence.second_act) == (first, expected)


@pytest.mark.parametrize("second_act", [None, "request"])
def test_annotate_docs_keeps_provided_second_act(nlp, second_act):
    provided = {"start": 0, "end": 4, "fine_act": "thanks", "second_act": second_act}
    doc = make_doc(nlp, [{"text": "Sure", "sentences": [provided]}], keep_acts=True)
    assert annotate_sentence(doc, "agree", {"commitment": 1.0}).second_act == second_act


@pytest.mark.parametrize(
    ("second_act", "is_marked", "expected"),
    [
        (None, False, [[], [], []]),
        (None, True, [[None], [None], []]),
        ("commitment", False, [["commitment"], [None], []]),
        ("unknown", False, [[], [None], []]),
    ],
)
def test_second_act_targets_are_zero_where_unknown(nlp, second_act, is_marked, expected):
    sentences = [
        {"start": 0, "end": 5, "fine_act": "agree", "second_act": second_act},
        {"start": 6, "end": 10, "fine_act": "agree"},
    ]
    record = {"messages": [{"text": "Sure. Yes. Bye.", "sentences": sentences}]}
    example = make_example(nlp, Conversation.from_dict(record))
    example.reference.user_data[ITEMS_KEY] = is_marked
    targets = make_second_act_targets(example, segment_example(example), TAGSET)
    assert [[[*NAMES, None][i] for i in row.nonzero()[0]] for row in targets] == expected
