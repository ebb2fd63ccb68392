"""Save a pipeline that parses: the one named, or else one trained from a config."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import spacy
import typer
from spacy.cli.train import train


def main(
    config: Path,
    treebank: Annotated[Path, typer.Argument(help="A directory with train.spacy and dev.spacy.")],
    output: Path,
    ready_made: Annotated[str, typer.Option(help="A pipeline to use without training.")] = "",
) -> None:
    with TemporaryDirectory() as temporary:
        if not ready_made:
            paths = {f"paths.{name}": str(treebank / f"{name}.spacy") for name in ("train", "dev")}
            train(config, temporary, overrides=paths)
        nlp = spacy.load(ready_made or Path(temporary, "model-best"))
    output.mkdir(parents=True, exist_ok=True)
    nlp.to_disk(output)


if __name__ == "__main__":
    typer.run(main)
