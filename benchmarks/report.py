"""Time the report in headless Chromium: python benchmarks/report.py [--screenshot FILE]."""

import argparse
import shutil
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, sync_playwright

from spacy_speechact.analysis.report import build_page_data, write_page
from spacy_speechact.inference.sources import load_labelled_conversations

EXAMPLE = Path(__file__).parent.parent / "examples" / "project.jsonl"
CONVERSATION_COUNT = 10_000
ROUTES = {"search": "search=the+log", "charts": "view=charts", "conversation": "conversation=1"}
WAIT_FOR_FRAME = "new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))"


def measure_action(page: Page, action: Callable[[], object]) -> str:
    """Return the wall-clock and CPU time from the start of `action` to the next frame."""
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable")

    def read_clocks() -> tuple[float, float]:
        metrics = session.send("Performance.getMetrics")["metrics"]
        values = {metric["name"]: metric["value"] for metric in metrics}
        return time.perf_counter(), values["ProcessTime"]

    start = read_clocks()
    action()
    page.evaluate(WAIT_FOR_FRAME)
    wall, cpu = (after - before for before, after in zip(start, read_clocks(), strict=True))
    return f"{wall:.2f} s ({cpu:.2f} s CPU)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--screenshot", type=Path, help="only save a screenshot of the example")
    screenshot_path = parser.parse_args().screenshot
    examples = list(load_labelled_conversations(EXAMPLE, None))
    conversations = [
        replace(examples[index % len(examples)], id=index) for index in range(CONVERSATION_COUNT)
    ]
    messages = [message for conversation in conversations for message in conversation.messages]
    inputs = {
        f"{CONVERSATION_COUNT:,} conversations": conversations,
        f"one of {len(messages):,} messages": [replace(conversations[1], messages=messages)],
    }
    with sync_playwright() as playwright, TemporaryDirectory() as directory:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu", "--disable-quic"]
        )
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        path = Path(directory) / "example.html"
        write_page(map(build_page_data, examples), path, "Spring launch")
        page.goto(path.as_uri())  # This also keeps the browser's start out of the timings.
        if screenshot_path:
            page.screenshot(path=screenshot_path)
            return
        print(f"| input | file | open | {' | '.join(ROUTES)} |")
        print("| --- " * (3 + len(ROUTES)) + "|")
        for index, (name, source) in enumerate(inputs.items()):
            path = Path(directory) / f"{index}.html"
            write_page(map(build_page_data, source), path, name)
            urls = [path.as_uri(), *(f"{path.as_uri()}#{route}" for route in ROUTES.values())]
            timings = [measure_action(page, partial(page.goto, url)) for url in urls]
            print(f"| {name} | {path.stat().st_size / 1e6:.1f} MB | {' | '.join(timings)} |")


if __name__ == "__main__":
    main()
