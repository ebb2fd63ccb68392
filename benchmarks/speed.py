"""Time everything that users call, beside its peers, on one core.

    python benchmarks/speed.py DATA [--only SECTION ...]

Run it on a quiet machine. Each figure in this process is the best of two runs, each on a new
pipeline, so that no run starts with a warm tokenizer.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import spacy
import torch
from plain_training import measure_plain_training_rate
from speed_inputs import (
    extract_sentence_texts,
    format_mbox,
    join_conversations,
    sample_conversations,
)
lazy from transformers import AutoModel, AutoTokenizer

from spacy_speechact import Conversation, label_conversations, make_doc, read
from spacy_speechact.inference.loading import load_pipeline
from spacy_speechact.io.output_files import write_jsonl
from spacy_speechact.training.corpus import make_example
from spacy_speechact.training.optimizers import create_adam

SMALL, USUAL, LARGE = 1_000, 20_000, 100_000
ONE_THREAD = {"OMP_NUM_THREADS": "1", "NUMBA_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

LOADING = """
import spacy, time, importlib.metadata
points = importlib.metadata.distribution("spacy_speechact").entry_points
start = time.perf_counter()
for point in points.select(group="spacy_factories"):
    point.load()
print(time.perf_counter() - start)
nlp = spacy.blank("en")
start = time.perf_counter()
nlp.add_pipe("speech_act")
print(time.perf_counter() - start)
"""


def print_figure(name: str, figure: str) -> None:
    print(f"| {name} | {figure} |", flush=True)


def print_rate(name: str, sentences: int, seconds: float, peer: float | None = None) -> float:
    rate = sentences / seconds
    print_figure(
        name, f"{rate:,.0f} sentences/s" + (f", {rate / peer:.1f}× textcat" if peer else "")
    )
    return rate


def measure_best_seconds(
    set_up: Callable[[], Any], work: Callable[[Any], Any], runs: int = 2
) -> float:
    times = []
    for _ in range(runs):
        state = set_up()
        start = time.perf_counter()
        work(state)
        times.append(time.perf_counter() - start)
    return min(times)


def consume_stream(stream: Any) -> None:
    for _ in stream:
        pass


def make_tagger_pipeline() -> spacy.Language:
    nlp = spacy.blank("en")
    nlp.add_pipe("speech_act")
    return nlp


def make_textcat_pipeline() -> spacy.Language:
    nlp = spacy.blank("en")
    classifier = nlp.add_pipe("textcat")
    for label in "ABCDE":
        classifier.add_label(label)
    nlp.initialize()
    return nlp


def time_python_api(options: argparse.Namespace) -> None:
    for size in (SMALL, USUAL, LARGE):
        time_python_api_at_size(sample_conversations(options.data, size), size)


def time_python_api_at_size(conversations: list[Conversation], size: int) -> None:
    texts = extract_sentence_texts(conversations)

    def time_stream(
        name: str, set_up: Callable, stream: Callable, peer: float | None = None
    ) -> float:
        seconds = measure_best_seconds(
            set_up, lambda nlp: consume_stream(stream(nlp)), 1 if size == LARGE else 2
        )
        return print_rate(f"{name}, {size:,} sentences", len(texts), seconds, peer)

    peer = time_stream("textcat", make_textcat_pipeline, lambda nlp: nlp.pipe(texts))
    time_stream("tokenizer", lambda: spacy.blank("en"), lambda nlp: nlp.pipe(texts))
    time_stream(
        "`make_doc`",
        make_tagger_pipeline,
        lambda nlp: (make_doc(nlp, item) for item in conversations),
    )
    time_stream(
        "`nlp.pipe`, conversations",
        make_tagger_pipeline,
        lambda nlp: nlp.pipe(make_doc(nlp, c) for c in conversations),
        peer,
    )
    time_stream(
        "the same with `answer_linker`",
        load_pipeline,
        lambda nlp: nlp.pipe(make_doc(nlp, c) for c in conversations),
        peer,
    )
    time_stream(
        "`label_conversations`",
        make_tagger_pipeline,
        lambda nlp: label_conversations(nlp, conversations),
        peer,
    )
    joined = join_conversations(conversations)
    time_stream(
        "`nlp.pipe`, one long conversation",
        make_tagger_pipeline,
        lambda nlp: nlp.pipe([make_doc(nlp, joined)]),
        peer,
    )
    if size == USUAL:
        messages = [message.text for message in joined.messages]
        time_stream(
            "`nlp.pipe`, a string a message",
            make_tagger_pipeline,
            lambda nlp: nlp.pipe(messages),
            peer,
        )
        time_stream(
            "`nlp.pipe`, a string a sentence",
            make_tagger_pipeline,
            lambda nlp: nlp.pipe(texts),
            peer,
        )


def time_latency(options: argparse.Namespace) -> None:
    nlp = make_tagger_pipeline()
    texts = extract_sentence_texts(sample_conversations(options.data, 3 * SMALL))
    messages = ["\n\n".join(texts[start : start + 3]) for start in range(0, len(texts), 3)]
    consume_stream(map(nlp, messages[:500]))
    times = sorted(
        measure_best_seconds(lambda text=text: text, nlp, runs=1) for text in messages[500:]
    )
    print_figure("`nlp(text)`, three sentences", f"{1000 * times[len(times) // 2]:.2f} ms (median)")


def time_transformers(options: argparse.Namespace) -> None:
    name = "sentence-transformers/all-MiniLM-L6-v2"
    conversations = sample_conversations(options.data, SMALL)
    texts = sorted(extract_sentence_texts(conversations), key=len)
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModel.from_pretrained(name)

    @torch.inference_mode()
    def encode_batches(_: None) -> None:
        for start in range(0, len(texts), 32):
            batch = texts[start : start + 32]
            model(**tokenizer(batch, padding=True, truncation=True, return_tensors="pt"))

    seconds = measure_best_seconds(lambda: None, encode_batches, runs=1)
    print_rate("MiniLM-L6, sorted by length", len(texts), seconds)
    if options.transformer.exists():
        nlp = spacy.load(options.transformer)
        seconds = measure_best_seconds(
            lambda: label_conversations(nlp, conversations), consume_stream, runs=1
        )
        print_rate("our transformer model", len(texts), seconds)


def run_python(*arguments: object) -> tuple[float, float]:
    """Run Python, and return its seconds and its peak memory in MB."""
    start = time.perf_counter()
    # A child's peak memory starts from its parent's, so a small process stands between.
    report = "import resource as r, subprocess as s, sys; "
    report += "s.run(sys.argv[1:], stdout=s.DEVNULL, check=True); "
    report += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    argv = [sys.executable, "-S", "-c", report, sys.executable, *map(str, arguments)]
    result = subprocess.run(argv, env=os.environ | ONE_THREAD, capture_output=True, check=True)
    return time.perf_counter() - start, int(result.stdout) / 1024


def run_command(*arguments: object) -> tuple[float, float]:
    return run_python("-m", "spacy_speechact", *arguments)


def time_commands(options: argparse.Namespace) -> None:
    """Rates exclude start-up, which is the time that the command takes on one conversation."""
    directory = options.scratch
    conversations = sample_conversations(options.data, LARGE)
    sentences = len(extract_sentence_texts(conversations))
    write_jsonl(conversations[:1], directory / "tiny.jsonl")
    write_jsonl(conversations, directory / "in.jsonl")
    (directory / "in.mbox").write_text(format_mbox(conversations), errors="replace")
    start_up = min(run_command("label", directory / "tiny.jsonl")[0] for _ in range(2))
    print_figure("`label`, one conversation, with start-up", f"{start_up:.1f} s")
    for line in (
        "label in.jsonl -o out.jsonl",
        "label in.jsonl -o out.jsonl --jobs 2",
        "label in.mbox -o out.jsonl",
        "label in.jsonl -o out.csv",
        "label in.jsonl -o out.parquet",
        "waiting in.jsonl -o out.csv",
        "report in.jsonl -o out.html",
    ):
        seconds, _ = run_command(
            *(directory / word if "." in word else word for word in line.split())
        )
        print_rate(f"`{line}`", sentences, seconds - start_up)


def time_scaling(options: argparse.Namespace) -> None:
    path = options.scratch / "scaling.jsonl"
    for size in (30_000, 300_000, None):
        conversations = sample_conversations(options.data, size or 50_000)
        write_jsonl(conversations if size else [join_conversations(conversations)], path)
        seconds, memory = run_command("label", path, "-o", options.scratch / "out.jsonl")
        name = f"{size:,} sentences" if size else "one conversation of 50,000 sentences"
        print_figure(f"`label`, {name}", f"{seconds:.0f} s, {memory:,.0f} MB")


def time_start_up(options: argparse.Namespace) -> None:
    print_figure("`speechact --help`", f"{min(run_command('--help')[0] for _ in range(3)):.2f} s")
    runs = [subprocess.check_output([sys.executable, "-c", LOADING]).split() for _ in range(3)]
    factories, model = (1000 * min(map(float, times)) for times in zip(*runs, strict=True))
    print_figure("our factories, which every `spacy.blank` imports", f"{factories:.0f} ms")
    print_figure("`add_pipe`, which loads the bundled model", f"{model:.0f} ms")


def time_training(options: argparse.Namespace) -> None:
    conversations = list(read(options.data / "threads" / "forum-stackexchange" / "train.jsonl"))
    sentences = sum(
        len(message.sentences)
        for conversation in conversations
        for message in conversation.messages
    )
    nlp = make_tagger_pipeline()
    examples = [make_example(nlp, conversation) for conversation in conversations]
    batches = list(spacy.util.minibatch(examples, 5))
    optimizer = create_adam()

    def run_epoch(_: None) -> None:
        for batch in batches:
            nlp.update(batch, drop=0.2, sgd=optimizer)

    rate = print_rate(
        "`nlp.update`, five conversations a step",
        sentences,
        measure_best_seconds(lambda: None, run_epoch),
    )
    plain = measure_plain_training_rate(nlp, batches)
    print_figure(
        "the same network in plain PyTorch",
        f"{plain:,.0f} sentences/s; ours is {rate / plain:.1f}×",
    )


def time_other_scripts(options: argparse.Namespace) -> None:
    """The readers, the sentence rules and the kernels have their own scripts."""
    data = options.data
    for script, *arguments in (["readers.py"], ["sentences.py", data], ["tree_kernels.py", data]):
        argv = [sys.executable, Path(__file__).with_name(script), *arguments]
        subprocess.run(argv, env=os.environ | ONE_THREAD, check=True)


SECTIONS = [
    time_python_api,
    time_latency,
    time_transformers,
    time_commands,
    time_scaling,
    time_start_up,
    time_training,
    time_other_scripts,
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=[section.__name__ for section in SECTIONS])
    parser.add_argument("--transformer", type=Path, default=Path("training/teacher/model-last"))
    options = parser.parse_args()
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        options.scratch = Path(scratch)
        for section in SECTIONS:
            if not options.only or section.__name__ in options.only:
                section(options)


if __name__ == "__main__":
    main()
