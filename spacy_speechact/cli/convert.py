"""`speechact convert`: research corpora to JSON Lines splits or folds."""

import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
lazy import spacy
lazy from spacy.tokens import DocBin

from ..data.conversation import Conversation
from ..errors import InputError
from ..io.decoding import check_encoding
from ..io.output_files import create_file_atomically, find_overwritten_input, write_jsonl
from ..readers import read
from . import options
from .context import CommandContext
from .messages import print_message
lazy from ..corpora.registry import CORPORA
lazy from ..corpora.splits import SPLITS, make_folds, split_at_random
lazy from ..doc import make_gold_doc


class CorpusName(StrEnum):
    MRDA = "mrda"
    MRDA_BASIC = "mrda-basic"
    SWDA = "swda"
    LEDA = "leda"
    BC3 = "bc3"
    ILISTEN = "ilisten"
    CSV = "csv"
    THREADS = "threads"


def convert(
    corpus: Annotated[
        CorpusName,
        typer.Argument(
            case_sensitive=False,
            metavar="CORPUS",
            help="mrda, mrda-basic, swda, leda, bc3, ilisten, csv (rows of "
            "conversation.comment.sentence,text,label), or threads (your own, to be split).",
        ),
    ],
    source: Annotated[Path, typer.Argument(help="The corpus's directory, archive or file.")],
    out: Annotated[Path, typer.Argument(help="The directory for the splits' JSON Lines files.")],
    folds: Annotated[
        bool, typer.Option("--folds", help="Pool the corpus and write fold-1/ and fold-2/ instead.")
    ] = False,
    sample: Annotated[
        str | None,
        typer.Option(metavar="TRAIN,DEV,TEST", help="Sample the folds to these sentence counts."),
    ] = None,
    write_spacy: Annotated[bool, typer.Option("--spacy", help="Also write .spacy files.")] = False,
    check: Annotated[
        bool, typer.Option(help="Require the published files, by SHA-256 and record counts.")
    ] = True,
    input_format: options.From = None,
    columns: options.Columns = None,
    day_first: options.DayFirst = None,
    encoding: options.Encoding = None,
) -> None:
    """Convert a research corpus to JSON Lines splits, or to two folds."""
    if sample and not (folds and re.fullmatch(r"\d+(, ?\d+){2}", sample)):
        raise typer.BadParameter("expected --folds --sample TRAIN,DEV,TEST", param_hint="--sample")
    if corpus is CorpusName.THREADS:
        if any(find_overwritten_input(out / f"{name}.jsonl", [source]) for name in SPLITS):
            raise InputError("the splits would be written into their own source", str(out))
        # An input error exits here: splits of a part would differ from those of the whole.
        with CommandContext([str(source)], input_format, columns, day_first, encoding) as context:
            splits, lang = split_at_random(context.read_conversations()), "en"
    else:
        if encoding:
            check_encoding(encoding)
        splits = CORPORA[corpus].load(source, check=check, encoding=encoding)
        lang = CORPORA[corpus].lang
    pooled = [conversation for split in splits.values() for conversation in split]
    if not pooled:
        raise InputError("found no conversations", str(source))
    sentence_counts = [int(count) for count in sample.split(",")] if sample else None
    splits_by_directory = make_folds(pooled, sample=sentence_counts) if folds else {"": splits}
    for directory, fold in splits_by_directory.items():
        for name, conversations in fold.items():
            _write_split(
                conversations, out / directory / f"{name}.jsonl", lang if write_spacy else None
            )


def _write_split(conversations: list[Conversation], path: Path, spacy_lang: str | None) -> None:
    write_jsonl(conversations, path)
    if spacy_lang:
        _write_docs(path, spacy_lang)
    act_count = sum(map(Conversation.count_labelled, conversations))
    print_message(f"{path}: {len(conversations):,} conversations, {act_count:,} acts")


def _write_docs(jsonl_path: Path, lang: str) -> None:
    """Read the file back, so that the .spacy and .jsonl files have the same labels."""
    nlp = spacy.blank(lang)
    docs = (make_gold_doc(nlp, conversation) for conversation in read(jsonl_path))
    with create_file_atomically(jsonl_path.with_suffix(".spacy")) as path:
        DocBin(docs=docs).to_disk(path)
