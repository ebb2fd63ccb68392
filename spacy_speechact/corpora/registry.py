"""The corpora that can be converted, and what their published files must be."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from . import authors_csv, bc3, ilisten, leda, mrda, swda
from .builders import Splits
from .release_files import ReleaseFiles, open_release


class Release(NamedTuple):
    """The files at the commit that project.yml pins, and the records that they convert to."""

    sha256: str
    conversations: int
    sentences: int


@dataclass(frozen=True)
class Corpus:
    read_splits: Callable[[ReleaseFiles], Splits]
    files: tuple[str, ...]
    release: Release | None = None
    optional_files: tuple[str, ...] = ()
    lang: str = "en"

    def load(self, path: Path, *, check: bool = True, encoding: str | None = None) -> Splits:
        """Convert the files under `path`, which with `check` must be the published ones."""
        release = self.release if check else None
        with open_release(path, self.files + self.optional_files, encoding) as files:
            if release and (digest := files.compute_sha256(self.files)) != release.sha256:
                raise InputError(
                    f"these are not the published files: their SHA-256 is {digest}, not "
                    f"{release.sha256}. Fetch them again, or pass --no-check if they are your own",
                    str(path),
                )
            splits = {name: split for name, split in self.read_splits(files).items() if split}
        conversations = [conversation for split in splits.values() for conversation in split]
        sentences = sum(len(message.sentences) for c in conversations for message in c.messages)
        if release and (len(conversations), sentences) != release[1:]:
            raise InputError(
                f"found {len(conversations):,} conversations and {sentences:,} sentences, "
                f"not {release.conversations:,} and {release.sentences:,}",
                str(path),
            )
        return splits


_MRDA = "f191d42b6f2efeb53c75fc59e9f4a6fb5c03192dd66ec67b076230443beff643"
_SWDA = "89cbcb2e38150ab87745d1904ec813eeff6af00a86daf3e3da17d1434c56a85d"
_LEDA = "e6ceaa97cf8778fbfa3b3f8a5726beee1e59434a4218b565544ddd1035a08985"
_BC3 = "f0d30cd1e8d4a9a8f5da0fdc83195e358948a6d5f57cc0deae7e83196ae708b5"
_ILISTEN = "1619cc280c7af5bf5ecdff769b348420ff05fdb6161a18ffdd12923a8b3432c9"

CORPORA = {
    "mrda": Corpus(mrda.read_five_acts, mrda.FILES, Release(_MRDA, 75, 75_621)),
    "mrda-basic": Corpus(mrda.read_basic_tags, mrda.FILES, Release(_MRDA, 75, 109_058)),
    "swda": Corpus(swda.read_splits, swda.FILES, Release(_SWDA, 1_155, 199_740)),
    "leda": Corpus(leda.read_splits, leda.FILES, Release(_LEDA, 363, 8_230), leda.OPTIONAL_FILES),
    "bc3": Corpus(bc3.read_splits, bc3.FILES, Release(_BC3, 40, 3_222)),
    "ilisten": Corpus(ilisten.read_splits, ilisten.FILES, Release(_ILISTEN, 60, 3_187), lang="it"),
    "csv": Corpus(authors_csv.read_splits, authors_csv.FILES),
}
