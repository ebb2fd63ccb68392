import pytest


@pytest.fixture(scope="session")
def format_mail():
    """Format an mbox entry. A header's name has "_" for "-", and None omits the header."""

    def format_mail(id, body="Text.", *, day=1, envelope=None, **headers):
        if envelope is None:
            envelope = "From ann@example.org Mon Mar  4 09:12:00 2024\n"
        fields = {"From": "Ann <ann@example.org>", "Subject": f"About {id}"}
        fields |= {"Message_ID": f"<{id}>", "Date": f"{day} Mar 2024 09:00 +0100"} | headers
        lines = [f"{name.replace('_', '-')}: {value}\n" for name, value in fields.items() if value]
        return f"{envelope}{''.join(lines)}\n{body}\n\n"

    return format_mail


@pytest.fixture
def load_messages(load):
    """Read content that has no errors, and return the messages of all its conversations."""

    def load_messages(content, name="mail", **options):
        conversations, errors = load(name, content, **options)
        assert not errors
        return [message for conversation in conversations for message in conversation.messages]

    return load_messages
