"""The Switchboard Dialog Act corpus (Jurafsky et al. 1997), as `speaker|text|tag` lines."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from .builders import Splits, Utterance, make_dialogue
from .release_files import ReleaseFiles

_SPLIT_FILES = {
    "train": "swda_data/train/*.txt",
    "dev": "swda_data/val/*.txt",
    "test": "swda_data/test/*.txt",
}
FILES = tuple(_SPLIT_FILES.values())


def read_splits(release: ReleaseFiles) -> Splits:
    return {
        split: [
            make_dialogue(_read_utterances(release, name), f"swda/{PurePosixPath(name).stem}")
            for name in release.list_names(pattern)
        ]
        for split, pattern in _SPLIT_FILES.items()
    }


def _read_utterances(release: ReleaseFiles, name: str) -> Iterator[tuple[str, Utterance]]:
    for line_number, line in release.read_lines(name):
        speaker, _, rest = line.partition("|")
        text, bar, tag = rest.rpartition("|")
        if not bar or not tag:
            raise release.make_error("expected speaker|text|tag", name, line_number)
        yield speaker, Utterance(text, tag)
