"""The correction sheet that `speechact label --least-sure` writes."""

from collections.abc import Iterator
from contextlib import suppress

from ...data.conversation import Conversation, Message, Sentence, parse_label
from ...errors import InputError
from ...io.escaping import unescape_formula
from ...io.input_files import InputFile
from ...tagset import FINE_ACTS, NONE, Label, normalise_act
from ...writers.corrections import CORRECTION_COLUMNS
from .parser import NULL_VALUES, Columns, Row, parse_id, read_column_names, read_rows

# The key of `Sentence.extra` that has "changed", "confirmed" or "unchecked".
REVIEW_KEY = "review"

_COLUMNS = Columns({name: [name] for name in CORRECTION_COLUMNS}, {"text", "act", "predicted"})
# An unticked checkbox is saved as FALSE, in the language of the spreadsheet.
_UNCHECKED_VALUES = {*NULL_VALUES, "no", "n", "0", "0.0", "?", "☐", "todo", "skip", "unchecked"}
_UNCHECKED_VALUES |= {"false", "falsch", "faux", "falso", "onwaar", "falskt", "fałsz", "ложь"}
# These fine acts are accepted in the column `act` too.
_FINE_ONLY = {name for name, fine in FINE_ACTS.items() if name != (fine.act or NONE).lower()}


def is_correction_sheet(file: InputFile) -> bool:
    with suppress(InputError):
        return bool(read_column_names(file, _COLUMNS))
    return False


def read_correction_sheet(file: InputFile) -> Iterator[Conversation]:
    """Yield each row in its context. Only a row that was changed or confirmed has a label."""
    has_fine_acts = any(
        _has_bundled_label(row) for _, row in read_rows(file.copy_silenced(), _COLUMNS)
    )
    for line_number, cells in read_rows(file, _COLUMNS):
        row = {key: unescape_formula(cells.get(key, "")) for key in CORRECTION_COLUMNS}
        if row["text"]:
            with file.capture_errors(f"line {line_number}"):
                yield _build_conversation(row, has_fine_acts)


def _has_bundled_label(row: Row) -> bool:
    """Return whether `row` is from the bundled tag set, and not a flat one with similar names."""
    predicted = FINE_ACTS.get(row["predicted"].lower())
    if predicted is None or predicted.act is None:
        return False
    has_parent_act = row["act"] == predicted.act != row["predicted"]
    return has_parent_act or row.get("fine_act", "").lower() in FINE_ACTS


def _parse_corrected_label(row: Row, has_fine_acts: bool) -> Label:
    """If only one of `act` and `fine_act` differs from `predicted`, it determines the label."""
    act, fine_act, predicted = row["act"], row["fine_act"], row["predicted"].lower()
    if predicted == NONE or (has_fine_acts and predicted in FINE_ACTS):
        if act.lower() == (FINE_ACTS[predicted].act or NONE).lower():
            act = "" if fine_act.lower() in FINE_ACTS else act
        elif fine_act.lower() == predicted:
            fine_act = ""
    elif has_fine_acts and act.lower() == predicted and fine_act.lower() in FINE_ACTS:
        act = ""
    if has_fine_acts and act.lower() in _FINE_ONLY and not fine_act:
        act, fine_act = "", act
    return parse_label(normalise_act(act) if has_fine_acts else act, fine_act)


def _build_conversation(row: Row, has_fine_acts: bool) -> Conversation:
    label = _parse_corrected_label(row, has_fine_acts)
    predicted_names = {row["predicted"].lower()}
    # Emptying `fine_act` is no correction.
    if has_fine_acts and not label.fine_act and row["predicted"].lower() in FINE_ACTS:
        predicted_names.add(str(FINE_ACTS[row["predicted"].lower()].act).lower())
    name = (label.fine_act or label.act or "").lower()
    if name and name not in predicted_names:
        review = "changed"
    elif name and row["checked"].lower() not in _UNCHECKED_VALUES:
        review = "confirmed"
    else:
        review, label = "unchecked", Label(None)
    start = len(row["before"]) + bool(row["before"])
    text = " ".join(filter(None, (row["before"], row["text"], row["after"])))
    sentence = Sentence(start, start + len(row["text"]), *label, extra={REVIEW_KEY: review})
    messages = [Message(text, sentences=[sentence])]
    if row["previous_message"]:
        messages.insert(0, Message(row["previous_message"]))
    return Conversation(messages, parse_id(row["conversation"]), row["title"] or None)
