"""The model card and licence text of a packaged model."""

from collections.abc import Sequence
from typing import Any

from ..writers.scores import format_scores
from .licences import RESEARCH_ONLY, Source, combine_licences

_CARD = """\
# {package}

A spaCy pipeline that tells what each sentence of a conversation does. It needs the plugin
`spacy_speechact`.

```python
import spacy

nlp = spacy.load("{package}")
doc = nlp("Has anyone taken the night train? You should book early.")
for span in doc.spans["speech_acts"]:
    print(span.label_, span.text)
```

Labels: {labels}.

## Scores

Measured by `speechact evaluate` on `{test}`. Expect less on other kinds of conversation.

```text
{scores}
```

## Training

Seed {seed}. `config.cfg`, beside the weights, has the settings. The model's vocabulary comes from
the training text, and may include people's names.

## Sources and licence

{licence}
## Citation

The architecture follows Mohiuddin, Nguyen and Joty (2019), "Adaptation of Hierarchical Structured
Models for Speech Act Recognition in Asynchronous Conversation". Cite the sources' authors too.
"""


def format_licence(sources: Sequence[Source]) -> str:
    lines = [
        f"Licence: {combine_licences(sources)}",
        "",
        "The model learned from these sources, and the terms of each apply to it:",
        "",
        *(f"- {name}: {licence}{terms and f' ({terms})'}" for name, licence, terms in sources),
    ]
    if any(source.licence == RESEARCH_ONLY for source in sources):
        lines += ["", "Use it for non-commercial research only."]
    if len({source.licence for source in sources}) > 1:
        lines += ["", "These terms may conflict: read them before you pass the model on."]
    return "\n".join(lines) + "\n"


def format_model_card(
    package: str,
    *,
    labels: Sequence[str],
    seed: int | None,
    test: str,
    scores: dict[str, Any],
    sources: Sequence[Source],
) -> str:
    return _CARD.format(
        package=package,
        labels=", ".join(f"`{label}`" for label in labels),
        seed=seed,
        test=test,
        scores=format_scores(scores),
        licence=format_licence(sources),
    )
