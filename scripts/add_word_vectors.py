"""Copy a pipeline, giving it word vectors from a multilingual encoder if it has none."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import numpy as np
import spacy
import torch
import typer
from spacy.language import Language
from spacy.tokens import DocBin
from spacy.vectors import Vectors
from transformers import AutoModel, AutoTokenizer

from spacy_speechact import make_doc, read

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
BATCH_WORDS = 256
MIN_TREEBANK_COUNT = 2


def collect_lemmas(nlp: Language, conversations: Path, treebank: Path | None) -> list[str]:
    docs = nlp.pipe(make_doc(nlp, conversation) for conversation in read(conversations))
    lemmas = {(token.lemma_ or token.text).lower() for doc in docs for token in doc}
    if treebank:
        parsed = DocBin().from_disk(treebank).get_docs(nlp.vocab)
        counts = Counter(token.lemma_.lower() for doc in parsed for token in doc)
        lemmas |= {lemma for lemma, count in counts.items() if count >= MIN_TREEBANK_COUNT}
    return sorted(filter(str.strip, lemmas), key=lambda lemma: (len(lemma), lemma))


def encode_words(words: list[str], encoder: str) -> np.ndarray:
    """Return `(words, width)`. Centring keeps unrelated words from looking alike."""
    tokenizer, model = AutoTokenizer.from_pretrained(encoder), AutoModel.from_pretrained(encoder)
    rows = []
    for start in range(0, len(words), BATCH_WORDS):
        batch = words[start : start + BATCH_WORDS]
        subwords = tokenizer(
            batch, padding=True, truncation=True, max_length=8, return_tensors="pt"
        )
        mask = subwords["attention_mask"][..., None]
        with torch.inference_mode():
            rows.append((model(**subwords).last_hidden_state * mask).sum(1) / mask.sum(1))
    table = torch.cat(rows).numpy()
    return table - table.mean(0)


def main(
    pipeline: str,
    conversations: Annotated[Path, typer.Argument(help="Their lemmas get vectors.")],
    output: Path,
    treebank: Annotated[Path | None, typer.Option(help="A .spacy file with more lemmas.")] = None,
    encoder: str = ENCODER,
) -> None:
    nlp = spacy.load(pipeline)
    if not nlp.vocab.vectors.size:
        words = collect_lemmas(nlp, conversations, treebank)
        keys = [nlp.vocab.strings.add(word) for word in words]
        nlp.vocab.vectors = Vectors(
            data=encode_words(words, encoder), keys=keys, name="lemma.vectors"
        )
    output.mkdir(parents=True, exist_ok=True)
    nlp.to_disk(output)


if __name__ == "__main__":
    typer.run(main)
