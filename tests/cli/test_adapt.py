import csv
import gzip
import json
from pathlib import Path

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

from spacy_speechact import Conversation, InputError, Message, Sentence, label_conversations, read
from spacy_speechact.inference.loading import load_pipeline
from spacy_speechact.io.escaping import escape_formula, unescape_formula
from spacy_speechact.io.output_files import write_jsonl
from spacy_speechact.pipeline.speech_act import SpeechActTagger
from spacy_speechact.pipeline.targets import get_domain, get_gold_labels, segment_example
from spacy_speechact.tagset import Label
from spacy_speechact.training import adaptation, fine_tuning
from spacy_speechact.training.adaptation import adapt_pipeline
from spacy_speechact.training.corpus import make_example
from spacy_speechact.training.label_selection import select_labels

FIXTURES = Path(__file__).parents[1] / "fixtures" / "tables"
EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def shorten_fine_tuning(monkeypatch):
    monkeypatch.setattr(fine_tuning, "_MIN_STEPS", 10)


def make_labelled(pairs):
    return [
        Conversation([Message(text, sentences=[Sentence(0, len(text), *label)])])
        for text, label in pairs
    ]


def predict_sentences(nlp, *texts):
    conversations = label_conversations(nlp, [Conversation([Message(text)]) for text in texts])
    return [conversation.messages[0].sentences[0] for conversation in conversations]


def read_all_bytes(directory):
    return b"".join(path.read_bytes() for path in directory.rglob("*") if path.is_file()).lower()


def test_adapt_learns_a_custom_tag_set_with_its_spelling(
    speechact, make_synthetic_conversations, tmp_path
):
    write_jsonl(make_synthetic_conversations(20), tmp_path / "a.jsonl")
    lines = (tmp_path / "a.jsonl").read_text().replace('"Complaint"', '"STATEMENT"')
    result = speechact("adapt", "-", "--from", "jsonl", "-o", tmp_path / "model", input=lines)
    assert result.exit_code == 0
    name, before, after = result.stdout.splitlines()[1].split()
    assert (name, after) == ("macro-F1", "100.0") and float(before) < 40
    doc = spacy.load(tmp_path / "model")("The soup is broken.")
    assert doc.spans["speech_acts"][0].label_ == "STATEMENT"


@pytest.mark.parametrize("has_source", [False, True])
def test_unlabelled_and_source_conversations_are_trained_on(
    speechact, make_synthetic_conversations, tmp_path, monkeypatch, has_source
):
    write_jsonl(make_synthetic_conversations(20), tmp_path / "a.jsonl")
    write_jsonl([Conversation([Message("Fetch the ladder.")])], tmp_path / "unlabelled.jsonl")
    write_jsonl(make_labelled([("Bring the kettle.", Label("Order"))]), tmp_path / "source.jsonl")
    examples, adversary_weights, update = {}, set(), SpeechActTagger.update

    def record_update(tagger, batch, **options):
        for example in batch:
            labels = get_gold_labels(segment_example(example))
            examples[example.text.strip()] = get_domain(example), labels
        adversary_weights.add(tagger.adversary_weight)
        return update(tagger, batch, **options)

    monkeypatch.setattr(SpeechActTagger, "update", record_update)
    options = ["--unlabelled", tmp_path / "unlabelled.jsonl"]
    options += ["--source", tmp_path / "source.jsonl"] * has_source
    assert speechact("adapt", tmp_path / "a.jsonl", "-o", tmp_path / "m", *options).exit_code == 0
    assert examples["Fetch the ladder."] == (1, [] if has_source else [Label("Order")])
    assert examples.get("Bring the kettle.") == ((0, [Label("Order")]) if has_source else None)
    assert any(adversary_weights) == has_source


@pytest.mark.parametrize("has_custom_start", [False, True])
def test_saved_pipeline_has_no_word_of_the_input(
    speechact, make_synthetic_conversations, tmp_path, has_custom_start
):
    options = ["--unlabelled", FIXTURES / "model_leak.csv"]
    if has_custom_start:
        encoder = {"@architectures": "spacy_speechact.WordEncoder.v1", "min_threads": 1}
        model = {"@architectures": "spacy_speechact.Tagger.v1", "encoder": encoder}
        (start := spacy.blank("en")).add_pipe("speech_act", config={"model": model})
        start.initialize(lambda: [make_example(start, c) for c in make_synthetic_conversations(5)])
        start.to_disk(tmp_path / "start")
        options += ["--model", tmp_path / "start"]
    result = speechact("adapt", FIXTURES / "model_leak.csv", "-o", tmp_path / "model", *options)
    assert "the labels Medical, Other, Secret" in result.stderr
    stored = read_all_bytes(tmp_path / "model")
    assert [
        w for w in (b"kowalczykowa", b"leukaemia", b"zebrafrost", b"tr0ub") if w in stored
    ] == []


def test_adapt_follows_a_changed_definition_and_keeps_other_labels():
    nlp = load_pipeline()
    names = [
        "login",
        "export",
        "search",
        "upload",
        "build",
        "report",
        "import",
        "backup",
        "cache",
        "sync",
    ]
    pairs = [(f"The {name} page is down.", Label("Suggestion", "request")) for name in names] * 2
    pairs += [(f"I wrote the {name} code.", Label("Statement", "statement")) for name in names]
    texts = "The billing page is down.", "Which version do you run?", "Thanks, that worked."
    before = predict_sentences(nlp, *texts)
    result = adapt_pipeline(nlp, make_labelled(pairs))
    after = predict_sentences(nlp, *texts)
    assert result.is_improved and not result.is_fine_tuned
    assert (before[0].fine_act, after[0].fine_act) == ("statement", "request")
    assert [(s.label, s.second_act) for s in after[1:]] == [
        (s.label, s.second_act) for s in before[1:]
    ]
    assert after[2].second_act == "agree"


@pytest.fixture
def harmful_adaptation(monkeypatch):
    """Make every held-out prediction the least likely label."""
    cross_validate = adaptation.OutputFitter.cross_validate
    monkeypatch.setattr(adaptation.OutputFitter, "cross_validate", lambda *a: -cross_validate(*a))
    pairs = [("Where is it?", Label("Question")), ("Thanks!", Label("Polite"))]
    return make_labelled(pairs * 10)


def test_worse_model_is_discarded(harmful_adaptation):
    nlp = load_pipeline()
    weights = nlp.get_pipe("speech_act").model.to_bytes()
    result = adapt_pipeline(nlp, harmful_adaptation)
    assert result.after["macro_f1"] < result.before["macro_f1"] and not result.is_improved
    assert nlp.get_pipe("speech_act").model.to_bytes() == weights


def test_worse_model_leaves_the_earlier_output(speechact, harmful_adaptation, tmp_path):
    write_jsonl(harmful_adaptation, tmp_path / "a.jsonl")
    arguments = "adapt", tmp_path / "a.jsonl", "-o", tmp_path / "model"
    assert "is a copy of the bundled model" in speechact(*arguments).stderr
    (tmp_path / "model" / "meta.json").write_text("earlier")
    assert "is left as it was" in speechact(*arguments).stderr
    assert (tmp_path / "model" / "meta.json").read_text() == "earlier"


def test_output_directory_with_other_files_is_refused(speechact, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert speechact("adapt", "-", "-o", tmp_path).exit_code == 2


def edit_sheet(source, target, edit_row):
    with source.open(encoding="utf-8-sig", newline="") as file:
        rows = [row | edit_row(index, row) for index, row in enumerate(csv.DictReader(file))]
    with gzip.open(target, "wt", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=";").writerows([rows[0], *(row.values() for row in rows)])
    return target


def test_unchecked_sheet_is_refused_until_rows_are_confirmed(speechact, tmp_path):
    sheet = FIXTURES / "corrections-version-1.csv"
    result = speechact("adapt", sheet, "-o", tmp_path / "model")
    assert result.exit_code == 1 and 'put x in its column "checked"' in result.stderr
    sheet = edit_sheet(sheet, tmp_path / "a.csv.gz", lambda i, _: {"checked": "x" * (i < 25)})
    result = speechact("adapt", sheet, "-o", tmp_path / "model")
    assert result.exit_code == 0
    assert "changed: 0. Confirmed: 25. Neither, and so unused: 5." in result.stderr


def test_sheet_of_only_changed_rows_keeps_the_other_labels(speechact, tmp_path, caplog):
    speechact("label", EXAMPLES, "--least-sure", 60, "-o", tmp_path / "a.csv")
    sheet = edit_sheet(
        tmp_path / "a.csv", tmp_path / "a.csv.gz", lambda i, _: {"act": "Odd"} if i < 20 else {}
    )
    nlp = load_pipeline()
    adapt_pipeline(nlp, list(read(sheet)))
    assert "Few rows are confirmed" in caplog.text
    assert "Odd" in nlp.get_pipe("speech_act").labels
    sentences = predict_sentences(nlp, "Where is it?", "Thanks!", "Please send the log.")
    assert [sentence.fine_act for sentence in sentences] == ["question", "thanks", "request"]


def test_least_sure_writes_distinct_unchecked_rows(speechact, sample_messages, tmp_path):
    (tmp_path / "a.jsonl").write_text(json.dumps({"messages": sample_messages * 2}))
    speechact("label", tmp_path / "a.jsonl", "--least-sure", 4, "-o", tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len({row["text"] for row in rows}) == 4
    assert [row["checked"] for row in rows] == [""] * 4
    assert [c.count_labelled() for c in read(tmp_path / "a.csv")] == [0] * 4


@pytest.mark.parametrize(
    ("labels", "hint"),
    [
        ([Label("Questoin")] * 5, 'did you mean "Question"'),
        ([Label("Suggestion", "reqest")], 'did you mean "request"'),
        ([Label("Complaint")], "3 sentences or more"),
    ],
)
def test_select_labels_refuses_a_typing_error(nlp, labels, hint):
    labels = [Label("Statement", "statement")] * 20 + labels
    with pytest.raises(InputError, match=hint):
        select_labels(nlp.get_pipe("speech_act").tagset, make_labelled(("Hi", x) for x in labels))


def test_select_labels_extends_the_tag_set_only_for_corrected_output(nlp):
    tagset, new = nlp.get_pipe("speech_act").tagset, [("Hi", Label("Complaint"))] * 3
    corrected = make_labelled([("Hi", Label("Question", "question"))] * 9 + new)
    assert set(select_labels(tagset, corrected).labels) == {*tagset.labels, Label("Complaint")}
    custom = make_labelled([("Hi", Label("Question"))] * 9 + new)
    assert select_labels(tagset, custom).acts == ("Question", "Complaint")


@given(st.text("=+-@ a", max_size=4))
def test_unescape_formula_inverts_escape_formula(text):
    assert unescape_formula(escape_formula(text)) == text
