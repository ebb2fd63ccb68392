"""Score and time the text rules: python benchmarks/sentences.py DATA_DIRECTORY [--split dev]."""

import argparse
import json
import lzma
import re
import tarfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import accumulate
from pathlib import Path

from spacy_speechact.text import flag_foreign_sentences, is_foreign, own_words, split_sentences


def read_ewt_paragraphs(archive: Path, split: str) -> Iterator[list[str]]:
    """Yield the sentences of each paragraph of UD English EWT."""
    with tarfile.open(archive) as tar:
        files = {file.name: tar.extractfile(file).read().decode() for file in tar if file.isfile()}
    split_files = {Path(name).name for name in files[f"file-lists/files.{split}"].split()}
    for name, conllu in files.items():
        if Path(name).name in split_files:
            for paragraph in conllu.split("# newpar")[1:]:
                lines = paragraph.split("\n")
                yield [line[9:] for line in lines if line.startswith("# text = ")]


def measure_seconds[T](rule: Callable[[T], object], texts: list[T]) -> float:
    """Return the least CPU time of five passes."""
    times = []
    for _ in range(5):
        start = time.process_time()
        for text in texts:
            rule(text)
        times.append(time.process_time() - start)
    return min(times)


def format_boundary_scores(counts: Counter[str]) -> str:
    precision, recall = counts["correct"] / counts["predicted"], counts["correct"] / counts["gold"]
    f1 = 2 * counts["correct"] / (counts["predicted"] + counts["gold"])
    return f"{counts['gold']:,} boundaries, P {precision:.3f}, R {recall:.3f}, F1 {f1:.3f}"


def count_boundaries(text: str, gold: set[int]) -> Counter[str]:
    predicted = {start for start, _ in split_sentences(text)[1:]}
    return Counter(gold=len(gold), predicted=len(predicted), correct=len(gold & predicted))


def is_excluded(unit: dict, runs: list[tuple[int, int]]) -> bool:
    return not any(start < unit["end"] and unit["start"] < end for start, end in runs)


def report_ewt(data: Path, split: str) -> None:
    paragraphs = list(read_ewt_paragraphs(data / "human/ud-ewt/ewt.tar.xz", split))
    texts = [" ".join(sentences) for sentences in paragraphs]
    counts: Counter[str] = Counter()
    for text, sentences in zip(texts, paragraphs, strict=True):
        counts += count_boundaries(text, set(accumulate(len(s) + 1 for s in sentences[:-1])))
    speed = sum(map(len, paragraphs)) / measure_seconds(split_sentences, texts)
    print(f"EWT {split}: {format_boundary_scores(counts)}, {speed:,.0f} sentences a second")


def report_threads(data: Path, split: str) -> None:
    messages = [
        message
        for path in sorted(data.glob(f"threads/*/{split}.jsonl"))
        for line in path.read_bytes().splitlines()
        for message in json.loads(line)["messages"]
    ]
    units: Counter[str] = Counter()
    excluded: Counter[str] = Counter()
    counts: Counter[str] = Counter()
    for message in messages:
        text, sentences = message["text"], message["sentences"]
        runs = own_words(text)
        for unit in sentences:
            kind = "speech" if unit.get("act") else "none"
            units[kind] += 1
            excluded[kind] += is_excluded(unit, runs)
        counts += count_boundaries(text, {unit["start"] for unit in sentences[1:]})
    print(f"threads {split}: {format_boundary_scores(counts)}")
    for kind, total in units.items():
        print(f"  {kind} units excluded: {excluded[kind]:,} of {total:,}")
    for rule in (own_words, split_sentences):
        duration = measure_seconds(rule, [message["text"] for message in messages]) / units.total()
        print(f"  {rule.__name__}: {duration * 1e6:.1f} microseconds a unit")


def report_items(data: Path, split: str) -> None:
    """Count the excluded units, and list the sentences with an act that are taken for foreign."""
    totals: Counter[bool] = Counter()
    excluded: Counter[bool] = Counter()
    messages = []
    for path in sorted(data.glob(f"items/*/{split}.jsonl.xz")):
        for line in lzma.decompress(path.read_bytes()).splitlines():
            for message in json.loads(line)["messages"]:
                text, units = message["text"], message["sentences"]
                runs = own_words(text)
                messages.append([text[unit["start"] : unit["end"]] for unit in units])
                for unit, flag in zip(units, flag_foreign_sentences(messages[-1]), strict=True):
                    has_act = bool(unit.get("act"))
                    totals[has_act] += 1
                    excluded[has_act] += is_excluded(unit, runs)
                    if flag and has_act:
                        print(f"  foreign: {text[unit['start'] : unit['end']][:80]!r}")
    for has_act, name in ((True, "speech"), (False, "none")):
        print(f"items {split}: {name} units excluded: {excluded[has_act]:,} of {totals[has_act]:,}")
    duration = measure_seconds(flag_foreign_sentences, messages) / totals.total()
    print(f"  flag_foreign_sentences: {duration * 1e6:.1f} microseconds a unit")


def report_italian(data: Path, split: str) -> None:
    with tarfile.open(data / "human/ud-italian/ud-italian.tar.xz") as tar:
        files = [tar.extractfile(file) for file in tar if file.name.endswith(f"{split}.conllu")]
        conllu = b"".join(file.read() for file in files).decode()
    sentences = re.findall(r"# text = (.*)", conllu)
    recall = sum(map(is_foreign, sentences)) / len(sentences)
    print(f"UD Italian {split}: {recall:.3f} of {len(sentences):,} sentences are foreign")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=["train", "dev", "test"], default="dev")
    arguments = parser.parse_args()
    if arguments.split != "test":  # the archive has no test part
        report_ewt(arguments.data, arguments.split)
    for report in (report_threads, report_items, report_italian):
        report(arguments.data, arguments.split)
