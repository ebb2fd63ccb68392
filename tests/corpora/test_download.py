"""project.yml's assets, fetched from a loopback server that stands in for GitHub."""

import re
import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest
from weasel.cli.assets import project_assets
from weasel.cli.run import project_run
from weasel.util import load_project_config

from spacy_speechact.corpora.registry import CORPORA

PROJECT = Path(__file__).parents[2] / "project.yml"
DOWNLOADED = ["mrda", "swda", "leda", "bc3", "ilisten"]


@pytest.fixture
def host(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def download_assets(directory, host, tmp_path):
    """Serve `directory` under the corpora's upstream paths, and fetch them into a project."""
    project = tmp_path / "project"
    project.mkdir()
    shutil.copy(PROJECT, project)
    overrides = {"vars.archive_host": host, "vars.file_host": host}
    for asset in load_project_config(project, overrides=overrides)["assets"]:
        assert asset["url"].startswith(host)
        assert re.search(r"/[0-9a-f]{40}(/|$)", asset["url"]), "not pinned to a commit"
        local = directory / Path(asset["dest"]).relative_to("assets")
        if local.parent.name not in DOWNLOADED:
            continue
        served = tmp_path / "served" / asset["url"].removeprefix(f"{host}/")
        served.parent.mkdir(parents=True, exist_ok=True)
        if not local.exists():
            # GitHub packs a repository under one directory, named after it and the commit.
            local = shutil.make_archive(
                tmp_path / "packed", "gztar", local.parents[1], local.parent.name
            )
        shutil.copy(local, served)
    project_assets(project, overrides=overrides)
    return project


def test_downloaded_assets_convert_like_local_files(fixture_corpora, host, tmp_path):
    project = download_assets(fixture_corpora, host, tmp_path)
    for name in DOWNLOADED:
        load = partial(CORPORA[name].load, check=False)
        assert load(project / "assets/human" / name) == load(fixture_corpora / "human" / name)
    project_run(project, "convert", overrides={"vars.check": "no-check"})
    assert all((project / "corpus" / name / "train.jsonl").stat().st_size for name in DOWNLOADED)


def test_convert_workflow_rejects_wrong_checksum(fixture_corpora, host, tmp_path, capfd):
    project = download_assets(fixture_corpora, host, tmp_path)
    with pytest.raises(SystemExit):
        project_run(project, "convert")
    assert "SHA-256" in capfd.readouterr().err
    assert not (project / "corpus/mrda").exists()
