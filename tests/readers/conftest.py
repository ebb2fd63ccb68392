import json

import pytest

from spacy_speechact.readers import read


@pytest.fixture
def save(tmp_path):
    """Write bytes, text or a JSON value to a file in the test's temporary directory."""

    def save(name, content):
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=1)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def load(save):
    """Read content as a file, returning the conversations and the errors as text."""

    def load(name, content, **options):
        errors = []
        conversations = list(read(save(name, content), on_error=errors.append, **options))
        return conversations, [str(error) for error in errors]

    return load
