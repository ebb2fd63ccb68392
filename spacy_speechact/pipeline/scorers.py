"""The scores that `spacy train` and `nlp.evaluate` report."""

from collections.abc import Callable, Iterable
from statistics import fmean
from typing import Any

from spacy.training import Example
from spacy.util import registry

from ..doc import ACTS_KEY, get_sentences
from ..metrics import Scores
from ..tagset import TagSet
from .targets import get_gold_sentences

SCORE_WEIGHTS = {
    "speech_act_macro_f": 1.0,
    "speech_act_accuracy": 0.0,
    "speech_act_fine_macro_f": 0.0,
    "speech_act_per_type": None,
}


def score_speech_acts(
    examples: Iterable[Example],
    *,
    spans_key: str = ACTS_KEY,
    tagset: TagSet | None = None,
    **_: Any,
) -> dict[str, Any]:
    """The `spans_*` scores, which `spacy evaluate` prints, are macro averages over the acts."""
    scores = Scores()
    for example in examples:
        gold = get_gold_sentences(example, spans_key)
        for sentence in gold:
            sentence.act = tagset.respell_act(sentence.act) if tagset else sentence.act
        scores.add(gold, get_sentences(example.predicted, spans_key))
    summary = scores.summarise()
    rows = summary["per_act"].values()
    return {
        **{
            f"spans_{spans_key}_{key}": fmean(r[key] for r in rows) if rows else None
            for key in "prf"
        },
        f"spans_{spans_key}_per_type": summary["per_act"],
        "speech_act_macro_f": summary["macro_f1"],
        "speech_act_accuracy": summary["accuracy"],
        "speech_act_fine_macro_f": summary["fine_macro_f1"] or 0.0,
        "speech_act_per_type": summary["per_act"],
    }


@registry.scorers("spacy_speechact.scorer.v1")
def make_scorer() -> Callable[..., dict[str, Any]]:
    return score_speech_acts
