"""A trained pipeline -> a wheel, through `spacy package`."""

import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from importlib.metadata import version as installed_version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import spacy
import srsly
from spacy.cli.package import package
from spacy.language import Language
from spacy.util import get_minor_version_range

from ..errors import InputError, SpeechActError
from ..evaluation.pipeline_scores import evaluate_pipeline
from ..inference.loading import load_pipeline
from ..io.output_files import create_file_atomically
from ..pipeline.base import find_taggers
from ..readers import read
from .licences import Source, combine_licences
from .model_card import format_licence, format_model_card

PLUGIN = "spacy_speechact"


def build_wheel(
    model: Path, output: Path, *, name: str, version: str, sources: Sequence[Source], test: Path
) -> Path:
    """Score the pipeline on `test`, and write its wheel in the directory `output`."""
    if not re.fullmatch(r"[a-z0-9]+(_[a-z0-9]+)*", name):
        raise SpeechActError(f"`name` must be lower-case letters, digits and _, got {name!r}")
    if not re.fullmatch(r"\d+(\.\d+)*", version):
        raise SpeechActError(f"`version` must be like 1.0.0, got {version!r}")
    scores = evaluate_pipeline(load_pipeline(model), read(test))
    if not scores["sentences"]:
        raise InputError("found no labelled sentences to score the model on", str(test))
    # Loaded again, without the components that `load_pipeline` adds.
    nlp = spacy.load(model)
    if not find_taggers(nlp):
        raise InputError("this pipeline has no speech_act component", str(model))
    name = name.removeprefix(f"{nlp.lang}_")
    nlp.meta.update(_build_meta(nlp, scores, sources), name=name, version=version)
    card = format_model_card(
        f"{nlp.lang}_{name}",
        labels=[label for labels in nlp.pipe_labels.values() for label in labels],
        seed=nlp.config.interpolate()["training"]["seed"],
        test="/".join(test.parts[-3:]),
        scores=scores,
        sources=sources,
    )
    with TemporaryDirectory() as temporary:
        saved, built = Path(temporary, "pipeline"), Path(temporary, "package")
        _save_pipeline(nlp, saved)
        (saved / "README.md").write_text(card, "utf-8")
        (saved / "LICENSE").write_text(format_licence(sources), "utf-8")
        built.mkdir()
        package(saved, built, create_sdist=False)
        wheel = _run_build(next(built.iterdir()))
        with create_file_atomically(output / wheel.name) as path:
            shutil.copyfile(wheel, path)
    return output / wheel.name


def _build_meta(nlp: Language, scores: dict[str, Any], sources: Sequence[Source]) -> dict[str, Any]:
    extra = "[transformers]" if "TransformerEncoder" in nlp.config.to_str() else ""
    return {
        "description": "Speech acts in conversations",
        "license": combine_licences(sources),
        "sources": [{"name": source.name, "license": source.licence} for source in sources],
        "requirements": [PLUGIN + extra + str(get_minor_version_range(installed_version(PLUGIN)))],
        # `spacy train` left the dev scores here.
        "performance": {
            "speech_act_macro_f": scores["macro_f1"],
            "speech_act_accuracy": scores["accuracy"],
            "speech_act_per_type": scores["per_act"],
        },
    }


def _save_pipeline(nlp: Language, directory: Path) -> None:
    """Save without the trainer's file names, and without the strings that spaCy collected.

    Those are every token of the corpora, addresses and phone numbers included. They stay only
    for third-party components, which may keep their labels among them.
    """
    nlp.config["paths"] = dict.fromkeys(nlp.config["paths"])
    nlp.to_disk(directory)
    if set(nlp.pipe_factories.values()) <= {"speech_act", "speech_act_kernel", "answer_linker"}:
        strings = nlp.vocab.strings
        words = sorted(strings[key] for key in nlp.vocab.vectors.key2row if key in strings)
        srsly.write_json(directory / "vocab" / "strings.json", words)


def _run_build(directory: Path) -> Path:
    """Build without isolation: spaCy's isolated build needs the network."""
    command = [sys.executable, "-m", "build", "--wheel", "--no-isolation"]
    result = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)
    if result.returncode:
        reason = (result.stdout + result.stderr).strip().splitlines()[-1]
        raise SpeechActError(f"cannot build the wheel: {reason}")
    return next((directory / "dist").glob("*.whl"))
