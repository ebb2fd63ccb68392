"""The package works when installed outside the checkout. Dependencies are this environment's."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run_command(*command, cwd):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=400)
    assert result.returncode == 0, result.stderr
    return result.stdout


def build_wheel(source):
    run_command(
        sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", ".", cwd=source
    )
    return next(source.glob("*.whl"))


def create_git_url(source):
    run_command("git", "init", cwd=source)
    run_command("git", "add", ".", cwd=source)
    run_command(
        "git", "-c", "user.name=t", "-c", "user.email=t@example.org", "commit", "-m.", cwd=source
    )
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("build_package", [build_wheel, create_git_url])
def test_installed_package_labels_conversations(build_package, tmp_path):
    source, environment = tmp_path / "source", tmp_path / "env"
    no_caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "spacy_speechact", source / "spacy_speechact", ignore=no_caches)
    for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)
    venv.create(environment)
    # A path in a .pth file is searched, but its own .pth files, and so the checkout, are not.
    site = Path(sysconfig.get_path("purelib", vars={"base": environment}))
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    python = environment / "bin" / "python"
    options = ["--no-deps", "--no-build-isolation", "--ignore-installed"]
    run_command(python, "-m", "pip", "install", *options, build_package(source), cwd=tmp_path)
    shutil.rmtree(source)
    module_path = run_command(
        python, "-c", "import spacy_speechact as s; print(s.__file__)", cwd=tmp_path
    )
    assert module_path.startswith(str(environment))
    command = environment / "bin" / "speechact"
    run_command(
        command, "report", ROOT / "examples" / "list.mbox", "-o", "report.html", cwd=tmp_path
    )
    assert "Question" in run_command(
        command, "label", ROOT / "examples" / "list.mbox", cwd=tmp_path
    )
