"""Write the report as one file: the page, its style and scripts, and the data as inert JSON."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from hashlib import sha256
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template

lazy from spacy.language import Language

from ...errors import SpeechActError
from ...io.escaping import collapse_whitespace
from ...io.output_files import encode_json, find_overwritten_input, open_output
from .data import PageObject, build_page_data
lazy from ...inference.sources import Source, get_source_paths, load_labelled_conversations

_DEFAULT_TITLE = "Conversations"
_MAX_TITLE_NAMES = 3
# The scripts share one scope, and are concatenated in this order.
_SCRIPTS = (
    "format",
    "model",
    "router",
    "search",
    "elements",
    "filters",
    "summary",
    "items",
    "charts",
    "conversations",
    "main",
)


def write_report(
    source: Source, path: str | Path, nlp: Language | None = None, *, title: str | None = None
) -> None:
    """Write the HTML report to `path`. `source` and `nlp` are as for `find_questions`."""
    inputs = get_source_paths(source)
    if overwritten := find_overwritten_input(Path(path), inputs):
        raise SpeechActError(f"path {path} would overwrite the input {overwritten}")
    conversations = load_labelled_conversations(source, nlp)
    write_page(map(build_page_data, conversations), Path(path), title or get_default_title(inputs))


def get_default_title(inputs: Sequence[str | Path]) -> str:
    names = [Path(path).resolve().name for path in inputs if path != "-"]
    omitted_count = len(names) - _MAX_TITLE_NAMES
    suffix = f" and {omitted_count} more" if omitted_count > 0 else ""
    return ", ".join(names[:_MAX_TITLE_NAMES]) + suffix or _DEFAULT_TITLE


def write_page(conversations: Iterable[PageObject], path: Path, title: str) -> None:
    """Stream the results of `build_page_data` into the page at `path`."""
    style = _read_resource("style.css")
    script = "\n".join(['"use strict";', *(_read_resource(f"{name}.js") for name in _SCRIPTS)])
    # The browser may run this script and apply this style, and may fetch nothing.
    policy = (
        f"default-src 'none'; style-src {_compute_hash(style)}; script-src {_compute_hash(script)}"
    )
    values = {
        "title": escape(collapse_whitespace(title)),
        "policy": policy,
        "style": style,
        "script": script,
    }
    prefix, suffix = (
        Template(template).substitute(values)
        for template in _read_resource("index.html").split("$conversations")
    )
    with open_output(path) as file:
        file.write(prefix + "[")
        for index, conversation in enumerate(conversations):
            # Without "<", the data cannot close its <script> element.
            file.write((",\n" if index else "") + encode_json(conversation).replace("<", "\\u003c"))
        file.write("]" + suffix)


def _read_resource(name: str) -> str:
    return files(__package__).joinpath("page", name).read_text("utf-8")


def _compute_hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
