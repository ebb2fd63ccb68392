from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def fixture_corpora():
    """Invented corpora, laid out like the data directory."""
    return Path(__file__).parents[1] / "fixtures" / "corpora"
