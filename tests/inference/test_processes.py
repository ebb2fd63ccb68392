"""Tests that need a new interpreter process."""

import subprocess
import sys

import pytest
from spacy.tokens import DocBin

from spacy_speechact import make_doc


def run_script(script, directory):
    path = directory / "script.py"
    path.write_text(script)
    result = subprocess.run(
        [sys.executable, path], cwd=directory, capture_output=True, text=True, timeout=200
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_pipe_output_is_independent_of_n_process(method, sample_messages, tmp_path):
    script = f"""
import multiprocessing, spacy, torch
from spacy_speechact import make_doc

def summarise_spans(docs):
    return [
        (s.label_, s._.fine_act, s._.message.author, round(s._.act_scores["Polite"], 2))
        for doc in docs for s in doc.spans["speech_acts"]
    ]

if __name__ == "__main__":
    multiprocessing.set_start_method({method!r})
    torch.set_num_threads(2)
    nlp = spacy.blank("en")
    nlp.add_pipe("speech_act")
    docs = lambda: (make_doc(nlp, {sample_messages!r} * 20) for _ in range(6))
    one = summarise_spans(nlp.pipe(docs()))
    assert summarise_spans(nlp.pipe(docs(), n_process=2, batch_size=2)) == one
    print(one[0][2])
"""
    assert run_script(script, tmp_path) == "ann\n"


def test_saved_files_and_entry_points_load_without_explicit_import(nlp, sample_messages, tmp_path):
    nlp.to_disk(tmp_path / "model")
    DocBin(docs=[nlp(make_doc(nlp, sample_messages))]).to_disk(tmp_path / "docs.spacy")
    script = """
import spacy, importlib.metadata, catalogue
nlp = spacy.load("model")
doc = nlp("Where is it?")
print(doc.spans["speech_acts"][0].label_)
doc = next(spacy.tokens.DocBin().from_disk("docs.spacy").get_docs(nlp.vocab))
span = doc.spans["speech_acts"][0]
print(span._.fine_act, span._.message.author)
for point in importlib.metadata.distribution("spacy_speechact").entry_points:
    loaded = point.load()
    if point.group.startswith(("spacy_", "thinc_")) and point.group != "spacy_factories":
        assert catalogue.REGISTRY[(*point.group.split("_"), point.name)] is loaded, point
registered = {key[-1] for key in catalogue.REGISTRY if key[-1].startswith("spacy_speechact.")}
missing = registered - importlib.metadata.distribution("spacy_speechact").entry_points.names
assert not missing, missing
"""
    assert run_script(script, tmp_path) == "Question\ngreeting ann\n"


def test_cli_and_factories_import_no_optional_modules(tmp_path):
    script = """
import sys, importlib.metadata
import spacy_speechact.cli
assert not {"spacy", "torch", "numpy"} & set(sys.modules)
import spacy
before = set(sys.modules)
for point in importlib.metadata.distribution("spacy_speechact").entry_points:
    if point.group == "spacy_factories":
        point.load()
optional = {"transformers", "numba", "sklearn", "pyarrow", "pyspark", "selectolax", "scipy"}
print(sorted(optional & (set(sys.modules) - before)))
"""
    assert run_script(script, tmp_path) == "[]\n"
