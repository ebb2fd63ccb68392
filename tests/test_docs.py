"""The manual's examples run and print the documented output, and its links resolve."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.main import get_command

from spacy_speechact.cli.app import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(
    r"(?<!<!-- not run -->\n)^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.M | re.S
)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=lambda page: page.name
)
def test_python_examples_print_documented_output(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for code, output in EXAMPLE.findall(page.read_text()):
        exec(code, namespace)
        printed = capsys.readouterr().out
        assert not output or printed == output


def list_commands(page):
    """Return the arguments of each `speechact` command in the page's shell blocks."""
    script = "".join(re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S))
    lines = re.findall(r"^speechact ([^|>\n]*)", script.replace("\\\n", ""), re.M)
    return [shlex.split(line, comments=True) for line in lines]


@pytest.mark.parametrize("page", list(filter(list_commands, PAGES)), ids=lambda page: page.name)
def test_shell_examples_run(page, speechact, tmp_path, monkeypatch):
    """A command that needs the reader's own files is only parsed."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    for name, *arguments in list_commands(page):
        options = get_command(app).commands[name].make_context(name, arguments.copy()).params
        inputs = options.get("inputs") or [""]
        if all(path.startswith("examples") for path in inputs) and not options.get("model"):
            result = speechact(name, *arguments)
            assert result.exit_code == 0, result.output
            assert Path(options["output"]).exists() if options["output"] else result.stdout


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    text = re.sub("`.*?`", "", page.read_text())
    broken_links = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in list_anchors(target)):
            broken_links.append(f"{path}#{anchor}")
    assert broken_links == []
