"""Adapting a trained tagger to a user's labelled conversations."""

import logging
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, product
from typing import Any, NamedTuple

import torch
from spacy.language import Language
from thinc.api import fix_random_seed
from torch import Tensor

from ..data.conversation import Conversation, Sentence
from ..errors import ModelError
from ..metrics import Scores
from ..pipeline.base import get_tagger
from ..pipeline.speech_act import SpeechActTagger
from ..tagset import TagSet
from .fine_tuning import fine_tune_tagger
from .folds import Folds, assign_folds
from .label_selection import count_reviews, select_labels
from .output_fitting import (
    CachedSentences,
    OutputFitter,
    OutputUpdate,
    build_act_membership,
    build_directions,
    compute_log_losses,
    compute_rare_act_shift,
    fit_calibration_factor,
    match_overconfidence,
)
from .output_layer import apply_update, cache_sentences, replace_labels

# Chosen on LEDA's training conversations. A new label's weights start from zero.
_PENALTIES = (1.0, 3.0, 10.0)
_NEW_LABEL_PENALTIES = (0.03, 0.1, 0.3, 1.0, 3.0)
_RARE_ACT_POWER = 0.4
_MIN_FINE_TUNING_SENTENCES = 500
# Labels that are nearly all errors of the model make any change look good in cross-validation.
_MIN_CONFIRMED_FRACTION = 0.2
_ERRORS_ONLY_PENALTY = 2.0
_ERRORS_ONLY_ANCHOR_WEIGHT = 0.3

_logger = logging.getLogger("spacy_speechact")


@dataclass(frozen=True)
class AdaptationResult:
    """Scores on held-out sentences. Unless `is_improved`, the tagger is unchanged."""

    before: dict[str, Any]
    after: dict[str, Any]
    is_fine_tuned: bool = False

    @property
    def is_improved(self) -> bool:
        return _compute_gain(self.before, self.after) >= 0


class _OutputFit(NamedTuple):
    """logits: `(labelled sentences, labels)`, each from a fit that excluded its fold."""

    fitter: OutputFitter
    penalty: float
    update: OutputUpdate
    logits: Tensor


def adapt_pipeline(
    nlp: Language,
    labelled: Sequence[Conversation],
    *,
    unlabelled: Sequence[Conversation] = (),
    source: Sequence[Conversation] = (),
    seed: int = 0,
    on_step: Callable[[int, int], None] = lambda step, step_count: None,
) -> AdaptationResult:
    """Adapt the tagger of `nlp` in place, unless that lowers its held-out score.

    The output layer is refitted first. With new labels, many labels, `unlabelled` or `source`,
    all the layers are fine-tuned too, which is kept if it does better on the first fold.
    No word is added to the model's vocabulary.
    """
    fix_random_seed(seed)
    tagger = get_tagger(nlp)
    if not isinstance(tagger, SpeechActTagger) or tagger.predicts_items:
        factory = nlp.get_pipe_meta(tagger.name).factory
        raise ModelError(f"adapt needs a speech_act component, got {factory!r}: use spacy train")
    folds, reviews = assign_folds(labelled, seed), count_reviews(labelled)
    label_count = sum(bool(s.label) for c in labelled for m in c.messages for s in m.sentences)
    is_errors_only = reviews["changed"] > (1 - _MIN_CONFIRMED_FRACTION) * label_count
    old_weights, old_tagset = tagger.model.to_bytes(), tagger.tagset
    tagset = select_labels(old_tagset, labelled)
    sentences = old_sentences = cache_sentences(nlp, tagger, folds)
    if tagset != old_tagset:
        replace_labels(nlp, tagger, tagset)
        sentences = cache_sentences(nlp, tagger, folds)
    old_labelled = old_sentences.select(sentences.is_labelled)
    before = _score_logits(old_labelled.log_probabilities, old_labelled, old_tagset)
    if is_errors_only:
        _logger.warning(
            "Few rows are confirmed, so the scores are on the model's errors and overstate the "
            "gain, the model is changed only slightly, and --unlabelled and --source are unused. "
            'Put x in the column "checked" of each row that was right.'
        )
        fit = _fit_to_errors(sentences, tagset, old_tagset)
    else:
        fit = _fit_output_layer(sentences, tagset, old_tagset, before)
    labelled_sentences = sentences.select(sentences.is_labelled)
    result = AdaptationResult(before, _score_logits(fit.logits, labelled_sentences, tagset))
    has_much_data = unlabelled or source or label_count >= _MIN_FINE_TUNING_SENTENCES
    if (has_much_data or tagset != old_tagset) and not is_errors_only:
        start_weights = tagger.model.to_bytes()
        apply_update(tagger, fit.fitter.fit(sentences.select(sentences.folds > 0), fit.penalty))
        training = list(chain.from_iterable(folds[1:]))
        fine_tune_tagger(nlp, tagger, training, unlabelled, source, on_step=on_step)
        if after := _validate_fine_tuning(nlp, tagger, folds, fit, labelled_sentences):
            held_out = old_labelled.select(old_labelled.folds == 0)
            before = _score_logits(held_out.log_probabilities, held_out, old_tagset)
            if (fine_tuned_result := AdaptationResult(before, after, True)).is_improved:
                return fine_tuned_result
        tagger.model.from_bytes(start_weights)
    if result.is_improved:
        apply_update(tagger, fit.update)
    else:
        tagger.model.from_bytes(old_weights)
    return result


def _fit_output_layer(
    sentences: CachedSentences, tagset: TagSet, old_tagset: TagSet, before: dict[str, Any]
) -> _OutputFit:
    """Return the calibrated fit with the lowest held-out log loss that does not score worse."""
    labelled = sentences.select(sentences.is_labelled)
    fitter = OutputFitter(build_directions(tagset.labels, old_tagset.labels, labelled.gold))
    penalties = _PENALTIES if tagset == old_tagset else _NEW_LABEL_PENALTIES
    held_out = {penalty: fitter.cross_validate(labelled, penalty) for penalty in penalties}
    ranked = sorted(penalties, key=lambda p: _compute_log_loss(held_out[p], labelled))
    rare_act_shift = compute_rare_act_shift(tagset.labels, labelled.allowed, _RARE_ACT_POWER)
    # Labels that were copied from the model would otherwise make it overconfident.
    max_factor = 1.0 if tagset == old_tagset else 2.0
    for penalty, shift in product(ranked, (rare_act_shift, 0 * rare_act_shift)):
        factor = fit_calibration_factor(held_out[penalty] + shift, labelled.allowed, max_factor)
        logits = factor * (held_out[penalty] + shift)
        if _compute_gain(before, _score_logits(logits, labelled, tagset)) >= 0:
            break
    update = fitter.fit(labelled, penalty).calibrate(shift, factor)
    return _OutputFit(fitter, penalty, update, logits)


def _fit_to_errors(sentences: CachedSentences, tagset: TagSet, old_tagset: TagSet) -> _OutputFit:
    """Fit with fixed settings, holding the predictions on unlabelled sentences in place."""
    directions = build_directions(tagset.labels, old_tagset.labels, sentences.gold)
    is_old_label = torch.tensor([label in old_tagset.labels for label in tagset.labels])
    fitter = OutputFitter(directions, _ERRORS_ONLY_ANCHOR_WEIGHT * is_old_label)
    logits = fitter.cross_validate(sentences, _ERRORS_ONLY_PENALTY)[sentences.is_labelled]
    update = fitter.fit(sentences, _ERRORS_ONLY_PENALTY)
    return _OutputFit(fitter, _ERRORS_ONLY_PENALTY, update, logits)


def _validate_fine_tuning(
    nlp: Language, tagger: SpeechActTagger, folds: Folds, fit: _OutputFit, labelled: CachedSentences
) -> dict[str, Any] | None:
    """Calibrate the fine-tuned `tagger`, and return its first fold's scores if they beat `fit`."""
    tagset = tagger.tagset
    held_out = cache_sentences(nlp, tagger, folds[:1])
    held_out = held_out.select(held_out.is_labelled)
    shift = compute_rare_act_shift(tagset.labels, labelled.allowed, _RARE_ACT_POWER)
    fit_logits = fit.logits[labelled.folds == 0]
    factor = match_overconfidence(
        held_out.log_probabilities + shift, fit_logits, held_out.allowed, tagset.labels
    )
    update = OutputUpdate(factor, torch.zeros_like(fit.update.weight), factor * shift)
    apply_update(tagger, update)
    logits = update.compute_logits(held_out)
    # On one fold, macro-F1 is too noisy to choose between two adapted models.
    has_lower_loss = _compute_log_loss(logits, held_out) < _compute_log_loss(fit_logits, held_out)
    return _score_logits(logits, held_out, tagset) if has_lower_loss else None


def _compute_log_loss(logits: Tensor, sentences: CachedSentences) -> float:
    return float(compute_log_losses(logits, sentences.allowed).sum())


def _score_logits(logits: Tensor, sentences: CachedSentences, tagset: TagSet) -> dict[str, Any]:
    """Score `(sentences, labels)` logits as the pipeline decodes them: the act, then its label."""
    probabilities, membership = logits.softmax(1), build_act_membership(tagset.labels)
    confidences, acts = (probabilities @ membership.T).max(1)
    indices = (probabilities * membership[acts]).argmax(1).tolist()
    scores = Scores()
    for gold, index, confidence in zip(sentences.gold, indices, confidences.tolist(), strict=True):
        act, fine_act = tagset.labels[index]
        expected = Sentence(0, 1, tagset.respell_act(gold.act), gold.fine_act)
        scores.add([expected], [Sentence(0, 1, act, fine_act, confidence)])
    return scores.summarise()


def _compute_gain(before: dict[str, Any], after: dict[str, Any]) -> float:
    """Return the mean change of macro-F1 over acts and, where both have it, over fine acts."""
    keys = [key for key in ("macro_f1", "fine_macro_f1") if None not in (before[key], after[key])]
    return statistics.fmean([after[key] - before[key] for key in keys] or [0.0])
