import os
import subprocess
import sys
from pathlib import Path

import pytest

CI_DIRECTORY = Path(__file__).parents[1] / ".ci"


@pytest.mark.parametrize(
    ("source", "data_directory", "passes"),
    [
        ("def test_a(): pytest.skip('no Java')", "", False),
        ("pytest.importorskip('absent_module')", "", False),
        ("def test_a(): pytest.skip('SPEECHACT_DATA is unset')", "", True),
        ("def test_a(): pytest.skip('SPEECHACT_DATA is no directory')", "absent", False),
    ],
)
def test_ci_plugin_fails_unexpected_skips(tmp_path, source, data_directory, passes):
    (tmp_path / "test_sample.py").write_text(f"import pytest\n{source}\n")
    environment = os.environ | {
        "PYTHONPATH": str(CI_DIRECTORY),
        "PYTEST_PLUGINS": "fail_on_skip",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "SPEECHACT_DATA": data_directory,
    }
    command = [sys.executable, "-m", "pytest"]
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (result.returncode == 0) == passes
    assert ("unexpected skip" in result.stdout) != passes
