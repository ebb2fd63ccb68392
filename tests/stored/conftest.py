from spacy.language import Language


@Language.component("first_token_parser")
def parse_from_first_token(doc):
    """Attach each token to the first of its sentence. The stored kernel pipeline names this."""
    starts = [token.is_sent_start or doc[token.i - 1].text in ".?!" for token in doc]
    root = None
    for token, is_start in zip(doc, starts, strict=True):
        root = token if is_start else root
        token.head, token.dep_ = root, "ROOT" if is_start else "dep"
        token.pos_, token.lemma_ = "PUNCT" if token.is_punct else "X", token.lower_
    return doc
