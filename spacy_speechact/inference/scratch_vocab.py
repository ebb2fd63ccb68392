"""A private vocabulary for Docs that never reach the caller.

A vocabulary grows with every new word. `nlp.memory_zone` would bound it, but closing a zone frees
lexemes that other threads, or a zone of the caller's, still use. This one is replaced when full,
and each Doc keeps its own alive.
"""

from threading import Lock
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.vocab import Vocab

from ..doc.tokenization import bound_tokenizer_cost, unwrap_rule

_MAX_LEXEMES = 100_000
_RULE_NAMES = ("prefix_search", "suffix_search", "infix_finditer", "token_match", "url_match")
_SUPPORTED_FACTORIES = {"speech_act", "speech_act_transformer", "answer_linker", "sentencizer"}


class Scratch(NamedTuple):
    """`author_text_only`: no component reads the tokens of quotations, code or signatures."""

    tokenizer: Any
    author_text_only: bool


_cache: WeakKeyDictionary[Language, tuple[Any, Scratch]] = WeakKeyDictionary()
_lock = Lock()


def get_scratch(nlp: Language) -> Scratch | None:
    """Return a copy of the tokenizer with a private vocabulary, or None if `nlp` needs its own.

    A component that declares `lexeme_attributes` reads only those, and only within sentences.
    Other components may depend on the labels, morphology or vectors in `nlp.vocab`.
    """
    source: Any = nlp.tokenizer
    factories = {nlp.get_pipe_meta(name).factory for name in nlp.pipe_names}
    if type(source) is not Tokenizer or nlp.vocab.vectors.size or factories - _SUPPORTED_FACTORIES:
        return None
    declared: Any = [getattr(pipe, "lexeme_attributes", None) for _, pipe in nlp.pipeline]
    getters = dict(nlp.vocab.lex_attr_getters)  # type: ignore[attr-defined]
    if author_text_only := None not in declared:
        getters = {key: getters[key] for keys in declared for key in keys if key in getters}
    rules = {name: getattr(source, name) for name in (*_RULE_NAMES, "faster_heuristics")}
    settings = getters, rules, dict(source.rules), author_text_only
    with _lock:
        cached_settings, scratch = _cache.get(nlp, (None, None))
        if (
            not scratch
            or cached_settings != settings
            or len(scratch.tokenizer.vocab) > _MAX_LEXEMES
        ):
            vocab = Vocab(lex_attr_getters=getters)
            # The wrappers record which chunks a tokenizer has cached, so they are not shared.
            unwrapped = {name: unwrap_rule(rule) for name, rule in rules.items()}
            tokenizer: Any = Tokenizer(vocab, **unwrapped)
            bound_tokenizer_cost(tokenizer)
            tokenizer.rules = source.rules
            _cache[nlp] = settings, (scratch := Scratch(tokenizer, author_text_only))
    return scratch
