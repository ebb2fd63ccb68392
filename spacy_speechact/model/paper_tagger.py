"""The models of the paper's Table 5, as settings of the one architecture."""

from typing import Literal, NamedTuple

from spacy.util import registry
from thinc.api import Model

from ..errors import ModelError
from .tagger import build_tagger
from .word_encoder import build_word_encoder


class PaperArchitecture(NamedTuple):
    cell: Literal["lstm", "gru"] = "lstm"
    depth: int = 1
    hierarchical: bool = False
    output: Literal["crf", "softmax"] = "softmax"
    pooling: Literal["max", "last"] = "last"
    turn_cues: bool = False


MODELS = {
    "b-gru": PaperArchitecture(cell="gru"),
    "b-lstm": PaperArchitecture(),
    "s-lstm": PaperArchitecture(depth=2),
    "h-lstm": PaperArchitecture(hierarchical=True),
    "h-lstm-crf": PaperArchitecture(hierarchical=True, output="crf"),
    # Not in the paper: it adds speaker changes and turn boundaries as features.
    "h-lstm-crf+": PaperArchitecture(
        hierarchical=True, output="crf", pooling="max", turn_cues=True
    ),
}


@registry.architectures("spacy_speechact.PaperTagger.v1")
def build_paper_tagger(
    name: str,
    vectors: Literal["none", "frozen", "tuned"] = "tuned",
    hidden_width: int = 64,
) -> Model:
    """Whole words only, and Viterbi decoding. The paper does not state its `hidden_width`."""
    if name not in MODELS:
        raise ModelError(f"The paper has no model {name!r}. Choose from {', '.join(MODELS)}.")
    architecture = MODELS[name]
    encoder = build_word_encoder(
        width=300,
        hidden_width=hidden_width,
        depth=architecture.depth,
        cell=architecture.cell,
        pooling=architecture.pooling,
        vectors=vectors,
        affix_rows=0,
        min_threads=1,
        bfloat16=True,
    )
    return build_tagger(
        encoder,
        hidden_width=hidden_width * architecture.hierarchical,
        output=architecture.output,
        decoding="viterbi",
        message_position=architecture.turn_cues,
        speaker_change=architecture.turn_cues,
    )
