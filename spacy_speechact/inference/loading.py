"""The pipeline behind `--model`."""

from collections.abc import Sequence
from pathlib import Path

import spacy
from spacy.language import Language

from ..data.links import ANSWERABLE_ACTS, get_canonical_fine_act
from ..doc.tokenization import bound_tokenizer_cost
from ..errors import ModelError, SpeechActError
from ..pipeline.base import find_taggers
from ..tagset import Label

_LINKER = "answer_linker"


def load_pipeline(model: str | Path | None = None, *, needs: Sequence[str] = ()) -> Language:
    """Load an installed or saved pipeline, or by default the bundled model.

    An English pipeline that labels no speech acts, such as en_core_web_sm, gets the bundled
    model added after its own components. One that finds questions or requests gets the bundled
    answer linker. With `needs`, the pipeline must find at least one of those fine acts.
    """
    try:
        nlp = spacy.blank("en") if model is None else spacy.load(model)
    except SpeechActError:
        raise
    except Exception as error:  # A corrupt directory can fail in any of the libraries below.
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ModelError(f"cannot load the model {model}: {reason}") from error
    if not find_taggers(nlp):
        nlp.add_pipe("speech_act")
    bound_tokenizer_cost(nlp.tokenizer)
    if needs:
        require_acts(nlp, needs)
    if nlp.lang == "en" and has_question_labels(nlp) and not has_linker(nlp):
        nlp.add_pipe(_LINKER)
    return nlp


def has_question_labels(nlp: Language) -> bool:
    return _has_any_act(nlp, ANSWERABLE_ACTS)


def has_linker(nlp: Language) -> bool:
    """Return whether a component sets the item marks."""
    factories = (nlp.get_pipe_meta(name).factory for name in nlp.pipe_names)
    return _LINKER in factories or any(tagger.predicts_items for tagger in find_taggers(nlp))


def require_acts(nlp: Language, fine_acts: Sequence[str]) -> None:
    if not _has_any_act(nlp, fine_acts):
        names = ", ".join(str(label.fine_act or label.act) for label in _get_labels(nlp))
        raise ModelError(
            f"this needs a model with the label {' or '.join(map(repr, fine_acts))}, and this "
            f"model's labels are: {names or 'none'}. Use the bundled model, or one adapted from it."
        )


def _has_any_act(nlp: Language, fine_acts: Sequence[str]) -> bool:
    return any(get_canonical_fine_act(*label) in fine_acts for label in _get_labels(nlp))


def _get_labels(nlp: Language) -> list[Label]:
    return [label for tagger in find_taggers(nlp) for label in tagger.tagset.labels]
