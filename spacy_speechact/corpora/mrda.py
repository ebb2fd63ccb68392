"""The ICSI Meeting Recorder Dialog Act corpus (Shriberg et al. 2004).

A tag is `general^specific^specific.disruption`. `|` joins the tags of an utterance's parts,
and `:` puts the tag of quoted speech after that of the utterance that quotes it.
"""

from collections.abc import Callable, Iterator

from .builders import Splits, Utterance, make_dialogue
from .release_files import ReleaseFiles

_SPLIT_LISTS = {
    "train": "metadata/train_split.txt",
    "dev": "metadata/val_split.txt",
    "test": "metadata/test_split.txt",
}
FILES = ("database/*.dadb", "transcripts/*.trans", *_SPLIT_LISTS.values())

_FLOOR_MECHANISMS = {"fg", "fh", "h"}
_BACKCHANNEL = "b"
_FRAGMENT = "%"
# The first line that has one of a statement's specific tags decides.
_SPECIFIC_TAGS = (
    ({"cs", "co", "cc"}, "Suggestion"),
    ({"aa", "aap", "na", "ar", "arp", "nd", "ng", "am", "no"}, "Response"),
    ({"ba", "bd", "by", "fa", "ft", "fw"}, "Polite"),
    ({"bk"}, None),
)


def read_five_acts(release: ReleaseFiles) -> Splits:
    return _read_splits(release, map_tag_to_act)


def read_basic_tags(release: ReleaseFiles) -> Splits:
    return _read_splits(release, map_tag_to_basic)


def map_tag_to_act(tag: str) -> str | None:
    """Map a tag to one of the five acts, or to None if the utterance is dropped."""
    general, *specific = _parse_main_tag(tag)
    if general.startswith("q"):
        return "Question"
    if general != "s":
        return None
    return next((act for tags, act in _SPECIFIC_TAGS if tags.intersection(specific)), "Statement")


def map_tag_to_basic(tag: str) -> str | None:
    """Map a tag to the corpus's own five classes, or to None for what was left unlabelled."""
    if _FRAGMENT in tag.split("|")[-1] or tag.endswith("x"):
        return "Disruption"
    general = _parse_main_tag(tag)[0]
    if general.startswith("q"):
        return "Question"
    if general in _FLOOR_MECHANISMS:
        return "FloorMechanism"
    return {"s": "Statement", _BACKCHANNEL: "Backchannel"}.get(general)


def _parse_main_tag(tag: str) -> list[str]:
    """Return the general and specific tags of the last part that is not a filler or a fragment."""
    parts = [part.split(":")[0].split(".")[0].split("^") for part in tag.split("|")]
    filler = (*_FLOOR_MECHANISMS, _BACKCHANNEL)
    contentful = [
        part for part in parts if part[0] not in filler and not part[0].startswith(_FRAGMENT)
    ]
    return (contentful or parts)[-1]


def _read_splits(release: ReleaseFiles, map_tag: Callable[[str], str | None]) -> Splits:
    return {
        split: [
            make_dialogue(_read_utterances(release, meeting, map_tag), f"mrda/{meeting}")
            for _, meeting in release.read_lines(name)
        ]
        for split, name in _SPLIT_LISTS.items()
    }


def _read_utterances(
    release: ReleaseFiles, meeting: str, map_tag: Callable[[str], str | None]
) -> Iterator[tuple[str, Utterance]]:
    transcript, database = f"transcripts/{meeting}.trans", f"database/{meeting}.dadb"
    texts = {row[0]: row[1] for _, row in _read_rows(release, transcript, 2)}
    for line, row in _read_rows(release, database, 8):
        id, tag, speaker = row[2], row[5], row[7]
        if id not in texts:
            raise release.make_error(f'the utterance "{id}" is not in {transcript}', database, line)
        if act := map_tag(tag):
            # "|" and "==" are the annotators' marks for a joined tag and a broken-off utterance.
            words = texts[id].replace("|", " ").replace("==", " ").split()
            yield speaker, Utterance(" ".join(words), act)


def _read_rows(
    release: ReleaseFiles, name: str, column_count: int
) -> Iterator[tuple[int, list[str]]]:
    for line_number, line in release.read_lines(name):
        row = line.split(",")
        if len(row) < column_count:
            raise release.make_error(f"expected {column_count} columns or more", name, line_number)
        yield line_number, row
