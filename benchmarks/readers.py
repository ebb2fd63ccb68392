"""Speed, peak memory and scaling of `read` on generated input.

Each module in reader_inputs/ has WRITERS, which maps a name to write(directory, messages). That
function writes the messages and returns the path to read.
"""

import argparse
import random
import resource
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, timedelta
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from spacy_speechact.readers import read

CONVERSATION_LENGTH = 5
INTERLEAVED_CONVERSATIONS = 100


def generate_messages(count: int) -> Iterator[dict[str, Any]]:
    """Yield `count` messages of 20 sentences, about 1.5 KB, from interleaved conversations."""
    rng = random.Random(0)
    words = ["the", "import", "fails", "when", "could", "you", "send", "a", "log", "café", "today"]
    lines = [" ".join(rng.choices(words, k=14)) + "." for _ in range(1000)]
    width = INTERLEAVED_CONVERSATIONS
    for index in range(count):
        batch, position = divmod(index, CONVERSATION_LENGTH * width)
        yield {
            "conversation": batch * width + position % width,
            "id": f"{index}@example.org",
            "reply_to": f"{index - width}@example.org" if position >= width else None,
            "author": f"user{rng.randrange(500)}",
            "time": (datetime(2020, 1, 1, tzinfo=UTC) + timedelta(minutes=index)).isoformat(),
            "text": "\n".join(rng.choices(lines, k=20)),
        }


def load_writers() -> dict[str, Callable[..., Path]]:
    paths = sorted(Path(__file__).with_name("reader_inputs").glob("[a-z]*.py"))
    modules = [import_module(f"reader_inputs.{path.stem}") for path in paths]
    return {name: write for module in modules for name, write in module.WRITERS.items()}


def measure_read(path: Path, warm_up_path: Path) -> tuple[int, float, float]:
    """Return the message count, CPU seconds and peak megabytes, after imports are done."""
    next(read(warm_up_path))
    start = time.process_time()
    count = sum(len(conversation.messages) for conversation in read(path))
    seconds = time.process_time() - start
    return count, seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # on Linux


def measure_in_process(path: Path, warm_up_path: Path) -> tuple[int, float, float]:
    # Peak memory is a property of the process, so each measurement needs its own.
    with ProcessPoolExecutor(1) as executor:
        return executor.submit(measure_read, path, warm_up_path).result()


def format_result(count: int, seconds: float, megabytes: float) -> str:
    return f"{count:,} messages, {count / seconds:,.0f} a second, peak memory {megabytes:.0f} MB"


def main() -> None:
    writers = load_writers()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=20_000)
    parser.add_argument("--format", choices=writers, action="append")
    parser.add_argument("--path", type=Path, help="measure this input, such as a .pst, instead")
    arguments = parser.parse_args()
    if path := arguments.path:
        print(f"{path.name}: {format_result(*measure_in_process(path, path))}")
        return
    for name in arguments.format or writers:
        with TemporaryDirectory() as small_directory, TemporaryDirectory() as large_directory:
            write = writers[name]
            small = write(Path(small_directory), generate_messages(arguments.messages // 10))
            large = write(Path(large_directory), generate_messages(arguments.messages))
            baseline, result = measure_in_process(small, small), measure_in_process(large, small)
        ratio = result[1] / baseline[1]
        print(f"{name}: {format_result(*result)}, {ratio:.1f} times the time of a tenth")


if __name__ == "__main__":
    main()
