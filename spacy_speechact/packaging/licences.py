"""What a model can learn from, and the terms that each source passes on to it."""

from collections.abc import Iterable
from typing import NamedTuple

from ..errors import SpeechActError

RESEARCH_ONLY = "LicenseRef-Non-Commercial-Research-Only"


class Source(NamedTuple):
    """`licence` is an SPDX identifier. `terms` says in words where it comes from."""

    name: str
    licence: str
    terms: str = ""


SOURCES = {
    "mrda": Source(
        "MRDA meetings, labelled by Shriberg et al. (2004)",
        "GPL-3.0-only",
        "the licence of the repository NathanDuran/MRDA-Corpus",
    ),
    "swda": Source(
        "Switchboard, labelled by Jurafsky et al. (1997)", RESEARCH_ONLY, "non-commercial use"
    ),
    "leda": Source(
        "LEDA email, labelled by Karan et al. (2023)",
        "GPL-3.0-only",
        "the licence of the repository sodestream/acl2023-email-da-dataset",
    ),
    "ilisten": Source("iLISTEN, labelled by Basile and Novielli (2018)", "CC-BY-NC-SA-3.0-IT"),
    "bc3-acts": Source("BC3 email (Ulrich et al. 2008), model-labelled", "CC-BY-SA-3.0"),
    "qatarliving": Source("QatarLiving forum, model-labelled", RESEARCH_ONLY, "research use"),
    "conversational-glove": Source(
        "Conversational GloVe",
        RESEARCH_ONLY,
        "trained on text that includes QatarLiving, Switchboard, MRDA and Enron email",
    ),
    "threads": Source(
        "The bundled model's threads, model-labelled",
        "CC-BY-SA-4.0",
        "chat, email, forums, issues, meetings and model-written text, of which most state no "
        "licence; spacy_speechact/pretrained/README.md lists each source",
    ),
    "bundled": Source("The weights of spacy_speechact's bundled model", "CC-BY-SA-4.0"),
    "minilm": Source("The all-MiniLM encoders of sentence-transformers", "Apache-2.0"),
    "roberta": Source("RoBERTa (Liu et al. 2019)", "MIT"),
}


def find_source(text: str) -> Source:
    """Return a known source, or the user's own from `NAME=LICENCE`."""
    name, _, licence = (part.strip() for part in text.partition("="))
    if name and licence:
        return Source(name, licence)
    if name.lower() not in SOURCES:
        raise SpeechActError(
            f"unknown source {text!r}: choose from {', '.join(SOURCES)}, "
            "or write your own like --source 'Our forum=CC-BY-4.0'"
        )
    return SOURCES[name.lower()]


def combine_licences(sources: Iterable[Source]) -> str:
    """Every source's terms hold at once, so none is dropped in favour of another."""
    return " AND ".join(sorted({source.licence for source in sources}))
