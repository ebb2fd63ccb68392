"""iLISTEN (Basile and Novielli 2018): Italian dialogues, of which only the user's turns count."""

from collections import Counter
from xml.etree.ElementTree import Element

from ..data.conversation import Conversation
from .builders import Splits, Utterance, make_message
from .release_files import ReleaseFiles

_SPLIT_FILES = {"train": "training.xml", "test": "test_gold.xml"}
FILES = tuple(_SPLIT_FILES.values())


def read_splits(release: ReleaseFiles) -> Splits:
    return {
        split: [
            _build_dialogue(release, name, node) for node in release.read_xml(name).iter("dialogue")
        ]
        for split, name in _SPLIT_FILES.items()
    }


def _build_dialogue(release: ReleaseFiles, name: str, dialogue: Element) -> Conversation:
    messages, dialogue_id = [], ""
    id_counts: Counter[str] = Counter()
    for turn in dialogue.iter("speechAct"):
        id = turn.get("id", "")
        dialogue_id, _, turn_code = id.rpartition("_")
        if not turn_code.startswith(("U", "S")):
            raise release.make_error(
                f'expected a turn id like "T_5_U2" or "T_5_S2", found "{id}"', name
            )
        id_counts[id] += 1
        by_user = turn_code.startswith("U")
        # The task hides the system's acts, so they are not written at all.
        utterance = Utterance(turn.text or "", turn.get("act") if by_user else None)
        unique_id = id if id_counts[id] == 1 else f"{id}-{id_counts[id]}"
        messages.append(make_message([utterance], unique_id, "user" if by_user else "system"))
    return Conversation(messages, f"ilisten/{dialogue_id}")
