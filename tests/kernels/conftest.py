import random

import numpy as np
import pytest
import spacy
from spacy.language import Language

from spacy_speechact import Conversation

FOODS = ["pane", "riso", "latte", "pesce", "miele"]


@Language.component("toy_parser")
def toy_parser(doc):
    """Attach each word to the first of its sentence, and end a sentence at every stop."""
    starts = [t.i == 0 or t.is_sent_start or doc[t.i - 1].text == "." for t in doc]
    heads = np.maximum.accumulate([index if start else 0 for index, start in enumerate(starts)])
    for token, head in zip(doc, heads.tolist(), strict=True):
        token.head, token.dep_ = doc[head], "ROOT" if head == token.i else "dep"
        token.pos_, token.lemma_ = "PUNCT" if token.is_punct else "X", token.lower_
    return doc


@pytest.fixture(scope="session")
def make_parser():
    def make():
        nlp = spacy.blank("it")
        nlp.add_pipe("toy_parser")
        rng = np.random.default_rng(0)
        for food in FOODS:
            nlp.vocab.set_vector(food, 1 + rng.normal(size=8).astype("f"))
        return nlp

    return make


@pytest.fixture(scope="session")
def make_dialogues():
    """The user's "sì" is an ANSWER after a question, and an AGREE after advice."""

    def make_turn(author, text, act=None):
        sentence = {"start": 0, "end": len(text)} | ({"act": act} if act else {})
        return {"author": author, "text": text, "sentences": [sentence]}

    def make(count, seed=0):
        rng = random.Random(seed)
        dialogues = []
        for number in range(count):
            turns = []
            for _ in range(5):
                food = rng.choice(FOODS)
                prompt, reply, act = rng.choice(
                    [
                        (f"Mangi {food} ?", "sì", "ANSWER"),
                        (f"Dovresti provare {food} .", "sì", "AGREE"),
                        ("Dimmi pure .", f"Quanto {food} serve ?", "ASK"),
                        ("Dimmi pure .", f"Ecco . Io compro {food} .", "TELL"),
                    ]
                )
                turns += [make_turn("system", prompt), make_turn("user", reply, act)]
            dialogues.append(Conversation.from_dict({"id": f"d{number}", "messages": turns}))
        return dialogues

    return make
