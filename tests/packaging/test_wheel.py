import json
import zipfile
from pathlib import Path

import pytest
import spacy

from spacy_speechact.errors import SpeechActError
from spacy_speechact.packaging.licences import combine_licences, find_source
from spacy_speechact.packaging.wheel import build_wheel

TEST = Path(__file__).parents[1] / "fixtures/corpora/threads/email-bc3/test.jsonl"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    nlp = spacy.blank("en")
    nlp.add_pipe("speech_act")
    nlp("Write to ann@example.org.")
    nlp.config["paths"]["train"] = "/home/ann/private.jsonl"
    nlp.meta["performance"] = {"speech_act_macro_f": 2.0}
    directory = tmp_path_factory.mktemp("model")
    nlp.to_disk(directory)
    return directory


def build_test_wheel(model, output, **options):
    sources = [find_source("bundled"), find_source("Our forum = CC-BY-4.0")]
    defaults = {"name": "en_ours", "version": "1.2.0", "sources": sources, "test": TEST}
    return build_wheel(model, output, **defaults | options)


def test_wheel_has_card_and_licence_and_no_private_strings(model, tmp_path):
    wheel = build_test_wheel(model, tmp_path)
    assert wheel == tmp_path / "en_ours-1.2.0-py3-none-any.whl"
    with zipfile.ZipFile(wheel) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    metadata = files["en_ours-1.2.0.dist-info/METADATA"].decode()
    assert "License: CC-BY-4.0 AND CC-BY-SA-4.0" in metadata
    assert "Requires-Dist: spacy_speechact" in metadata
    score = json.loads(files["en_ours/meta.json"])["performance"]["speech_act_macro_f"]
    assert score <= 1
    assert f"{100 * score:.1f}" in metadata
    assert b"- Our forum: CC-BY-4.0" in files["en_ours/en_ours-1.2.0/LICENSE"]
    assert not any(b"ann@example" in data or b"/home/ann" in data for data in files.values())


@pytest.mark.parametrize(
    ("options", "message"), [({"name": "../x"}, "lower-case"), ({"version": "one"}, "1.0.0")]
)
def test_build_wheel_rejects_invalid_name_and_version(model, tmp_path, options, message):
    with pytest.raises(SpeechActError, match=message):
        build_test_wheel(model, tmp_path, **options)


def test_build_wheel_rejects_unlabelled_test_set(model, tmp_path):
    (tmp_path / "raw.jsonl").write_text('{"messages": [{"text": "Hello."}]}\n')
    with pytest.raises(SpeechActError, match=r"raw\.jsonl: found no labelled"):
        build_test_wheel(model, tmp_path, test=tmp_path / "raw.jsonl")


def test_combine_licences_keeps_every_licence():
    sources = map(find_source, ["MRDA", "leda", "conversational-glove"])
    assert combine_licences(sources) == "GPL-3.0-only AND LicenseRef-Non-Commercial-Research-Only"
    with pytest.raises(SpeechActError, match="unknown source 'ours'"):
        find_source("ours")
