"""CoNLL-U treebanks -> train.spacy and dev.spacy, for a small tagger, lemmatiser and parser."""

import random
from pathlib import Path

import typer
from spacy.tokens import Doc, DocBin
from spacy.training.converters import conllu_to_docs
from spacy.vocab import Vocab

from spacy_speechact.corpora.release_files import open_release

DEV_FRACTION = 0.03
LOWERCASE_RATE = 0.4


def copy_parse(vocab: Vocab, doc: Doc, lowercase: bool) -> Doc:
    """Copy the annotations that trees need. `lowercase` also drops the final full stop."""
    tokens = list(doc)
    if lowercase and len(doc) > 1 and doc[-1].text == "." and not list(doc[-1].children):
        tokens.pop()
    return Doc(
        vocab,
        words=[token.text.lower() if lowercase else token.text for token in tokens],
        spaces=[bool(token.whitespace_) for token in tokens[:-1]] + [True],
        lemmas=[token.lemma_.lower() for token in tokens],
        pos=[token.pos_ for token in tokens],
        heads=[token.head.i for token in tokens],
        deps=[token.dep_ for token in tokens],
    )


def main(treebanks: Path, output: Path) -> None:
    """Read every .conllu file in a directory or archive, and hold out a few sentences."""
    with open_release(treebanks, ["*.conllu"]) as release:
        texts = list(map(release.read_text, release.files))
    rng, vocab = random.Random(0), Vocab()
    sentences = [
        copy_parse(vocab, doc, rng.random() < LOWERCASE_RATE)
        for text in texts
        for doc in conllu_to_docs(text, n_sents=1, merge_subtokens=True, no_print=True)
    ]
    rng.shuffle(sentences)
    # Two sentences a Doc teach the parser to split a turn.
    docs = [Doc.from_docs(sentences[start : start + 2]) for start in range(0, len(sentences), 2)]
    dev_count = max(round(DEV_FRACTION * len(docs)), 1)
    output.mkdir(parents=True, exist_ok=True)
    DocBin(docs=docs[:dev_count]).to_disk(output / "dev.spacy")
    DocBin(docs=docs[dev_count:]).to_disk(output / "train.spacy")


if __name__ == "__main__":
    typer.run(main)
