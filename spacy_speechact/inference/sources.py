"""Paths, Docs and records as labelled and linked conversations."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, groupby
from pathlib import Path
from typing import Any

lazy from spacy.language import Language
lazy from spacy.tokens import Doc, DocBin
lazy from spacy.vocab import Vocab

from ..data.conversation import Conversation
from ..errors import InputError, ModelError
from ..readers import read
lazy from ..doc import to_conversation
lazy from ..doc.link_store import has_links
lazy from .labelling import label_conversations
lazy from .loading import has_linker, has_question_labels, load_pipeline, require_acts

type _Record = Conversation | Doc | Mapping[str, Any]
type Source = str | Path | Sequence[str | Path] | _Record | Iterable[_Record]


@cache
def _load_bundled() -> Language:
    return load_pipeline()


def read_inputs(
    *sources: str | Path, on_error: Callable[[InputError], None] | None = None, **options: Any
) -> Iterator[Conversation]:
    """Like `read`, but a source with the suffix `.spacy` is a DocBin. Those are read last."""
    docbins = [Path(source) for source in sources if Path(source).suffix.lower() == ".spacy"]
    others = [source for source in sources if Path(source) not in docbins]
    conversations = read(*others, on_error=on_error, **options) if others else ()
    return chain(conversations, *(read_docbin(path, on_error) for path in docbins))


def read_docbin(
    path: str | Path, on_error: Callable[[InputError], None] | None = None
) -> Iterator[Conversation]:
    """Yield the conversation of each Doc in a `.spacy` file, with its acts and item marks."""

    def report_error(reason: str, location: str | None = None) -> None:
        if on_error is None:
            raise InputError(reason, str(path), location) from None
        on_error(InputError(reason, str(path), location))

    try:
        docs = list(DocBin().from_disk(Path(path)).get_docs(Vocab()))
    except OSError as error:
        return report_error(error.strerror or str(error))
    except Exception as error:  # A corrupt file can fail in zlib, msgpack, NumPy or spaCy.
        return report_error(f"not a valid DocBin ({type(error).__name__})")
    for number, doc in enumerate(docs, 1):
        try:
            # Spans that a user has edited may overlap, which the format does not allow.
            conversation = Conversation.from_dict(to_conversation(doc).to_dict())
        except InputError as error:
            report_error(error.reason, f"Doc {number}")
        else:
            yield conversation


def load_labelled_conversations(
    source: Source, nlp: Language | None, needs: Sequence[str] = ()
) -> Iterator[Conversation]:
    """Yield conversations with acts and links. Those already in the source are kept."""
    if nlp is not None and needs:
        require_acts(nlp, needs)
    if nlp is not None and has_question_labels(nlp) and not has_linker(nlp):
        raise ModelError('This pipeline finds no answers: call nlp.add_pipe("answer_linker").')
    stream: Any = [source] if isinstance(source, Conversation | Doc | Mapping) else source
    if paths := get_source_paths(source):
        stream = read_inputs(*paths)
    for is_linked, items in groupby(stream, lambda item: isinstance(item, Doc) and has_links(item)):
        conversations = (to_conversation(item) if isinstance(item, Doc) else item for item in items)
        yield from (
            conversations
            if is_linked
            else label_conversations(nlp or _load_bundled(), conversations)
        )


def get_source_paths(source: Source) -> list[str | Path]:
    if isinstance(source, str | Path):
        return [source]
    is_path_list = isinstance(source, list | tuple) and all(
        isinstance(x, str | Path) for x in source
    )
    return list(source) if is_path_list else []  # type: ignore[arg-type]
