"""Benchmarks and scripts import the package's internals, so a rename can break them unnoticed."""

import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PATHS = [path for name in ("benchmarks", "scripts") for path in sorted(ROOT.glob(f"{name}/*.py"))]


@pytest.mark.parametrize("path", PATHS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_module_imports(path, monkeypatch):
    monkeypatch.syspath_prepend(path.parent)
    assert runpy.run_path(str(path))["__doc__"]
