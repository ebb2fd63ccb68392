"""A dependency parse -> the trees that the kernels compare."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from spacy.tokens import Span, Token

TreeForm = Literal["grct", "lct", "loct"]

SYNT, POS, LEX = "SYNT", "POS", "LEX"
# A longer sentence keeps its beginning and its end, which bounds the cost of comparing it.
HEAD_WORDS, TAIL_WORDS = 64, 16


class Node(NamedTuple):
    """A relation (SYNT), a tag (POS) or a lemma (LEX), which alone has a coarse `pos`."""

    kind: str
    label: str
    pos: str | None
    child_count: int


# Children come before their parent. There is a root for each sentence that the parser saw.
Tree = list[Node]


def make_tree(span: Span, form: TreeForm) -> Tree:
    """Build a tree centred on grammatical relations (GRCT) or on words (LCT), or of words only."""
    words = [token for token in span if not token.is_space]
    if len(words) > HEAD_WORDS + TAIL_WORDS:
        words = words[:HEAD_WORDS] + words[-TAIL_WORDS:]
    dependents: dict[int | None, list[Token]] = {None: [], **{word.i: [] for word in words}}
    for word in words:
        head = next((ancestor.i for ancestor in word.ancestors if ancestor.i in dependents), None)
        dependents[head].append(word)

    def build_subtree(word: Token, relation: str) -> Iterator[Node]:
        children = dependents[word.i]
        lemma, tag = (word.lemma_ or word.text).lower(), word.tag_ or word.pos_
        pos = word.pos_ or word.tag_
        for dependent in children:
            if form != "grct" or dependent.i < word.i:
                yield from build_subtree(dependent, dependent.dep_)
        if form == "grct":
            yield from (Node(LEX, lemma, pos, 0), Node(POS, tag, None, 1))
            for dependent in children:
                if dependent.i > word.i:
                    yield from build_subtree(dependent, dependent.dep_)
            yield Node(SYNT, relation, None, len(children) + 1)
        elif form == "lct":
            yield from (Node(POS, tag, None, 0), Node(SYNT, relation, None, 0))
            yield Node(LEX, lemma, pos, len(children) + 2)
        else:
            yield Node(LEX, lemma, pos, len(children))

    return [node for root in dependents[None] for node in build_subtree(root, "root")]
